/* A report's tables of cases and of flows. Columns follow the kinds of flow that it has. */
#include "render/summary/summary.h"

#include "base/stats.h"
#include "model/cause.h"
#include "model/metric.h"

#include <math.h>
#include <string.h>

#define MAX_FLOW_ROWS 16
#define MAX_UNGROUPED_FLOWS 6

static const struct shown_metric {
    const char *name, *above, *title;
    bool of_flows;
    bool adds_up; /* over a group of flows; otherwise the group shows its median */
} shown[] = {
    {"goodput_bps", "", "goodput", true, true},
    {"ceiling_bps", "of", "ceiling"},
    {"completion_s", "", "completion", true},
    {"transaction_median_s", "transaction", "median", true},
    {"transaction_p99_s", "transaction", "p99"},
    {"completion_median_s", "completion", "median", true},
    {"completion_p99_s", "completion", "p99"},
    {"probe_rtt_median_s", "probe", "median", true},
    {"probe_rtt_p99_s", "probe", "p99"},
    {"udp_delivered_bps", "UDP", "delivered", true, true},
    {"udp_loss", "UDP", "loss", true},
    {"fairness", "", "fairness"},
    {"rtt_median_s", "median", "RTT", true},
    {"retransmits", "", "retrans", true, true},
    {"sender_cpu_ns_per_ack", "sender", "CPU/ACK"},
    {"sender_cpu_ns_per_kib", "sender", "CPU/KiB"},
};

static size_t count_flows(const json_t *one, const char *type)
{
    size_t count = 0;
    size_t i;
    const json_t *flow;
    json_array_foreach (json_object_get(one, "flows"), i, flow)
        count += strcmp(json_get_text(flow, "type"), type) == 0;
    return count;
}

static struct formatted table_figure(const json_t *metrics, const char *name)
{
    const double value = json_get_figure(metrics, name);
    if (strcmp(name, "ceiling_bps") == 0) {
        const double share = json_get_figure(metrics, "goodput_bps") / value;
        return isfinite(share) ? format_percent(share) : (struct formatted){""};
    }
    if (strcmp(name, "udp_loss") == 0 && isfinite(value))
        return value > 0 || json_object_get(metrics, "udp_delivered_bps") ? format_percent(value)
                                                                          : (struct formatted){""};
    return describe_metric(metrics, name);
}

/* Leaves out what is true but tells nothing: one flow's fairness, or small requests' goodput. */
static struct formatted case_figure(const json_t *one, const char *name)
{
    const bool idle =
        strcmp(name, "fairness") == 0
            ? count_flows(one, "bulk") + count_flows(one, "iperf3") < 2
            : is_about_transactions(one) && (strstr(name, "_bps") || strstr(name, "_per_kib"));
    return idle ? (struct formatted){""} : table_figure(json_object_get(one, "metrics"), name);
}

bool is_about_transactions(const json_t *one)
{
    return json_object_get(json_object_get(one, "metrics"), "transactions") &&
           count_flows(one, "rr") == json_array_size(json_object_get(one, "flows"));
}

void summarize_cases(struct writer *writer, const json_t *report)
{
    const json_t *cases = json_object_get(report, "cases");
    const size_t count = writer_limit(writer, json_array_size(cases), SUMMARY_CASE_ROWS);
    struct table table = {0};
    table_column(&table, "", "case", false);
    table_column(&table, "", "cause", false);
    for (size_t m = 0; m < COUNT_OF(shown); m++)
        table_column(&table, shown[m].above, shown[m].title, true);
    for (size_t i = 0; i < count; i++) {
        const json_t *one = json_array_get(cases, i);
        const char *cause = is_valid(one) ? cause_of(one) : "(invalid)";
        table_cell(&table, TONE_STRONG, "%s", json_get_text(one, "name"));
        table_cell(&table, is_valid(one) ? tone_of_cause(cause) : TONE_BAD, "%s", cause);
        for (size_t m = 0; m < COUNT_OF(shown); m++)
            table_cell(&table, TONE_PLAIN, "%s", case_figure(one, shown[m].name).text);
    }
    write_table(writer, &table);
    write_rest(writer, count, json_array_size(cases), "cases");
}

/* Neighbouring flows of one case, which share a row. */
struct group {
    const json_t *flows, *case_metrics;
    size_t first, count;
};

static const json_t *member(struct group group, size_t index)
{
    return json_array_get(group.flows, group.first + index);
}

static struct group group_at(const json_t *one, size_t first, bool alone)
{
    struct group group = {json_object_get(one, "flows"), json_object_get(one, "metrics"), first, 1};
    const json_t *name = json_object_get(member(group, 0), "group");
    while (!alone && json_equal(name, json_object_get(member(group, group.count), "group")))
        group.count++;
    return group;
}

/* A flow's own goodput is over the time that it ran. To add up, it must be over the case's. */
static double member_figure(struct group group, size_t index, const char *name)
{
    const json_t *metrics = json_object_get(member(group, index), "metrics");
    if (group.count == 1 || strcmp(name, "goodput_bps") != 0)
        return json_get_figure(metrics, name);
    return json_get_figure(group.case_metrics, name) * json_get_figure(metrics, "delivered_bytes") /
           json_get_figure(group.case_metrics, "delivered_bytes");
}

static struct formatted group_figure(struct group group, const struct shown_metric *metric)
{
    AUTO_FREE double *values = xcalloc(group.count, sizeof *values);
    size_t count = 0;
    for (size_t i = 0; i < group.count; i++) {
        values[count] = member_figure(group, i, metric->name);
        count += isfinite(values[count]) != 0;
    }
    json_auto_t *metrics = json_object();
    if (count || json_object_get(json_object_get(member(group, 0), "metrics"), metric->name))
        json_put_figure(metrics, metric->name,
                        metric->adds_up ? stats_mean(values, count) * (double)count
                                        : stats_median(values, count));
    return table_figure(metrics, metric->name);
}

static void add_leading_cause(struct table *table, struct group group)
{
    size_t counts[CAUSE_COUNT] = {0};
    enum cause leader = CAUSE_UNKNOWN;
    for (size_t i = 0; i < group.count; i++) {
        const char *name = cause_of(member(group, i));
        if (*name && ++counts[cause_find(name)] > counts[leader])
            leader = cause_find(name);
    }
    const char *name = counts[leader] ? cause_name(leader) : "";
    if (counts[leader] && counts[leader] < group.count)
        table_cell(table, tone_of_cause(name), "%s (%zu)", name, counts[leader]);
    else
        table_cell(table, tone_of_cause(name), "%s", name);
}

static void add_group(struct table *table, const char *case_name, struct group group)
{
    const json_t *flow = member(group, 0);
    const char *group_name = json_get_text(flow, "group");
    struct phrase name = {""};
    phrase_add(&name, "", "%s", case_name);
    phrase_add(&name, ": ", "%s",
               group.count > 1 && *group_name ? group_name : json_get_text(flow, "name"));
    if (group.count > 1)
        phrase_add(&name, " ", "(%s flows)", format_count((double)group.count).text);
    table_cell(table, TONE_STRONG, "%s", name.text);
    add_leading_cause(table, group);
    table_cell(table, TONE_PLAIN, "%s", json_get_text(flow, "cc"));
    for (size_t m = 0; m < COUNT_OF(shown); m++)
        if (shown[m].of_flows)
            table_cell(table, TONE_PLAIN, "%s", group_figure(group, &shown[m]).text);
}

void summarize_flows(struct writer *writer, const json_t *report)
{
    const json_t *cases = json_object_get(report, "cases");
    struct table table = {0};
    table_column(&table, "", "flow", false);
    table_column(&table, "", "cause", false);
    table_column(&table, "", "cc", false);
    for (size_t m = 0; m < COUNT_OF(shown); m++)
        if (shown[m].of_flows)
            table_column(&table, shown[m].above, shown[m].title, true);

    size_t groups = 0;
    bool grouped = false;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *one = json_array_get(cases, i);
        const json_t *flows = json_object_get(one, "flows");
        const size_t count = json_array_size(flows);
        const bool alone = writer->options->all || count <= MAX_UNGROUPED_FLOWS;
        /* Of one flow and a probe, the case's own row says it all. */
        const bool several = count > 1 + (count_flows(one, "probe") == 1);
        for (size_t first = 0; several && first < count && is_valid(one);) {
            const struct group group = group_at(one, first, alone);
            if (groups++ < MAX_FLOW_ROWS || writer->options->all)
                add_group(&table, json_array_size(cases) > 1 ? json_get_text(one, "name") : "",
                          group);
            grouped |= group.count > 1;
            first += group.count;
        }
    }
    const size_t rows = table_rows(&table);
    write_section(writer, grouped ? "Flows (a group shows total rates and median times)" : "Flows");
    write_table(writer, &table);
    write_rest(writer, rows, groups, "rows");
}
