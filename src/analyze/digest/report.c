#include "analyze/digest/digest.h"

#include "base/map.h"

#include <math.h>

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

static void add_to_group(struct arena *arena, struct case_groups *groups, struct map **places,
                         const char *text, const struct report_case *one)
{
    struct case_group *group = ELEMENT_FOR(arena, groups, places, text);
    group->text = text;
    if (!group->cases.count || group->cases.items[group->cases.count - 1] != one)
        *LIST_ADD(arena, &group->cases) = one;
}

struct case_groups report_cause_groups(struct arena *arena, const struct report *report,
                                       size_t most)
{
    enum {
        BY_CASE,
        BY_VARIANT,
        BY_CAUSE
    };
    for (int by = BY_CASE;; by++) {
        AUTO(map) *places = NULL;
        struct case_groups groups = {0};
        LIST_EACH (one, &report->cases) {
            if (!one->valid || !one->diagnosis)
                continue;
            const char *key = arena_printf(
                arena, "%zu %d %d %s", by == BY_CASE ? groups.count : 0, one->diagnosis->cause,
                one->diagnosis->reason,
                by == BY_VARIANT ? variant_label(arena, one->scenario, one->variant) : "");
            add_to_group(arena, &groups, &places, key, one);
        }
        if (groups.count <= most || by == BY_CAUSE)
            return groups;
    }
}

struct case_groups report_problems(struct arena *arena, const struct report *report)
{
    AUTO(map) *places = NULL;
    struct case_groups problems = {0};
    LIST_EACH (one, &report->cases)
        LIST_EACH (text, &one->problems)
            add_to_group(arena, &problems, &places, *text, one);
    return problems;
}

/* Each reason for which metrics of the case are null, with their labels. */
static struct named_texts labels_by_absence(struct arena *arena, const struct report_case *one)
{
    AUTO(map) *places = NULL;
    struct named_texts reasons = {0};
    LIST_EACH (each, case_metrics(arena, one)) {
        if (!each->absent || each->metric->id == METRIC_CORRUPT_BYTES) /* null unless asked for */
            continue;
        struct named_text *reason = ELEMENT_FOR(arena, &reasons, &places, each->absent);
        const char *label = each->metric->label;
        reason->name = each->absent;
        /* Bounded, since a stored report may have any number of metrics. */
        reason->value =
            reason->value ? arena_printf(arena, "%.2000s, %s", reason->value, label) : label;
    }
    return reasons;
}

struct case_groups report_notes(struct arena *arena, const struct report *report)
{
    AUTO(map) *places = NULL;
    struct case_groups notes = {0};
    LIST_EACH (one, &report->cases)
        LIST_EACH (text, &one->notes)
            add_to_group(arena, &notes, &places, *text, one);
    LIST_EACH (one, &report->cases) {
        if (!one->valid)
            continue;
        const struct named_texts reasons = labels_by_absence(arena, one);
        LIST_EACH (reason, &reasons)
            add_to_group(arena, &notes, &places,
                         arena_printf(arena, "No value for %s: %s", reason->value, reason->name),
                         one);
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
