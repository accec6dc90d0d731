/* Each published reference, and the cases beside it. */
#include "render/summary/summary.h"

#include <math.h>

#define MAX_NAMED_CASES 2

static const char *label_of(const struct published_reference *reference)
{
    return *reference->label ? reference->label : reference->id;
}

struct phrase describe_reference(const struct published_reference *reference)
{
    return phrase_of("%s%s", label_of(reference),
                     reference->same_conditions ? "" : " (other conditions)");
}

static struct phrase describe_ratio(double ratio)
{
    return phrase_of(ratio < 0.1 ? "%.2g" : ratio < 999 ? "%.3g" : "%.0f", ratio);
}

static void write_range(struct writer *writer, const struct citation *first, size_t count)
{
    const struct metric *metric = metric_find(first->reference->metric);
    const struct citation_range range = citation_range(first, count);
    struct phrase text =
        phrase_of("%s", range.measured ? metric_format(metric, range.low).text : "not measured");
    struct phrase ratio = describe_ratio(range.low_ratio);
    if (range.high > range.low) {
        phrase_add(&text, " to ", "%s", metric_format(metric, range.high).text);
        phrase_add(&ratio, " to ", "%s", describe_ratio(range.high_ratio).text);
    }
    if (isfinite(range.low_ratio))
        phrase_add(&text, ", ", "%s times that", ratio.text);
    phrase_add(&text, ", ", "under %s conditions",
               first->reference->same_conditions ? "the same" : "other");
    const struct phrase label = count > 1 ? phrase_of("Here, in %zu cases", range.measured ?: count)
                                          : phrase_of("Here, %s", first->case_name);
    write_detail(writer, label.text, text.text);
}

/* A line for each case, or for many, one for all. */
static void write_citations(struct writer *writer, const struct citations *citations)
{
    const size_t count = citations->count;
    const size_t step = writer_limit(writer, count, MAX_NAMED_CASES) < count ? count : 1;
    for (size_t first = 0; first < count; first += step)
        write_range(writer, &citations->items[first], step);
}

void summarize_references(struct writer *writer, const struct report *report)
{
    const struct cited_sources sources = report_cited_sources(writer->arena, report);
    write_section(writer, "Published references");
    LIST_EACH (source, &sources) {
        LIST_EACH (value, &source->values) {
            const struct metric *metric = metric_find(value->reference->metric);
            write_item(writer, TONE_STRONG, label_of(value->reference), "%s %s",
                       metric ? metric->label : value->reference->metric,
                       metric_format(metric, value->reference->reported).text);
            write_citations(writer, &value->like);
            write_citations(writer, &value->unlike);
        }
        const struct published_reference *last =
            source->values.items[source->values.count - 1].reference;
        write_item(writer, TONE_FAINT, "Source", "%s. Conditions: %s", last->source,
                   last->conditions);
    }
}
