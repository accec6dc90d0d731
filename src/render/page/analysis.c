/* An analysis's page: the summary, then the time-sequence graph and the rest of each connection. */
#include "render/page/page.h"

#define MAX_CONNECTIONS 10

static void plot_segments(struct curve *curve, const struct sequence_segments *segments)
{
    for (size_t i = 0; i < segments->time_s.count; i++) {
        curve_add(curve, segments->time_s.items[i], numbers_at(&segments->start_bytes, i));
        curve_add(curve, segments->time_s.items[i], numbers_at(&segments->end_bytes, i));
    }
}

static void write_sequence(FILE *out, const struct sequence *sequence, const struct stalls *stalls,
                           struct time_axis time)
{
    const struct sequence_acks *acks = &sequence->acks;
    const struct sequence_segments *resent = &sequence->retransmissions;
    time.shading = stalls ? stalls->events : (struct cause_spans){0};
    struct chart chart = page_time_chart(
        stalls ? "Time and sequence, with stalls shaded" : "Time and sequence", AXIS_BYTES, &time);
    chart.is_sequence = chart.names_shading = true;
    struct curve *edge = chart_curve(&chart, MARK_LIMIT, COLOR_ORANGE, "window's edge");
    edge->stretch = STRETCH_SOME;
    page_plot(edge, &acks->time_s, &acks->window_edge_bytes);
    page_plot(chart_curve(&chart, MARK_STEPS, COLOR_GREEN, "acknowledged"), &acks->time_s,
              &acks->ack_bytes);
    plot_segments(chart_curve(&chart, MARK_SPANS, COLOR_BLUE, "data"), &sequence->data);
    plot_segments(chart_curve(&chart, MARK_SPANS, COLOR_RED, ""), resent);
    page_plot(chart_curve(&chart, MARK_DOTS, COLOR_RED, "retransmission"), &resent->time_s,
              &resent->end_bytes);
    chart_write(out, &chart);
}

static void write_connection(struct writer *writer, const struct analysis_connection *one,
                             bool explained)
{
    const struct diagnosis *diagnosis = one->diagnosis ?: NEW(writer->arena, diagnosis);
    struct time_axis time = {series_end_s(one->series), .shading = diagnosis->timeline};
    /* A connection may linger for a minute after its last data; the timeline leaves that out. */
    LIST_EACH (span, &diagnosis->timeline)
        if (span->start_s + span->duration_s > 0)
            time.end_s = span->start_s + span->duration_s;
    page_begin_fold(writer->out, explained,
                    phrase_of("#%.0f %s", one->index, describe_connection(one).text).text,
                    describe_cause(one->diagnosis), palette_of_cause(diagnosis->cause),
                    format_rate(one->goodput_bps).text);
    if (!explained)
        summarize_diagnosis(writer, "", one->diagnosis);
    page_shares(writer->out, &diagnosis->shares, NULL);
    if (one->sequence)
        write_sequence(writer->out, one->sequence, diagnosis->stalls, time);
    page_flow_charts(writer->out, one->series, &time, NULL);
    page_end_fold(writer->out);
}

void page_analysis(struct writer *writer, const struct analysis *analysis)
{
    summarize_analysis(writer, analysis);
    const size_t count = writer_limit(writer, analysis->connections.count, MAX_CONNECTIONS);
    if (count)
        fputs("<h2>Over time</h2>\n", writer->out);
    for (size_t i = 0; i < count; i++)
        write_connection(writer, &analysis->connections.items[i], i < SUMMARY_CONNECTIONS);
}
