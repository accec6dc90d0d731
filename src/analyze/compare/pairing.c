/* Which cases and runs belong together, and whether the two sides may be compared at all. */
#include "analyze/compare/parts.h"

#include "base/suggest.h"

#include <stdlib.h>
#include <string.h>

#define MAX_DIFFERENCES_TOLD 6

const char *side_name(enum side side)
{
    return side == BEFORE ? "before" : "after";
}

static const json_t *in_environment(const struct compare_side *side, const char *key)
{
    return json_object_get(json_object_get(side->report, "environment"), key);
}

static bool is_counted(const struct compare_side *side)
{
    return strcmp(json_string_value(in_environment(side, "clock")) ?: "", "counted") == 0;
}

/* Unlike json_equal, takes missing for null and 1.0 for 1. */
static bool alike(const json_t *a, const json_t *b)
{
    if (json_is_number(a) && json_is_number(b))
        return json_number_value(a) == json_number_value(b);
    return json_equal(a ?: json_null(), b ?: json_null());
}

static void tell_difference(json_t *texts, const char *what, const json_t *before,
                            const json_t *after)
{
    if (alike(before, after))
        return;
    AUTO_FREE char *was = json_spell(before);
    AUTO_FREE char *is = json_spell(after);
    json_append_textf(texts, "%s is %.200s before and %.200s after", what, was, is);
}

/* A part on one side only, such as iperf3, follows from a difference of the scenarios. */
static void compare_checksums(const struct compare_side sides[SIDES], json_t *mismatches)
{
    const json_t *before = in_environment(&sides[BEFORE], "instrument");
    const json_t *after = in_environment(&sides[AFTER], "instrument");
    if (!json_object_size(before) != !json_object_size(after))
        json_append_textf(mismatches,
                          "the report %s does not record its instrument, so it was made by an "
                          "older tcpbench and should be made again",
                          side_name(json_object_size(before) ? AFTER : BEFORE));
    const char *name;
    const json_t *checksum;
    json_object_foreach ((json_t *)before, name, checksum) {
        AUTO_FREE char *what = xasprintf("the instrument's %.100s", name);
        if (json_object_get(after, name))
            tell_difference(mismatches, what, checksum, json_object_get(after, name));
    }
}

static void compare_instruments(const struct compare_side sides[SIDES], json_t *comparison)
{
    static const struct {
        const char *key, *what;
    } parts[] = {
        {"engine", "the engine"},
        {"clock", "the clock"},
        {"cpu_speed_hz", "the clock's CPU speed (cpu_speed_hz)"},
        {"cpu_method", "the CPU method (cpu_method)"},
        {"tcpbench", "the tcpbench version"},
        {"qemu", "the QEMU version (qemu)"},
        {"accelerator", "QEMU's accelerator"},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        tell_difference(json_object_get(comparison, "mismatches"), parts[i].what,
                        in_environment(&sides[BEFORE], parts[i].key),
                        in_environment(&sides[AFTER], parts[i].key));
    compare_checksums(sides, json_object_get(comparison, "mismatches"));
    if (!is_counted(&sides[BEFORE]))
        tell_difference(json_object_get(comparison, "notes"), "the machine's CPU",
                        in_environment(&sides[BEFORE], "cpu_model"),
                        in_environment(&sides[AFTER], "cpu_model"));
}

static void tell_differences(json_t *texts, const char *path, json_t *before, json_t *after)
{
    if (json_is_object(before) && json_is_object(after)) {
        json_auto_t *both = json_copy(before);
        json_object_update_missing(both, after);
        const char *key;
        const json_t *value;
        json_object_foreach (both, key, value) {
            AUTO_FREE char *below = xasprintf("%s.%s", path, key);
            if (strcmp(below, "scenario.seed") != 0 && strcmp(below, "scenario.repeat") != 0)
                tell_differences(texts, below, json_object_get(before, key),
                                 json_object_get(after, key));
        }
    } else if (json_array_size(before) && json_array_size(before) == json_array_size(after)) {
        for (size_t i = 0; i < json_array_size(before); i++) {
            AUTO_FREE char *below = xasprintf("%s.%zu", path, i);
            tell_differences(texts, below, json_array_get(before, i), json_array_get(after, i));
        }
    } else {
        tell_difference(texts, path, before, after);
    }
}

/* A changed setting may be the very thing under test, so it is told and not refused. */
static void compare_scenarios(const struct compare_side sides[SIDES], json_t *notes)
{
    json_auto_t *texts = json_array();
    tell_differences(texts, "scenario", json_object_get(sides[BEFORE].report, "scenario"),
                     json_object_get(sides[AFTER].report, "scenario"));
    for (size_t i = 0; i < MIN(json_array_size(texts), MAX_DIFFERENCES_TOLD); i++)
        json_array_append(notes, json_array_get(texts, i));
    if (json_array_size(texts) > MAX_DIFFERENCES_TOLD)
        json_append_textf(notes, "the scenarios differ in %zu places in all",
                          json_array_size(texts));
}

static bool is_complete(const struct compare_side *side)
{
    return !json_is_false(json_object_get(side->report, "complete"));
}

static bool is_valid_case(const json_t *one)
{
    bool valid = !json_is_false(json_object_get(one, "valid"));
    const json_t *runs = json_object_get(one, "runs");
    for (size_t i = 0; i < json_array_size(runs); i++)
        valid &= !json_is_false(json_object_get(json_array_get(runs, i), "valid"));
    return valid;
}

static void judge_report(const struct compare_side *side, const char *name, json_t *comparison)
{
    json_t *problems = json_object_get(comparison, "problems");
    const char *verdict = json_get_text(side->report, "verdict");
    const char *error = json_get_text(side->report, "error");
    const json_t *cases = json_object_get(side->report, "cases");
    /* Invalid cases speak for themselves. An unclear fit or baseline casts no doubt on the runs. */
    bool explained = json_object_get(side->report, "comparison");
    for (size_t i = 0; i < json_array_size(cases); i++)
        explained |= !is_valid_case(json_array_get(cases, i));
    const json_t *scaling = json_object_get(side->report, "scaling");
    for (size_t i = 0; i < json_array_size(scaling); i++)
        explained |= strcmp(json_get_text(json_array_get(scaling, i), "growth"), "unclear") == 0;
    if (!is_complete(side))
        json_append_textf(problems, "the report %s is incomplete%s%s", name, *error ? ": " : "",
                          error);
    else if (strcmp(verdict, "invalid") == 0 && !explained)
        json_append_textf(problems, "the report %s is invalid", name);
    else if (strcmp(verdict, "fail") == 0 && !side->variant)
        json_append_textf(json_object_get(comparison, "notes"),
                          "the report %s has the verdict fail%s%s", name, *error ? ": " : "",
                          error);
}

/* The side's cases, or its variant's. NULL if it has no such variant. */
static json_t *select_cases(const struct compare_side *side, struct error *err)
{
    const json_t *cases = json_object_get(side->report, "cases");
    json_auto_t *selected = json_array();
    AUTO_FREE const char **variants = xcalloc(json_array_size(cases) + 1, sizeof *variants);
    size_t known = 0;
    size_t i;
    json_t *one;
    json_array_foreach (cases, i, one) {
        const char *variant = json_get_text(one, "variant");
        if (!side->variant || (*variant && strcmp(variant, side->variant) == 0))
            json_array_append(selected, one);
        if (*variant && (!known || strcmp(variants[known - 1], variant) != 0))
            variants[known++] = variant;
    }
    if (!side->variant || json_array_size(selected) || !is_complete(side))
        return TAKE(selected);
    if (known)
        suggest_unknown(err, "variant", side->variant, variants);
    else
        error_set(err, STATUS_USAGE, "no variant \"%s\": the report has no variants",
                  side->variant);
    return NULL;
}

static const json_t *run_with_seed(const json_t *runs, const json_t *like)
{
    for (size_t i = 0; i < json_array_size(runs); i++)
        if (json_equal(json_object_get(json_array_get(runs, i), "seed"),
                       json_object_get(like, "seed")))
            return json_array_get(runs, i);
    return NULL;
}

/* On the counted clock a seed that comes again is the same run again, and no new evidence. */
static json_t *distinct_runs(const json_t *one, bool counted)
{
    json_t *runs = json_array();
    size_t i;
    json_t *run;
    json_array_foreach (json_object_get(one, "runs"), i, run)
        if (!counted || !run_with_seed(runs, run))
            json_array_append(runs, run);
    return runs;
}

static void pair_runs(struct case_pair *pair)
{
    json_auto_t *before = json_array();
    json_auto_t *after = json_array();
    size_t i;
    json_t *run;
    json_array_foreach (pair->runs[BEFORE], i, run)
        if (json_array_append(after, (json_t *)run_with_seed(pair->runs[AFTER], run)) == 0)
            json_array_append(before, run);
    const size_t fewer =
        MIN(json_array_size(pair->runs[BEFORE]), json_array_size(pair->runs[AFTER]));
    /* With a few seeds in common, pairing would throw most of the runs away. */
    pair->paired = json_array_size(before) >= MIN(fewer, MAX(2, fewer / 2));
    if (!pair->paired)
        return;
    json_decref(pair->runs[BEFORE]);
    json_decref(pair->runs[AFTER]);
    pair->runs[BEFORE] = TAKE(before);
    pair->runs[AFTER] = TAKE(after);
}

static struct case_pair make_pair(const struct compare_side sides[SIDES], const json_t *before,
                                  const json_t *after, json_t *problems)
{
    struct case_pair pair = {.cases = {before, after}, .valid = true};
    for (enum side side = BEFORE; side < SIDES; side++) {
        const json_t *one = pair.cases[side];
        pair.runs[side] = distinct_runs(one, is_counted(&sides[side]));
        if (is_valid_case(one))
            continue;
        const char *why = json_string_value(json_array_get(json_object_get(one, "problems"), 0));
        json_append_textf(problems, "case \"%s\" is invalid %s%s%s", json_get_text(one, "name"),
                          side_name(side), why ? ": " : "", why ?: "");
        pair.valid = false;
    }
    if (is_counted(&sides[BEFORE]) && is_counted(&sides[AFTER]))
        pair_runs(&pair);
    else
        pair.apart = !sides[BEFORE].took_turns && sides[BEFORE].report != sides[AFTER].report;
    pair.same_cpu = alike(in_environment(&sides[BEFORE], "cpu_model"),
                          in_environment(&sides[AFTER], "cpu_model"));
    return pair;
}

static bool belong_together(const json_t *before, const json_t *after, bool across_variants)
{
    const json_t *was = json_object_get(before, "settings");
    const json_t *is = json_object_get(after, "settings");
    return (json_equal(was, is) || json_object_size(was) + json_object_size(is) == 0) &&
           (across_variants ||
            alike(json_object_get(before, "variant"), json_object_get(after, "variant")));
}

static void tell_unpaired(const json_t *cases, enum side side, json_t *mismatches)
{
    const char *name = json_get_text(json_array_get(cases, 0), "name");
    if (json_array_size(cases) == 1)
        json_append_textf(mismatches, "case \"%s\" ran only %s", name, side_name(side));
    else if (json_array_size(cases))
        json_append_textf(mismatches, "case \"%s\" and %zu more ran only %s", name,
                          json_array_size(cases) - 1, side_name(side));
}

struct pairing *pairing_new(const struct compare_side sides[SIDES], json_t *comparison,
                            struct error *err)
{
    json_auto_t *before = select_cases(&sides[BEFORE], err);
    json_auto_t *after = before ? select_cases(&sides[AFTER], err) : NULL;
    if (!after)
        return NULL;
    compare_instruments(sides, comparison);
    compare_scenarios(sides, json_object_get(comparison, "notes"));
    for (enum side side = BEFORE; side < SIDES; side++)
        judge_report(&sides[side], side_name(side), comparison);

    struct pairing *pairing = xcalloc(1, sizeof *pairing);
    pairing->pairs = xcalloc(json_array_size(before), sizeof *pairing->pairs);
    json_auto_t *left_over = json_array();
    size_t i;
    json_t *one;
    json_array_foreach (before, i, one) {
        size_t at = 0;
        while (at < json_array_size(after) &&
               !belong_together(one, json_array_get(after, at), sides[BEFORE].variant))
            at++;
        if (at < json_array_size(after))
            pairing->pairs[pairing->count++] = make_pair(sides, one, json_array_get(after, at),
                                                         json_object_get(comparison, "problems"));
        else
            json_array_append(left_over, one);
        json_array_remove(after, at);
    }
    /* Cases that an incomplete report never reached are part of that problem. */
    if (is_complete(&sides[AFTER]))
        tell_unpaired(left_over, BEFORE, json_object_get(comparison, "mismatches"));
    if (is_complete(&sides[BEFORE]))
        tell_unpaired(after, AFTER, json_object_get(comparison, "mismatches"));
    return pairing;
}

void pairing_free(struct pairing *pairing)
{
    for (size_t i = 0; i < pairing->count; i++)
        for (enum side side = BEFORE; side < SIDES; side++)
            json_decref(pairing->pairs[i].runs[side]);
    free(pairing->pairs);
    free(pairing);
}
