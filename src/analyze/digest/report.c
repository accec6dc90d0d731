#include "analyze/digest/report.h"

#include "base/map.h"
#include "model/comparison.h"

#include <math.h>
#include <string.h>

/* The element of `list` that `places` has for `key`. A new key adds a zeroed one. */
#define ELEMENT_FOR(arena, list, places, key)                                      \
    ({                                                                             \
        bool fresh_;                                                               \
        size_t *place_ = map_at(places, key, sizeof *place_, &fresh_);             \
        if (fresh_)                                                                \
            *place_ = (list)->count;                                               \
        *place_ < (list)->count ? &(list)->items[*place_] : LIST_ADD(arena, list); \
    })

bool report_defers_to_comparison(const struct report *report)
{
    if (!report->comparison)
        return false;
    const enum verdict compared = report->comparison->verdict;
    bool only_inconclusive = report->verdict == REPORT_INVALID && compared == VERDICT_INCONCLUSIVE;
    LIST_EACH (one, &report->cases)
        only_inconclusive &= one->valid;
    return only_inconclusive || report->verdict == REPORT_PASS || compared == VERDICT_REGRESSION;
}

size_t report_count_checks(const struct report *report, enum check_status status)
{
    size_t count = 0;
    LIST_EACH (one, &report->cases)
        LIST_EACH (check, &one->checks)
            count += check->status == status;
    return count;
}

const char *variant_label(struct arena *arena, const char *scenario, const char *variant)
{
    return scenario && variant ? arena_printf(arena, "%s: %s", scenario, variant)
                               : scenario ?: variant ?: "";
}

enum cause_grouping {
    GROUP_BY_CASE,
    GROUP_BY_VARIANT,
    GROUP_BY_CAUSE,
};

struct cause_groups report_cause_groups(struct arena *arena, const struct report *report,
                                        size_t most)
{
    for (enum cause_grouping by = GROUP_BY_CASE;; by++) {
        AUTO(map) *places = NULL;
        struct cause_groups groups = {0};
        LIST_EACH (one, &report->cases) {
            if (!one->valid || !one->diagnosis)
                continue;
            const char *key = arena_printf(
                arena, "%zu %d %s", by == GROUP_BY_CASE ? groups.count : 0, one->diagnosis->cause,
                by == GROUP_BY_VARIANT ? variant_label(arena, one->scenario, one->variant) : "");
            struct cause_group *group = ELEMENT_FOR(arena, &groups, &places, key);
            *LIST_ADD(arena, &group->cases) = one;
            group->example = group->cases.items[group->cases.count / 2];
        }
        if (groups.count <= most || by == GROUP_BY_CAUSE)
            return groups;
    }
}

static void add_remark(struct arena *arena, struct shared_remarks *remarks, struct map **places,
                       const char *text, const struct report_case *one)
{
    struct shared_remark *remark = ELEMENT_FOR(arena, remarks, places, text);
    struct texts *names = &remark->case_names;
    remark->text = text;
    if (!names->count || strcmp(names->items[names->count - 1], one->name) != 0)
        *LIST_ADD(arena, names) = one->name;
}

struct shared_remarks report_problems(struct arena *arena, const struct report *report)
{
    AUTO(map) *places = NULL;
    struct shared_remarks problems = {0};
    LIST_EACH (one, &report->cases)
        LIST_EACH (text, &one->problems)
            add_remark(arena, &problems, &places, *text, one);
    return problems;
}

/* Names every metric that is null for the same reason as `first`; NULL if one comes before it. */
static const char *describe_absence(struct arena *arena, const struct metric_reasons *absent,
                                    enum metric_id first)
{
    const char *labels = NULL;
    for (enum metric_id id = 0; absent->of[first] && id < METRIC_COUNT; id++) {
        if (!absent->of[id] || strcmp(absent->of[id], absent->of[first]) != 0)
            continue;
        if (id < first)
            return NULL;
        const char *label = metric_at(id)->label;
        labels = labels ? arena_printf(arena, "%s, %s", labels, label) : label;
    }
    return labels ? arena_printf(arena, "No value for %s: %s", labels, absent->of[first]) : NULL;
}

struct shared_remarks report_notes(struct arena *arena, const struct report *report)
{
    AUTO(map) *places = NULL;
    struct shared_remarks notes = {0};
    LIST_EACH (one, &report->cases)
        LIST_EACH (text, &one->notes)
            add_remark(arena, &notes, &places, *text, one);
    LIST_EACH (one, &report->cases) {
        for (enum metric_id id = 0; one->valid && id < METRIC_COUNT; id++) {
            const char *text = describe_absence(arena, &one->metrics.absent, id);
            if (text)
                add_remark(arena, &notes, &places, text, one);
        }
    }
    return notes;
}

struct cited_sources report_cited_sources(struct arena *arena, const struct report *report)
{
    AUTO(map) *source_places = NULL;
    AUTO(map) *value_places = NULL;
    struct cited_sources sources = {0};
    LIST_EACH (one, &report->cases) {
        LIST_EACH (cited, &one->references) {
            struct cited_source *source = ELEMENT_FOR(arena, &sources, &source_places, cited->id);
            const char *key = arena_printf(arena, "%td %s %s", source - sources.items, cited->label,
                                           cited->metric);
            struct cited_value *value = ELEMENT_FOR(arena, &source->values, &value_places, key);
            if (!value->reference || (cited->same_conditions && !value->like.count))
                value->reference = cited;
            *LIST_ADD(arena, cited->same_conditions ? &value->like : &value->unlike) =
                (struct citation){cited, one->name};
        }
    }
    return sources;
}

struct citation_range citation_range(const struct citation *first, size_t count)
{
    struct citation_range range = {.low = NAN, .high = NAN};
    for (size_t i = 0; i < count; i++) {
        const double value = first[i].reference->measured;
        range.low = fmin(range.low, value);
        range.high = fmax(range.high, value);
        range.measured += !isnan(value);
    }
    range.low_ratio = range.low / first->reference->reported;
    range.high_ratio = range.high / first->reference->reported;
    return range;
}
