#include "analyze/merge.h"

#include "analyze/diagnose/vocabulary.h"
#include "analyze/difference.h"
#include "analyze/summarize.h"
#include "base/json.h"
#include "base/version.h"
#include "scenario/trace.h"

#include <inttypes.h>
#include <string.h>

#define MAX_GAPS_NAMED 20
#define SHARD_FORMAT "%" PRId64 "/%" PRId64

static bool check_alone(const struct report *report, struct error *err)
{
    const struct shard shard = report->shard;
    const char *version = report->environment.tcpbench ?: "";
    if (shard.index < 1 || shard.index > shard.count)
        return fail(err, STATUS_USAGE, "is not a shard; `tcpbench run --shard I/N` writes those");
    if (!report->complete)
        return fail(err, STATUS_USAGE, "is incomplete%s%.1000s; run --shard " SHARD_FORMAT " again",
                    report->error ? ": " : "", report->error ?: "", shard.index, shard.count);
    if (strcmp(version, TCPBENCH_VERSION) != 0)
        return fail(err, STATUS_USAGE,
                    "was made by tcpbench %s, whose rules may not be those of " TCPBENCH_VERSION
                    "; merge with the release that measured",
                    version);
    return true;
}

/* Each machine may keep the trace files in a place of its own. */
static json_t *portable_scenario(const struct report *report)
{
    json_t *scenario = json_copy(report->scenario);
    json_object_del(scenario, "trace_folder");
    return scenario;
}

/* Names the first place at which two values differ. */
static bool check_same(const char *path, json_t *ours, json_t *theirs, const char *their_label,
                       struct error *err)
{
    AUTO(arena) *arena = arena_new();
    struct differences found = {0};
    differences_add(arena, &found, path, ours, theirs);
    return !found.count ||
           fail(err, STATUS_USAGE, "%s is %.300s, but in %s it is %.300s", found.items->path,
                found.items->first, their_label, found.items->second);
}

static bool check_alike(const struct report *report, const struct shard_report *first,
                        struct error *err)
{
    if (report->shard.count != first->report->shard.count)
        return fail(err, STATUS_USAGE, "is one of %" PRId64 " shards, but %s is one of %" PRId64,
                    report->shard.count, first->label, first->report->shard.count);
    json_auto_t *ours = portable_scenario(report);
    json_auto_t *theirs = portable_scenario(first->report);
    if (!check_same("scenario", ours, theirs, first->label, err))
        return fail_in(err, "is of another scenario");
    AUTO_FREE char *our_text = json_spell(ours);
    AUTO_FREE char *their_text = json_spell(theirs);
    if (strcmp(our_text, their_text) != 0)
        return fail(err, STATUS_USAGE, "lists its variants or its sweep in another order than %s",
                    first->label);
    json_auto_t *here = ENCODE(environment, &report->environment);
    json_auto_t *there = ENCODE(environment, &first->report->environment);
    return check_same("environment", here, there, first->label, err) ||
           fail_in(err, "is of another kernel or instrument");
}

static struct scenario *rebuild_scenario(const struct shard_report *shard, struct error *err)
{
    json_auto_t *document = portable_scenario(shard->report);
    AUTO_FREE char *text = json_dumps(document, JSON_ENCODE_ANY);
    struct scenario_source source = {.name = "its scenario", .vocabulary = vocabulary_create()};
    struct scenario *scenario = scenario_parse(text ?: "null", TRACE_FOLDER_NONE, &source, err);
    vocabulary_clear(&source.vocabulary);
    if (!scenario)
        error_prefix(err, "%s", shard->label);
    return scenario;
}

/* `cases` has a place for each of the scenario's. */
static bool take_cases(const struct report *report, const struct scenario *scenario,
                       const struct report_case **cases, struct error *err)
{
    const size_t step = (size_t)report->shard.count;
    size_t taken = 0;
    if (step > scenario->case_count)
        return fail(err, STATUS_USAGE, "is one of %zu shards, but its scenario has %zu cases", step,
                    scenario->case_count);
    for (size_t i = (size_t)report->shard.index - 1; i < scenario->case_count; i += step) {
        const char *name = scenario->cases[i].name;
        if (taken == report->cases.count || strcmp(report->cases.items[taken].name, name) != 0)
            return fail(err, STATUS_USAGE, "lacks the case \"%s\"", name);
        cases[i] = &report->cases.items[taken++];
        if (cases[i]->runs.count != scenario->repeat)
            return fail(err, STATUS_USAGE, "has %zu runs of the case \"%s\", not %u",
                        cases[i]->runs.count, name, scenario->repeat);
    }
    return taken == report->cases.count ||
           fail(err, STATUS_USAGE, "has the case \"%s\", which is not in its share",
                report->cases.items[taken].name);
}

/* The first case of shard I is the Ith, so a shard is there if that case is. */
static bool check_whole(const struct report_case *const *cases, size_t shard_count,
                        struct error *err)
{
    AUTO(arena) *arena = arena_new();
    const char *list = "";
    size_t gaps = 0;
    for (size_t i = 0; i < shard_count; i++)
        if (!cases[i] && ++gaps <= MAX_GAPS_NAMED)
            list = arena_printf(arena, "%s%s%zu/%zu", list, *list ? ", " : "", i + 1, shard_count);
    return !gaps || fail(err, STATUS_USAGE, "%s %s%s %s missing", gaps > 1 ? "shards" : "shard",
                         list, gaps > MAX_GAPS_NAMED ? " and more" : "", gaps > 1 ? "are" : "is");
}

static bool gather(const struct shard_report *shards, size_t count, const struct scenario *scenario,
                   const struct report_case **cases, struct error *err)
{
    for (const struct shard_report *shard = shards; shard < shards + count; shard++) {
        const struct shard place = shard->report->shard;
        for (const struct shard_report *other = shards; other < shard; other++)
            if (other->report->shard.index == place.index)
                return fail(err, STATUS_USAGE, "%s and %s overlap: both are shard " SHARD_FORMAT,
                            other->label, shard->label, place.index, place.count);
        if (!take_cases(shard->report, scenario, cases, err))
            return fail_in(err, "%s", shard->label);
    }
    return check_whole(cases, (size_t)shards->report->shard.count, err);
}

/*
 * What only the machine that measured a case could know (its traces' rates, and its files), and
 * what this version does not know.
 */
static void keep_own_parts(struct report_case *rebuilt, const struct report_case *measured)
{
    rebuilt->references = measured->references;
    rebuilt->capture = measured->capture;
    rebuilt->stored = measured->stored;
    rebuilt->metrics.stored = measured->metrics.stored;
    rebuilt->metrics.absent.stored = measured->metrics.absent.stored;
    for (size_t i = 0; i < MIN(rebuilt->flows.count, measured->flows.count); i++) {
        rebuilt->flows.items[i].stored = measured->flows.items[i].stored;
        rebuilt->flows.items[i].metrics.stored = measured->flows.items[i].metrics.stored;
    }
}

bool merge_shards(struct arena *arena, const struct shard_report *shards, size_t count,
                  struct merged *out, struct error *err)
{
    for (size_t i = 0; i < count; i++)
        if (!check_alone(shards[i].report, err) || !check_alike(shards[i].report, shards, err))
            return fail_in(err, "%s", shards[i].label);
    AUTO(scenario) *scenario = rebuild_scenario(shards, err);
    if (!scenario)
        return false;
    const struct report_case **cases = arena_alloc(arena, scenario->case_count, sizeof(void *));
    if (!gather(shards, count, scenario, cases, err))
        return false;

    struct runs *runs = arena_alloc(arena, scenario->case_count, sizeof *runs);
    for (size_t i = 0; i < scenario->case_count; i++)
        runs[i] = cases[i]->runs;
    const struct report_parts parts = {scenario, &shards->report->environment, runs};
    out->report = summarize_report(arena, &parts, &out->status, &out->unjudged);
    out->report->scenario = shards->report->scenario;
    out->report->stored = shards->report->stored;
    for (size_t i = 0; i < scenario->case_count; i++)
        keep_own_parts(&out->report->cases.items[i], cases[i]);
    out->scenario = TAKE(scenario);
    return true;
}
