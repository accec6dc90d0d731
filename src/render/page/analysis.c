/* An analysis's page: the summary, then the time-sequence graph and the rest of each connection. */
#include "render/page/page.h"

#include "render/chart/bar_chart.h"
#include "render/chart/palette.h"

#include <math.h>

#define MAX_CONNECTIONS 10

static void plot_segments(struct curve *curve, const json_t *segments)
{
    size_t i;
    const json_t *time;
    json_array_foreach (json_object_get(segments, "time_s"), i, time) {
        curve_add(curve, json_as_figure(time),
                  json_as_figure(json_array_get(json_object_get(segments, "start_bytes"), i)));
        curve_add(curve, json_as_figure(time),
                  json_as_figure(json_array_get(json_object_get(segments, "end_bytes"), i)));
    }
}

static void write_sequence(FILE *out, const json_t *connection, struct timing timing)
{
    const json_t *sequence = json_object_get(connection, "sequence");
    const json_t *acks = json_object_get(sequence, "acks");
    const json_t *resent = json_object_get(sequence, "retransmissions");
    timing.shading = json_object_get(
        json_object_get(json_object_get(connection, "diagnosis"), "stalls"), "events");
    struct chart chart = page_time_chart(timing.shading ? "Time and sequence, with stalls shaded"
                                                        : "Time and sequence",
                                         AXIS_BYTES, &timing);
    chart.is_sequence = chart.names_shading = true;
    struct curve *edge = chart_curve(&chart, MARK_LIMIT, COLOR_ORANGE, "window's edge");
    edge->stretch = STRETCH_SOME;
    page_plot(edge, acks, "time_s", "window_edge_bytes");
    page_plot(chart_curve(&chart, MARK_STEPS, COLOR_GREEN, "acknowledged"), acks, "time_s",
              "ack_bytes");
    plot_segments(chart_curve(&chart, MARK_SPANS, COLOR_BLUE, "data"),
                  json_object_get(sequence, "data"));
    plot_segments(chart_curve(&chart, MARK_SPANS, COLOR_RED, "%s", ""), resent);
    page_plot(chart_curve(&chart, MARK_DOTS, COLOR_RED, "retransmission"), resent, "time_s",
              "end_bytes");
    chart_write(out, &chart);
}

static void write_connection(struct writer *writer, const json_t *connection, bool explained)
{
    const json_t *diagnosis = json_object_get(connection, "diagnosis");
    const json_t *series = json_object_get(connection, "series");
    const json_t *timeline = json_object_get(diagnosis, "timeline");
    const json_t *last = json_array_get(timeline, json_array_size(timeline) - 1);
    /* A connection may linger for a minute after its last data; the timeline leaves that out. */
    const double busy_s = json_get_figure(last, "start_s") + json_get_figure(last, "duration_s");
    const struct timing timing = {busy_s > 0 ? busy_s : page_end_s(series), .shading = timeline};
    AUTO_FREE char *title = xasprintf("#%.0f %s", json_get_figure(connection, "index"),
                                      describe_connection(connection).text);
    page_begin_fold(writer->out, explained, title, cause_of(connection),
                    palette_of_cause(cause_of(connection)),
                    format_rate(json_get_figure(connection, "goodput_bps")).text);
    if (!explained)
        summarize_diagnosis(writer, "", diagnosis);
    bars_write_shares(writer->out, json_object_get(diagnosis, "shares"), NULL);
    write_sequence(writer->out, connection, timing);
    page_flow_charts(writer->out, series, &timing, NULL);
    page_end_fold(writer->out);
}

void page_analysis(struct writer *writer, const json_t *analysis)
{
    const json_t *connections = json_object_get(analysis, "connections");
    summarize_analysis(writer, analysis);
    const size_t count = writer_limit(writer, json_array_size(connections), MAX_CONNECTIONS);
    if (count)
        fputs("<h2>Over time</h2>\n", writer->out);
    for (size_t i = 0; i < count; i++)
        write_connection(writer, json_array_get(connections, i), i < SUMMARY_CONNECTIONS);
}
