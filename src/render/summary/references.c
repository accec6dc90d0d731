/* Each known figure, and how the cases stand against it. */
#include "render/summary/summary.h"

#include "model/metric.h"

#include <math.h>

#define MAX_NAMED_CASES 2

static struct formatted describe_ratio(double ratio)
{
    struct formatted out;
    snprintf(out.text, sizeof out.text,
             ratio < 0.1   ? "%.2g"
             : ratio < 999 ? "%.3g"
                           : "%.0f",
             ratio);
    return out;
}

/* One line for uses[first..end), which are copies of a figure with the name of their case. */
static void write_standing(struct writer *writer, const json_t *uses, size_t first, size_t end)
{
    const json_t *figure = json_array_get(uses, first);
    const struct metric *metric = metric_find(json_get_text(figure, "metric"));
    const double reported = json_get_figure(figure, "reported");
    double low = NAN, high = NAN;
    size_t measured = 0;
    for (size_t i = first; i < end; i++) {
        const double value = json_get_figure(json_array_get(uses, i), "measured");
        low = fmin(low, value);
        high = fmax(high, value);
        measured += !isnan(value);
    }
    struct phrase text = {""};
    phrase_add(&text, "", "%s", measured ? metric_format(metric, low).text : "not measured");
    if (high > low)
        phrase_add(&text, " to ", "%s", metric_format(metric, high).text);
    if (isfinite(low / reported))
        phrase_add(&text, ", ", "%s%s%s times that", describe_ratio(low / reported).text,
                   high > low ? " to " : "",
                   high > low ? describe_ratio(high / reported).text : "");
    phrase_add(&text, ", ", "under %s conditions",
               json_get_flag(figure, "same_conditions") ? "like" : "other");
    AUTO_FREE char *label = end - first > 1
                                ? xasprintf("Here, in %zu cases", measured ?: end - first)
                                : xasprintf("Here, %s", json_get_text(figure, "case"));
    write_detail(writer, label, "%s", text.text);
}

/* `uses` holds two lists: the cases under like conditions, and the others. */
static const json_t *first_use(const json_t *uses)
{
    return json_array_get(json_array_get(uses, 0), 0) ?: json_array_get(json_array_get(uses, 1), 0);
}

static void write_figure(struct writer *writer, const json_t *uses)
{
    const json_t *figure = first_use(uses);
    const char *metric = json_get_text(figure, "metric");
    const char *label = json_get_text(figure, "label");
    write_item(writer, TONE_STRONG, *label ? label : json_get_text(figure, "id"), "%s %s",
               label_of_metric(metric),
               metric_format(metric_find(metric), json_get_figure(figure, "reported")).text);
    size_t kind;
    const json_t *list;
    json_array_foreach (uses, kind, list) {
        const size_t count = json_array_size(list);
        const size_t step = writer_limit(writer, count, MAX_NAMED_CASES) < count ? count : 1;
        for (size_t first = 0; first < count; first += step)
            write_standing(writer, list, first, first + step);
    }
}

/* By source, and then by figure. */
static json_t *gather_figures(const json_t *report)
{
    json_t *sources = json_object();
    size_t i, f;
    json_t *one, *figure;
    json_array_foreach (json_object_get(report, "cases"), i, one) {
        json_array_foreach (json_object_get(one, "figures"), f, figure) {
            const char *id = json_get_text(figure, "id");
            if (!json_object_get(sources, id))
                json_object_set_new(sources, id, json_object());
            json_t *figures = json_object_get(sources, id);
            AUTO_FREE char *key =
                xasprintf("%s %s", json_get_text(figure, "label"), json_get_text(figure, "metric"));
            if (!json_object_get(figures, key))
                json_object_set_new(figures, key, json_pack("[[][]]"));
            json_t *use = json_copy(figure);
            json_put_text(use, "case", json_get_text(one, "name"));
            json_array_append_new(json_array_get(json_object_get(figures, key),
                                                 !json_get_flag(figure, "same_conditions")),
                                  use);
        }
    }
    return sources;
}

void summarize_figures(struct writer *writer, const json_t *report)
{
    json_auto_t *sources = gather_figures(report);
    write_section(writer, "Known figures");
    const char *id, *key;
    json_t *figures, *uses;
    json_object_foreach (sources, id, figures) {
        const json_t *figure = NULL;
        json_object_foreach (figures, key, uses) {
            write_figure(writer, uses);
            figure = first_use(uses);
        }
        write_item(writer, TONE_FAINT, "Source", "%s. Conditions: %s",
                   json_get_text(figure, "source"), json_get_text(figure, "conditions"));
    }
}
