/* A later release may add metrics and causes. The codec leaves those in `stored`; they still show.
 */
#include "analyze/digest/digest.h"

#include "analyze/compare/compare.h"
#include "base/json.h"

const char *stored_name_or(const json_t *stored, const char *key, const char *name)
{
    return json_string_value(json_object_get(stored, key)) ?: name;
}

/* Its unit is unknown, so it shows as a plain number. */
static const struct metric *later_metric(struct arena *arena, const char *name)
{
    struct metric *metric = arena_alloc(arena, 1, sizeof *metric);
    *metric = (struct metric){name, name, UNIT_RATIO, .meaning = "", .id = METRIC_COUNT};
    return metric;
}

const struct listed_metrics *case_metrics(struct arena *arena, const struct report_case *one)
{
    const struct metrics *set = &one->metrics;
    struct listed_metrics *list = arena_alloc(arena, 1, sizeof *list);
    for (enum metric_id id = 0; id < METRIC_COUNT; id++)
        if (set->has[id])
            *LIST_ADD(arena, list) =
                (struct listed_metric){metric_at(id), set->values[id], set->absent.of[id]};
    JSON_EACH (name, value, set->stored)
        if (!metric_find(name))
            *LIST_ADD(arena, list) = (struct listed_metric){
                later_metric(arena, name), json_as_double(value),
                json_string_value(json_object_get(set->absent.stored, name))};
    return list;
}

const struct listed_metrics *compared_metrics(struct arena *arena, const struct compared_case *one)
{
    struct listed_metrics *list = arena_alloc(arena, 1, sizeof *list);
    for (enum metric_id id = 0; id < METRIC_COUNT; id++)
        if (one->metrics.of[id])
            *LIST_ADD(arena, list) =
                (struct listed_metric){metric_at(id), .change = one->metrics.of[id]};
    LIST_EACH (counter, &one->deciding_counters)
        *LIST_ADD(arena, list) = (struct listed_metric){
            compare_metric_of_counter(arena, counter->name), .change = counter->change};
    JSON_EACH (name, value, one->metrics.stored)
        if (json_is_object(value))
            *LIST_ADD(arena, list) = (struct listed_metric){
                later_metric(arena, name), .change = DECODE(arena, metric_change, value, NULL)};
    return list;
}

const struct listed_metrics *deciding_metrics(struct arena *arena, const struct compared_case *one)
{
    struct listed_metrics *list = arena_alloc(arena, 1, sizeof *list);
    LIST_EACH (each, compared_metrics(arena, one))
        if (each->change->decides)
            *LIST_ADD(arena, list) = *each;
    return list;
}
