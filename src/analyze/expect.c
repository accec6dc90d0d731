#include "analyze/expect.h"

#include "base/json.h"
#include "model/metric.h"

#include <math.h>
#include <string.h>

struct judge {
    const struct scenario *scenario;
    json_t *const *cases;
    json_t **flows;  /* each case's by name, once they are asked for */
    json_t *growths; /* by variant */
    struct expect_outcome outcome;
};

static void settle(struct judge *judge, json_t *check, bool holds)
{
    json_put_text(check, "status", holds ? "pass" : "fail");
    judge->outcome.failed |= !holds;
}

static void skip(json_t *check, const char *reason)
{
    json_put_text(check, "status", "skipped");
    json_put_text(check, "reason", reason);
}

static void settle_absent(struct judge *judge, const struct expectation *wanted,
                          const json_t *measured, json_t *check, const char *metric)
{
    const char *reason = json_get_text(json_object_get(measured, "absent"), metric);
    if (!reason[0])
        reason = "it is not measured for these flows";
    skip(check, reason);
    if (wanted->optional)
        return;
    json_put_text(check, "status", "fail");
    if (judge->outcome.unjudged.status == STATUS_OK)
        error_set(&judge->outcome.unjudged, STATUS_UNSUPPORTED,
                  "case \"%s\": an expectation needs %s, which is null: %s; mend that, or mark the "
                  "expectation \"optional\": true",
                  json_get_text(measured, "name"), metric, reason);
}

static char *describe_bounds(const struct expectation *wanted)
{
    const struct metric *unit = wanted->relative_to ? NULL : metric_find(wanted->metric);
    const struct formatted min = metric_format(unit, wanted->min);
    const struct formatted max = metric_format(unit, wanted->max);
    if (isnan(wanted->max))
        return xasprintf("at least %s", min.text);
    if (isnan(wanted->min))
        return xasprintf("at most %s", max.text);
    return xasprintf("between %s and %s", min.text, max.text);
}

/* A case, or its flow of that name. */
static const json_t *subject_in(struct judge *judge, size_t index, const json_t *flow)
{
    if (!flow)
        return judge->cases[index];
    if (!judge->flows[index]) {
        judge->flows[index] = json_object();
        size_t i;
        json_t *one;
        json_array_foreach (json_object_get(judge->cases[index], "flows"), i, one)
            json_object_set(judge->flows[index], json_get_text(one, "name"), one);
    }
    return json_object_get(judge->flows[index], json_get_text(flow, "name"));
}

static void check_metric(struct judge *judge, const struct expectation *wanted, size_t index,
                         const json_t *flow, json_t *check)
{
    const json_t *measured = judge->cases[index];
    const size_t other_index = wanted->relative_to ? wanted->relative_to[index] : index;
    const json_t *other = judge->cases[other_index];
    const double value =
        json_get_figure(json_object_get(flow ?: measured, "metrics"), wanted->metric);
    const double base =
        wanted->relative_to
            ? json_get_figure(json_object_get(subject_in(judge, other_index, flow), "metrics"),
                              wanted->metric)
            : 1;
    const char *other_name =
        wanted->relative_to ? judge->scenario->cases[wanted->relative_to[index]].name : NULL;
    AUTO_FREE char *bounds = describe_bounds(wanted);
    AUTO_FREE char *description =
        xasprintf("%s is %s%s%s", metric_find(wanted->metric)->label, bounds,
                  other_name ? " times that of " : "", other_name ? other_name : "");
    json_put_text(check, "description", description);
    json_put_text(check, "metric", wanted->metric);
    json_put_figure(check, "measured", value);
    json_put_figure(check, "min", wanted->min);
    json_put_figure(check, "max", wanted->max);
    if (other_name) {
        json_put_text(check, "relative_to", other_name);
        json_put_figure(check, "ratio", value / base);
    }

    if (!other || !json_get_flag(other, "valid"))
        skip(check, other ? "the measurement is invalid" : "the other case was not measured");
    else if (isnan(value) || isnan(base))
        settle_absent(judge, wanted, isnan(value) ? measured : other, check, wanted->metric);
    else /* multiplied out, so that a base of zero has a meaning */
        settle(judge, check, !(value < wanted->min * base) && !(value > wanted->max * base));
}

static void check_cause(struct judge *judge, const struct expectation *wanted,
                        const json_t *subject, json_t *check)
{
    const char *cause = json_get_text(json_object_get(subject, "diagnosis"), "cause");
    AUTO_FREE char *description = xasprintf("the cause is %s", wanted->cause);
    json_put_text(check, "description", description);
    json_put_text(check, "cause", wanted->cause);
    json_put_text(check, "measured", cause[0] ? cause : NULL);
    settle(judge, check, strcmp(cause, wanted->cause) == 0);
}

/* A variant's cases follow one another. `other` may be past the last. */
static bool same_variant(const struct judge *judge, size_t other, size_t index)
{
    const struct scenario *scenario = judge->scenario;
    return other < scenario->case_count &&
           scenario->cases[other].variant == scenario->cases[index].variant;
}

static bool variant_is_whole(const struct judge *judge, size_t index)
{
    while (index > 0 && same_variant(judge, index - 1, index))
        index--;
    for (size_t i = index; same_variant(judge, i, index); i++)
        if (!json_get_flag(judge->cases[i], "valid"))
            return false;
    return true;
}

static void check_scaling(struct judge *judge, const struct expectation *wanted, size_t index,
                          json_t *check)
{
    const json_t *measured = judge->cases[index];
    const char *growth =
        json_string_value(json_object_get(judge->growths, json_get_text(measured, "variant")));
    AUTO_FREE char *description =
        xasprintf("the cost per ACK is %s against the window", wanted->scaling);
    json_put_text(check, "description", description);
    json_put_text(check, "scaling", wanted->scaling);
    json_put_text(check, "measured", growth);

    const char *const cost = "sender_cpu_ns_per_ack";
    if (!variant_is_whole(judge, index)) {
        skip(check, "some of the variant's cases are invalid or were not measured");
    } else if (isnan(json_get_figure(json_object_get(measured, "metrics"), cost))) {
        settle_absent(judge, wanted, measured, check, cost);
    } else if (growth && strcmp(growth, "unclear") != 0) {
        settle(judge, check, strcmp(growth, wanted->scaling) == 0);
    } else {
        skip(check, growth ? "the fit is unclear; add windows or repeats, or use --kernel"
                           : "the cases do not span a range of windows");
        judge->outcome.unclear |= !wanted->optional;
    }
}

static void add_check(struct judge *judge, const struct expectation *wanted, size_t index,
                      const json_t *flow)
{
    json_t *measured = judge->cases[index];
    json_t *check =
        json_pack("{sI}", "expectation", (json_int_t)(wanted - judge->scenario->expectations));
    /* An invalid case's checks are described like the others, but decide nothing. */
    const struct expect_outcome before = judge->outcome;
    if (wanted->metric)
        check_metric(judge, wanted, index, flow, check);
    else if (wanted->cause)
        check_cause(judge, wanted, flow ? flow : measured, check);
    else
        check_scaling(judge, wanted, index, check);
    if (!json_get_flag(measured, "valid")) {
        judge->outcome = before;
        skip(check, "the measurement is invalid");
    }
    if (flow)
        json_object_set(check, "flow", json_object_get(flow, "name"));
    if (json_object_get(wanted->source, "description"))
        json_object_set(check, "purpose", json_object_get(wanted->source, "description"));
    json_array_append_new(json_object_get(measured, "checks"), check);
}

/* The fit is of a whole variant, so one check stands for it, in its last case that matches. */
static bool is_judged_later(const struct judge *judge, const struct expectation *wanted,
                            size_t index)
{
    for (size_t i = index + 1; wanted->scaling && same_variant(judge, i, index); i++)
        if (wanted->matches[i] && judge->cases[i])
            return true;
    return false;
}

static json_t *flows_by_name_and_group(const json_t *measured)
{
    json_t *members = json_object();
    size_t i;
    json_t *flow;
    json_array_foreach (json_object_get(measured, "flows"), i, flow) {
        const char *names[] = {json_get_text(flow, "name"), json_get_text(flow, "group")};
        for (int k = 0; k < (strcmp(names[0], names[1]) == 0 ? 1 : 2); k++) {
            if (!json_object_get(members, names[k]))
                json_object_set_new(members, names[k], json_array());
            json_array_append(json_object_get(members, names[k]), flow);
        }
    }
    return members;
}

static void check_case(struct judge *judge, size_t index)
{
    json_auto_t *members = flows_by_name_and_group(judge->cases[index]);
    json_object_set_new(judge->cases[index], "checks", json_array());
    for (size_t e = 0; e < judge->scenario->expectation_count; e++) {
        const struct expectation *wanted = &judge->scenario->expectations[e];
        if (!wanted->matches[index] || is_judged_later(judge, wanted, index))
            continue;
        if (!wanted->flow)
            add_check(judge, wanted, index, NULL);
        const json_t *flows = wanted->flow ? json_object_get(members, wanted->flow) : NULL;
        for (size_t i = 0; i < json_array_size(flows); i++)
            add_check(judge, wanted, index, json_array_get(flows, i));
    }
}

struct expect_outcome expect_check(const struct scenario *scenario, json_t *const *cases,
                                   const json_t *scaling)
{
    AUTO_FREE json_t **flows = xcalloc(scenario->case_count, sizeof(json_t *));
    json_auto_t *growths = json_object();
    for (size_t i = 0; i < json_array_size(scaling); i++) {
        const json_t *entry = json_array_get(scaling, i);
        json_object_set(growths, json_get_text(entry, "variant"), json_object_get(entry, "growth"));
    }
    struct judge judge = {scenario, cases, flows, growths};
    for (size_t i = 0; i < scenario->case_count; i++)
        if (cases[i])
            check_case(&judge, i);
    for (size_t i = 0; i < scenario->case_count; i++)
        json_decref(flows[i]);
    return judge.outcome;
}
