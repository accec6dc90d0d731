#include "analyze/merge.h"

#include "analyze/diagnose/vocabulary.h"
#include "analyze/summarize.h"
#include "base/json.h"
#include "base/version.h"
#include "scenario/trace.h"

#include <stdlib.h>
#include <string.h>

#define MAX_GAPS_NAMED 20

static json_int_t shard_field(const struct shard_report *shard, const char *key)
{
    return json_get_whole(json_object_get(shard->report, "shard"), key);
}

static bool check_alone(const struct shard_report *shard, struct error *err)
{
    const json_int_t index = shard_field(shard, "index");
    const json_int_t count = shard_field(shard, "count");
    const char *version = json_get_text(json_object_get(shard->report, "environment"), "tcpbench");
    const char *reason = json_get_text(shard->report, "error");
    if (index < 1 || index > count)
        return fail(err, STATUS_USAGE, "is not a shard; `tcpbench run --shard I/N` writes those");
    if (!json_get_flag(shard->report, "complete"))
        return fail(err, STATUS_USAGE, "is incomplete%s%.1000s; run --shard %lld/%lld again",
                    reason[0] ? ": " : "", reason, index, count);
    if (strcmp(version, TCPBENCH_VERSION) != 0)
        return fail(err, STATUS_USAGE,
                    "was made by tcpbench %s, whose rules may not be those of " TCPBENCH_VERSION
                    "; merge with the release that measured",
                    version);
    return true;
}

/* Each machine may keep the trace files in a place of its own. */
static json_t *portable_scenario(const struct shard_report *shard)
{
    json_t *scenario = json_copy(json_object_get(shard->report, "scenario"));
    json_object_del(scenario, "trace_folder");
    return scenario;
}

/* Names the first place at which two values differ. */
static bool check_same(const char *where, json_t *ours, json_t *theirs, const char *their_label,
                       struct error *err)
{
    if ((!ours && !theirs) || json_equal(ours, theirs))
        return true;
    json_auto_t *both = json_is_object(ours) && json_is_object(theirs) ? json_copy(ours) : NULL;
    json_object_update_missing(both, theirs);
    const char *key;
    const json_t *value;
    json_object_foreach (both, key, value) {
        AUTO_FREE char *below = xasprintf("%s.%s", where, key);
        if (!check_same(below, json_object_get(ours, key), json_object_get(theirs, key),
                        their_label, err))
            return false;
    }
    for (size_t i = 0;
         json_array_size(ours) == json_array_size(theirs) && i < json_array_size(ours); i++) {
        AUTO_FREE char *below = xasprintf("%s.%zu", where, i);
        if (!check_same(below, json_array_get(ours, i), json_array_get(theirs, i), their_label,
                        err))
            return false;
    }
    AUTO_FREE char *here = json_spell(ours);
    AUTO_FREE char *there = json_spell(theirs);
    return fail(err, STATUS_USAGE, "%s is %.300s, but in %s it is %.300s", where, here, their_label,
                there);
}

static bool check_alike(const struct shard_report *shard, const struct shard_report *first,
                        struct error *err)
{
    if (shard_field(shard, "count") != shard_field(first, "count"))
        return fail(err, STATUS_USAGE, "is one of %lld shards, but %s is one of %lld",
                    shard_field(shard, "count"), first->label, shard_field(first, "count"));
    json_auto_t *ours = portable_scenario(shard);
    json_auto_t *theirs = portable_scenario(first);
    if (!check_same("scenario", ours, theirs, first->label, err))
        return fail_in(err, "is of another scenario");
    AUTO_FREE char *our_text = json_spell(ours);
    AUTO_FREE char *their_text = json_spell(theirs);
    if (strcmp(our_text, their_text) != 0)
        return fail(err, STATUS_USAGE, "lists its variants or its sweep in another order than %s",
                    first->label);
    return check_same("environment", json_object_get(shard->report, "environment"),
                      json_object_get(first->report, "environment"), first->label, err) ||
           fail_in(err, "is of another kernel or instrument");
}

static struct scenario *rebuild_scenario(const struct shard_report *shard, struct error *err)
{
    json_auto_t *document = portable_scenario(shard);
    AUTO_FREE char *text = json_dumps(document, JSON_ENCODE_ANY);
    struct scenario_source source = {.name = "its scenario", .vocabulary = vocabulary_create()};
    struct scenario *scenario = scenario_parse(text ?: "null", TRACE_FOLDER_NONE, &source, err);
    vocabulary_clear(&source.vocabulary);
    if (!scenario)
        error_prefix(err, "%s", shard->label);
    return scenario;
}

/* `cases` has a place for each of the scenario's, and borrows the shard's. */
static bool take_cases(const struct shard_report *shard, const struct scenario *scenario,
                       json_t **cases, struct error *err)
{
    const json_t *own = json_object_get(shard->report, "cases");
    const size_t step = (size_t)shard_field(shard, "count");
    size_t taken = 0;
    if (step > scenario->case_count)
        return fail(err, STATUS_USAGE, "is one of %zu shards, but its scenario has %zu cases", step,
                    scenario->case_count);
    for (size_t i = (size_t)shard_field(shard, "index") - 1; i < scenario->case_count; i += step) {
        const char *name = scenario->cases[i].name;
        cases[i] = json_array_get(own, taken++);
        const size_t runs = json_array_size(json_object_get(cases[i], "runs"));
        if (strcmp(json_get_text(cases[i], "name"), name) != 0)
            return fail(err, STATUS_USAGE, "lacks the case \"%s\"", name);
        if (runs != scenario->repeat)
            return fail(err, STATUS_USAGE, "has %zu runs of the case \"%s\", not %u", runs, name,
                        scenario->repeat);
    }
    return taken == json_array_size(own) ||
           fail(err, STATUS_USAGE, "has the case \"%s\", which is not in its share",
                json_get_text(json_array_get(own, taken), "name"));
}

/* The first case of shard I is the Ith, so a shard is there if that case is. */
static bool check_whole(json_t *const *cases, size_t shard_count, struct error *err)
{
    AUTO_FREE char *list = xstrdup("");
    size_t gaps = 0;
    for (size_t i = 0; i < shard_count; i++) {
        if (cases[i] || ++gaps > MAX_GAPS_NAMED)
            continue;
        AUTO_FREE char *before = list;
        list = xasprintf("%s%s%zu/%zu", before, gaps > 1 ? ", " : "", i + 1, shard_count);
    }
    return !gaps || fail(err, STATUS_USAGE, "%s %s%s %s missing", gaps > 1 ? "shards" : "shard",
                         list, gaps > MAX_GAPS_NAMED ? " and more" : "", gaps > 1 ? "are" : "is");
}

static bool gather(const struct shard_report *shards, size_t count, const struct scenario *scenario,
                   json_t **cases, struct error *err)
{
    for (const struct shard_report *shard = shards; shard < shards + count; shard++) {
        for (const struct shard_report *other = shards; other < shard; other++)
            if (shard_field(other, "index") == shard_field(shard, "index"))
                return fail(err, STATUS_USAGE, "%s and %s overlap: both are shard %lld/%lld",
                            other->label, shard->label, shard_field(shard, "index"),
                            shard_field(shard, "count"));
        if (!take_cases(shard, scenario, cases, err))
            return fail_in(err, "%s", shard->label);
    }
    return check_whole(cases, (size_t)shard_field(shards, "count"), err);
}

/* What only the machine that measured a case could know: its traces' rates, and its files. */
static void keep_own_parts(json_t *report, json_t *const *cases)
{
    static const char *const keys[] = {"figures", "capture"};
    size_t i;
    json_t *rebuilt;
    json_array_foreach (json_object_get(report, "cases"), i, rebuilt)
        for (size_t k = 0; k < COUNT_OF(keys); k++)
            if (json_object_get(cases[i], keys[k]))
                json_object_set(rebuilt, keys[k], json_object_get(cases[i], keys[k]));
}

bool merge_shards(const struct shard_report *shards, size_t count, struct merged *out,
                  struct error *err)
{
    for (size_t i = 0; i < count; i++)
        if (!check_alone(&shards[i], err) || !check_alike(&shards[i], shards, err))
            return fail_in(err, "%s", shards[i].label);
    AUTO(scenario) *scenario = rebuild_scenario(shards, err);
    if (!scenario)
        return false;
    AUTO_FREE json_t **cases = xcalloc(scenario->case_count, sizeof(json_t *));
    if (!gather(shards, count, scenario, cases, err))
        return false;

    AUTO_FREE json_t **runs = xcalloc(scenario->case_count, sizeof(json_t *));
    for (size_t i = 0; i < scenario->case_count; i++)
        runs[i] = json_object_get(cases[i], "runs");
    const struct report_parts parts = {scenario, json_object_get(shards->report, "environment"),
                                       runs};
    out->report = summarize_report(&parts, &out->status, &out->unjudged);
    json_object_set(out->report, "scenario", json_object_get(shards->report, "scenario"));
    keep_own_parts(out->report, cases);
    return true;
}
