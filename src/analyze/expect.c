#include "analyze/parts.h"

#include <string.h>

#define INVALID "the measurement is invalid"

struct checker {
    struct arena *arena;
    const struct scenario *scenario;
    struct report_case *const *cases;
    const struct report *report;
    struct expect_outcome outcome;
};

static void settle(struct checker *checker, struct check *check, bool holds)
{
    check->status = holds ? CHECK_PASS : CHECK_FAIL;
    checker->outcome.failed |= !holds;
}

static void skip(struct check *check, const char *reason)
{
    check->status = CHECK_SKIPPED;
    check->reason = reason;
}

static void settle_absent(struct checker *checker, const struct expectation *wanted,
                          const struct report_case *measured, const struct run_flow *flow,
                          struct check *check, enum metric_id id)
{
    /* A report does not keep why a flow's own metric is null. */
    const char *otherwise = "it is not measured for these flows";
    if (flow && flow->metrics.has[id])
        otherwise = arena_printf(checker->arena, "a run has no value for the flow %s", flow->name);
    skip(check, measured->metrics.absent.of[id] ?: otherwise);
    if (wanted->optional)
        return;
    check->status = CHECK_FAIL;
    if (checker->outcome.unjudged.status == STATUS_OK)
        error_set(&checker->outcome.unjudged, STATUS_UNSUPPORTED,
                  "case \"%s\": an expectation needs %s, which is null: %s; fix that, or mark the "
                  "expectation \"optional\": true",
                  measured->name, metric_name(id), check->reason);
}

static const char *describe_bounds(struct arena *arena, const struct expectation *wanted)
{
    const struct metric *unit = wanted->relative_to ? NULL : metric_find(wanted->metric);
    const struct formatted min = metric_format(unit, wanted->min);
    const struct formatted max = metric_format(unit, wanted->max);
    if (isnan(wanted->max))
        return arena_printf(arena, "at least %s", min.text);
    if (isnan(wanted->min))
        return arena_printf(arena, "at most %s", max.text);
    return arena_printf(arena, "between %s and %s", min.text, max.text);
}

/* Of the case, or of its flow that is named like `flow`; most often that is at the same `place`. */
static double value_in(const struct report_case *one, const struct run_flow *flow, size_t place,
                       enum metric_id id)
{
    if (one && !flow)
        return metrics_get(&one->metrics, id);
    for (size_t i = 0; one && i < one->flows.count; i++) {
        const struct run_flow *own = &one->flows.items[(place + i) % one->flows.count];
        if (strcmp(own->name, flow->name) == 0)
            return metrics_get(&own->metrics, id);
    }
    return NAN;
}

static void check_metric(struct checker *checker, const struct expectation *wanted, size_t index,
                         const struct run_flow *flow, struct check *check)
{
    const struct metric *metric = metric_find(wanted->metric);
    const struct report_case *measured = checker->cases[index];
    const struct report_case *other = measured;
    const size_t place = flow ? (size_t)(flow - measured->flows.items) : 0;
    const double value = value_in(measured, flow, place, metric->id);
    double base = 1;
    if (wanted->relative_to) {
        other = checker->cases[wanted->relative_to[index]];
        base = value_in(other, flow, place, metric->id);
        check->relative_to = checker->scenario->cases[wanted->relative_to[index]].name;
        check->ratio = finite_or_nan(value / base);
    }
    check->description = arena_printf(
        checker->arena, "%s is %s%s%s", metric->label, describe_bounds(checker->arena, wanted),
        check->relative_to ? " times that of " : "", check->relative_to ?: "");
    check->metric = metric->name;
    check->measured = (struct check_value){!isnan(value), value};
    check->min = wanted->min;
    check->max = wanted->max;

    if (!other || !other->valid)
        skip(check, other ? INVALID : "the other case was not measured");
    else if (isnan(value) || isnan(base))
        settle_absent(checker, wanted, isnan(value) ? measured : other, flow, check, metric->id);
    else /* multiplied out, so that a base of zero has a meaning */
        settle(checker, check, !(value < wanted->min * base) && !(value > wanted->max * base));
}

static void check_cause(struct checker *checker, const struct expectation *wanted,
                        const struct diagnosis *diagnosis, struct check *check)
{
    check->description = arena_printf(checker->arena, "the cause is %s", wanted->cause);
    check->cause = wanted->cause;
    check->measured.text = diagnosis ? cause_name(diagnosis->cause) : NULL;
    settle(checker, check, texts_equal(check->measured.text, wanted->cause));
}

/* A variant's cases follow one another. `other` may be past the last. */
static bool same_variant(const struct checker *checker, size_t other, size_t index)
{
    const struct scenario *scenario = checker->scenario;
    return other < scenario->case_count &&
           scenario->cases[other].variant == scenario->cases[index].variant;
}

static bool variant_is_whole(const struct checker *checker, size_t index)
{
    while (index > 0 && same_variant(checker, index - 1, index))
        index--;
    for (size_t i = index; same_variant(checker, i, index); i++)
        if (!checker->cases[i] || !checker->cases[i]->valid)
            return false;
    return true;
}

static void check_scaling(struct checker *checker, const struct expectation *wanted, size_t index,
                          struct check *check)
{
    const struct report_case *measured = checker->cases[index];
    const struct scaling *fit = NULL;
    LIST_EACH (scaling, &checker->report->scaling)
        if (texts_equal(scaling->variant, measured->variant))
            fit = scaling;
    check->description =
        arena_printf(checker->arena, "the cost per ACK is %s against the window", wanted->scaling);
    check->scaling = wanted->scaling;
    check->measured.text = fit ? growth_name(fit->growth) : NULL;

    if (!variant_is_whole(checker, index)) {
        skip(check, "some of the variant's cases are invalid or were not measured");
    } else if (isnan(metrics_get(&measured->metrics, METRIC_SENDER_CPU_NS_PER_ACK))) {
        settle_absent(checker, wanted, measured, NULL, check, METRIC_SENDER_CPU_NS_PER_ACK);
    } else if (fit && fit->growth != GROWTH_UNCLEAR) {
        settle(checker, check, strcmp(growth_name(fit->growth), wanted->scaling) == 0);
    } else {
        skip(check, fit ? "the fit is unclear; add windows or repeats, or use --kernel"
                        : "the cases do not span a range of windows");
        checker->outcome.unclear |= !wanted->optional;
    }
}

static void add_check(struct checker *checker, const struct expectation *wanted, size_t index,
                      const struct run_flow *flow)
{
    struct report_case *measured = checker->cases[index];
    struct check *check = LIST_ADD_NEW(checker->arena, &measured->checks, check);
    check->expectation = (double)(wanted - checker->scenario->expectations);
    check->flow = flow ? flow->name : NULL;
    check->purpose = wanted->description;
    /* An invalid case's checks are described like the others, but decide nothing. */
    const struct expect_outcome before = checker->outcome;
    if (wanted->metric)
        check_metric(checker, wanted, index, flow, check);
    else if (wanted->cause)
        check_cause(checker, wanted, flow ? flow->diagnosis : measured->diagnosis, check);
    else
        check_scaling(checker, wanted, index, check);
    if (!measured->valid) {
        checker->outcome = before;
        skip(check, INVALID);
    }
}

/* The fit is of a whole variant, so one check stands for it, in its last case that matches. */
static bool is_checked_later(const struct checker *checker, const struct expectation *wanted,
                             size_t index)
{
    for (size_t i = index + 1; wanted->scaling && same_variant(checker, i, index); i++)
        if (wanted->matches[i] && checker->cases[i])
            return true;
    return false;
}

static void check_case(struct checker *checker, size_t index)
{
    for (size_t e = 0; e < checker->scenario->expectation_count; e++) {
        const struct expectation *wanted = &checker->scenario->expectations[e];
        if (!wanted->matches[index] || is_checked_later(checker, wanted, index))
            continue;
        if (!wanted->flow) {
            add_check(checker, wanted, index, NULL);
            continue;
        }
        LIST_EACH (flow, &checker->cases[index]->flows)
            if (strcmp(flow->name, wanted->flow) == 0 || strcmp(flow->group, wanted->flow) == 0)
                add_check(checker, wanted, index, flow);
    }
}

struct expect_outcome expect_check(struct arena *arena, const struct scenario *scenario,
                                   struct report_case *const *cases, const struct report *report)
{
    struct checker checker = {arena, scenario, cases, report};
    for (size_t i = 0; i < scenario->case_count; i++)
        if (cases[i])
            check_case(&checker, i);
    return checker.outcome;
}
