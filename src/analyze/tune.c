#include "analyze/tune.h"

#include "base/json.h"

#define MOST_STEPS 8

/* Short flows deliver what arrives, however long each takes. */
static enum metric_id metric_of(const struct report_case *one)
{
    if (metrics_get(&one->metrics, METRIC_TRANSFERS) > 0)
        return isnan(metrics_get(&one->metrics, METRIC_COMPLETION_MEDIAN_S))
                   ? METRIC_TRANSFERS
                   : METRIC_COMPLETION_MEDIAN_S;
    /* A client's own pauses are in its goodput. */
    return metrics_get(&one->metrics, METRIC_TRANSACTION_MEDIAN_S) > 0 ? METRIC_TRANSACTION_MEDIAN_S
                                                                       : METRIC_GOODPUT_BPS;
}

static double gain_of(enum metric_id id, double before, double after)
{
    return (metric_at(id)->unit == UNIT_SECONDS ? before / after : after / before) - 1;
}

static bool is_new(const json_t *kept, const json_t *remedy)
{
    JSON_EACH (key, value, remedy)
        if (!json_equal(value, json_object_get(kept, key)))
            return true;
    return false;
}

/* A remedy may gain nothing by itself, and yet uncover the next limit. */
static bool helped(const struct tuning_step *step, const struct diagnosis *after, double noise)
{
    const bool moved = after->cause != step->cause || after->reason != step->reason;
    return step->gain > noise || (moved && after->remedy && step->gain > -noise);
}

/* Returns the case as it is with the step, if that is kept. */
static const struct report_case *take_step(struct arena *arena, struct tuning *tuning,
                                           enum metric_id id, double noise, tune_measure *measure,
                                           void *context)
{
    struct tuning_step *step = LIST_ADD(arena, &tuning->steps);
    const struct diagnosis *diagnosis = tuning->diagnosis;
    *step = (struct tuning_step){
        diagnosis->cause, diagnosis->reason, diagnosis->remedy, tuning->after, NAN, NAN};
    json_auto_t *all = json_copy(tuning->remedy);
    json_object_update(all, step->remedy);
    struct error failure;
    const struct report_case *next = measure(context, arena, all, &failure);
    if (!next || !next->valid || !next->diagnosis) {
        step->error = arena_strdup(arena, !next ? failure.text : next->problems.count ? next->problems.items[0] : next->skipped ?: "it was invalid");
        return NULL;
    }
    step->after = metrics_get(&next->metrics, id);
    step->gain = gain_of(id, step->before, step->after);
    step->kept = helped(step, next->diagnosis, noise);
    return step->kept ? next : NULL;
}

struct tuning *tune_case(struct arena *arena, const struct report_case *first, double noise,
                         tune_measure *measure, void *context)
{
    const enum metric_id id = metric_of(first);
    struct tuning *tuning = NEW(arena, tuning);
    tuning->metric = metric_name(id);
    tuning->before = tuning->after = metrics_get(&first->metrics, id);
    tuning->remedy = arena_adopt_json(arena, json_object());
    tuning->diagnosis = first->diagnosis;
    LIST_ALLOC(arena, &tuning->steps, 0);
    while (!tuning->end) {
        const struct diagnosis *diagnosis = tuning->diagnosis;
        if (!is_new(tuning->remedy, diagnosis->remedy)) {
            tuning->end = diagnosis->cause == CAUSE_LINK && !diagnosis->reason ? TUNING_PATH_FULL
                                                                               : TUNING_NO_REMEDY;
        } else if (tuning->steps.count == MOST_STEPS) {
            tuning->end = TUNING_MOST_STEPS;
        } else {
            const struct report_case *next = take_step(arena, tuning, id, noise, measure, context);
            const struct tuning_step *step = &tuning->steps.items[tuning->steps.count - 1];
            if (!next) {
                tuning->end = step->error ? TUNING_FAILED : TUNING_NO_GAIN;
                break;
            }
            json_object_update(tuning->remedy, step->remedy);
            tuning->diagnosis = next->diagnosis;
            tuning->after = step->after;
        }
    }
    tuning->gain = gain_of(id, tuning->before, tuning->after);
    return tuning;
}
