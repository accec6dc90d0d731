/*
 * For services that keep a history of benchmarks: Bencher's metric format, and the JSON that
 * github-action-benchmark reads as customSmallerIsBetter. A comparison gives its AFTER.
 */
#include "analyze/compare/compare.h"
#include "render/plain.h"
#include "render/summary/summary.h"

struct history_point {
    const char *name; /* of the case */
    const struct metric *metric;
    double value, least, most; /* the last two over its runs */
};

DEFINE_LIST(history_points, struct history_point);

static void add_point(struct arena *arena, struct history_points *points, const char *name,
                      const struct metric *metric, double value, const struct numbers *runs)
{
    struct history_point point = {arena_adopt(arena, plain_text(name)), metric, value, value,
                                  value};
    LIST_EACH (one, runs) {
        point.least = fmin(point.least, *one);
        point.most = fmax(point.most, *one);
    }
    if (isfinite(value))
        *LIST_ADD(arena, points) = point;
}

static void add_case(struct arena *arena, struct history_points *points,
                     const struct report_case *one)
{
    LIST_EACH (each, case_metrics(arena, one)) {
        if (one->decide.count ? isnan(named_numbers_get(&one->decide, each->metric->name))
                              : !each->metric->decides)
            continue;
        struct numbers values = {0};
        LIST_EACH (run, &one->runs)
            if (each->metric->id < METRIC_COUNT)
                *LIST_ADD(arena, &values) = metrics_get(&run->metrics, each->metric->id);
        add_point(arena, points, one->name, each->metric, each->value, &values);
    }
    LIST_EACH (named, &one->decide) {
        if (!decide_names_counter(named->name))
            continue;
        struct numbers values = {0};
        double sum = 0;
        LIST_EACH (run, &one->runs)
            sum += *LIST_ADD(arena, &values) = named_numbers_get(&run->counters, named->name);
        add_point(arena, points, one->name, compare_metric_of_counter(arena, named->name),
                  sum / (double)values.count, &values);
    }
}

/* The metrics that decide; of an analysis, each connection's goodput. */
static struct history_points points_of(struct arena *arena, const struct document *document)
{
    struct history_points points = {0};
    if (document->kind == DOCUMENT_REPORT) {
        LIST_EACH (one, &document->report->cases)
            add_case(arena, &points, one);
    } else if (document->kind == DOCUMENT_COMPARISON) {
        LIST_EACH (one, &document->comparison->cases)
            LIST_EACH (each, deciding_metrics(arena, one))
                if (!isnan(each->change->threshold))
                    add_point(arena, &points, one->name, each->metric, each->change->after,
                              &each->change->runs.after);
    } else {
        LIST_EACH (one, &document->analysis->connections)
            add_point(arena, &points, arena_printf(arena, "#%.0f", one->index),
                      metric_at(METRIC_GOODPUT_BPS), one->goodput_bps, &(struct numbers){0});
    }
    return points;
}

void render_bencher(FILE *out, const struct document *document,
                    const struct render_options *options)
{
    (void)options;
    AUTO(arena) *arena = arena_new();
    json_auto_t *benchmarks = json_object();
    const struct history_points points = points_of(arena, document);
    LIST_EACH (point, &points) {
        if (!json_object_get(benchmarks, point->name))
            json_object_set_new_nocheck(benchmarks, point->name, json_object());
        json_object_set_new(json_object_get(benchmarks, point->name), point->metric->name,
                            json_pack("{sfsfsf}", "value", point->value, "lower_value",
                                      point->least, "upper_value", point->most));
    }
    render_json_value(out, benchmarks);
}

/* One file has one direction, so a rate is given as the time that a unit of it takes. */
void render_github_benchmark(FILE *out, const struct document *document,
                             const struct render_options *options)
{
    static const char *const units[] = {
        [UNIT_BPS] = "bit/s",   [UNIT_SECONDS] = "s",   [UNIT_NS] = "ns",
        [UNIT_BYTES] = "bytes", [UNIT_COUNT] = "count", [UNIT_RATIO] = "ratio"};
    (void)options;
    AUTO(arena) *arena = arena_new();
    json_auto_t *benchmarks = json_array();
    const struct history_points points = points_of(arena, document);
    LIST_EACH (point, &points) {
        const struct metric *metric = point->metric;
        const bool inverted = metric->better == BETTER_HIGHER;
        if (metric->better == BETTER_NEITHER || (inverted && !(point->least > 0)))
            continue;
        const double scale = metric->unit == UNIT_BPS ? 1e9 : 1;
        const double spread =
            inverted ? scale / point->least - scale / point->most : point->most - point->least;
        const char *unit = !inverted ? units[metric->unit]
                           : metric->unit == UNIT_BPS
                               ? "s/Gbit"
                               : arena_printf(arena, "1/%s", units[metric->unit]);
        json_array_append_new(
            benchmarks,
            json_pack("{sosssfss}", "name",
                      json_text(arena_printf(arena, "%s: %s", point->name, metric->name)), "unit",
                      unit, "value", inverted ? scale / point->value : point->value, "range",
                      arena_printf(arena, "\u00b1 %.3g", spread / 2)));
    }
    render_json_value(out, benchmarks);
}
