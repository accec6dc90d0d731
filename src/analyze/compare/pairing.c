/* Which cases and runs belong together. */
#include "analyze/compare/parts.h"

#include "base/suggest.h"

#include <string.h>

/* A report's cases that are still to be paired; NULL once one is. */
DEFINE_LIST(case_selection, const struct report_case *);

/* The side's cases, or its variant's. Fails if it has no such variant. */
static bool select_cases(struct arena *arena, const struct compare_side *side,
                         struct case_selection *selected, struct error *err)
{
    const char **variants = arena_alloc(arena, side->report->cases.count + 1, sizeof *variants);
    size_t known = 0;
    LIST_EACH (one, &side->report->cases) {
        if (!side->variant || texts_equal(one->variant, side->variant))
            *LIST_ADD(arena, selected) = one;
        if (one->variant && (!known || !texts_equal(variants[known - 1], one->variant)))
            variants[known++] = one->variant;
    }
    if (!side->variant || selected->count || !side->report->complete)
        return true;
    if (!known)
        return fail(err, STATUS_USAGE, "no variant \"%s\": the report has no variants",
                    side->variant);
    suggest_unknown("variant", side->variant, variants, err);
    return false;
}

static const struct run *run_with_seed(const struct runs *runs, int64_t seed)
{
    LIST_EACH (run, runs)
        if (run->seed == seed)
            return run;
    return NULL;
}

/* On the counted clock a seed that comes again is the same run again, and no new evidence. */
static struct runs distinct_runs(struct arena *arena, const struct runs *runs)
{
    struct runs distinct = {0};
    LIST_EACH (run, runs)
        if (!run_with_seed(&distinct, run->seed))
            *LIST_ADD(arena, &distinct) = *run;
    return distinct;
}

static void pair_runs(struct arena *arena, struct case_pair *pair)
{
    struct runs common[2] = {0};
    LIST_EACH (run, &pair->used[BEFORE]) {
        const struct run *other = run_with_seed(&pair->used[AFTER], run->seed);
        if (other) {
            *LIST_ADD(arena, &common[BEFORE]) = *run;
            *LIST_ADD(arena, &common[AFTER]) = *other;
        }
    }
    const size_t fewer = MIN(pair->used[BEFORE].count, pair->used[AFTER].count);
    /* With a few seeds in common, pairing would throw most of the runs away. */
    pair->paired = common[BEFORE].count >= MIN(fewer, MAX(2, fewer / 2));
    if (pair->paired)
        memcpy(pair->used, common, sizeof common);
}

static struct case_pair make_pair(struct arena *arena, const struct compare_side sides[2],
                                  const struct report_case *before, const struct report_case *after,
                                  struct texts *problems)
{
    struct case_pair pair = {.cases = {before, after}, .valid = true};
    pair.scenario = after->scenario ?: before->scenario;
    pair.scenario_name = report_scenario_of(sides[AFTER].report, after);
    if (!before->skipped != !after->skipped)
        texts_addf(arena, problems, "case \"%s\" was skipped only %s: %s", after->name,
                   when_name(after->skipped != NULL), after->skipped ?: before->skipped);
    for (enum when when = BEFORE; when <= AFTER; when++) {
        const struct report_case *one = pair.cases[when];
        pair.used[when] = is_counted(&sides[when]) ? distinct_runs(arena, &one->runs) : one->runs;
        if (case_is_valid(one))
            continue;
        texts_addf(arena, problems, "case \"%s\" is invalid %s%s%s", one->name, when_name(when),
                   one->problems.count ? ": " : "",
                   one->problems.count ? *one->problems.items : "");
        pair.valid = false;
    }
    if (is_counted(&sides[BEFORE]) && is_counted(&sides[AFTER]))
        pair_runs(arena, &pair);
    else
        pair.apart = !sides[BEFORE].took_turns && sides[BEFORE].report != sides[AFTER].report;
    pair.same_cpu = texts_equal(sides[BEFORE].report->environment.cpu_model,
                                sides[AFTER].report->environment.cpu_model);
    return pair;
}

/* Two reports of one scenario each are compared whatever the scenarios are called. */
static bool belong_together(const struct compare_side sides[2], const struct report_case *before,
                            const struct report_case *after)
{
    if ((before->scenario || after->scenario) &&
        !texts_equal(report_scenario_of(sides[BEFORE].report, before),
                     report_scenario_of(sides[AFTER].report, after)))
        return false;
    return (json_equal(before->settings, after->settings) ||
            json_object_size(before->settings) + json_object_size(after->settings) == 0) &&
           (sides[BEFORE].variant || texts_equal(before->variant, after->variant));
}

static void tell_unpaired(struct arena *arena, const struct case_selection *cases, enum when when,
                          struct texts *mismatches)
{
    const char *first = NULL;
    size_t count = 0;
    LIST_EACH (one, cases)
        if (*one && !count++)
            first = (*one)->name;
    if (count == 1)
        texts_addf(arena, mismatches, "case \"%s\" ran only %s", first, when_name(when));
    else if (count)
        texts_addf(arena, mismatches, "case \"%s\" and %zu more ran only %s", first, count - 1,
                   when_name(when));
}

bool pair_cases(struct arena *arena, const struct compare_side sides[2], struct case_pairs *pairs,
                struct comparison *comparison, struct error *err)
{
    struct case_selection left[2] = {0};
    if (!select_cases(arena, &sides[BEFORE], &left[BEFORE], err) ||
        !select_cases(arena, &sides[AFTER], &left[AFTER], err))
        return false;
    LIST_EACH (before, &left[BEFORE])
        LIST_EACH (after, &left[AFTER])
            if (*after && belong_together(sides, *before, *after)) {
                *LIST_ADD(arena, pairs) =
                    make_pair(arena, sides, *before, *after, &comparison->problems);
                *before = *after = NULL;
                break;
            }
    /* Cases that an incomplete report never reached are part of that problem. */
    for (enum when when = BEFORE; when <= AFTER; when++)
        if (sides[!when].report->complete)
            tell_unpaired(arena, &left[when], when, &comparison->mismatches);
    return true;
}
