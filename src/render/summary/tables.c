/* A report's tables of cases and of flows. Columns follow the kinds of flow that it has. */
#include "render/summary/summary.h"

#include <math.h>

#define MAX_FLOW_ROWS 16
#define MAX_UNGROUPED_FLOWS 6

static const struct {
    enum metric_id id;
    const char *above, *title;
    bool of_flows;
} shown[] = {
    {METRIC_GOODPUT_BPS, "", "goodput", true},
    {METRIC_CEILING_BPS, "of", "ceiling"},
    {METRIC_COMPLETION_S, "", "completion", true},
    {METRIC_TRANSACTION_MEDIAN_S, "transaction", "median", true},
    {METRIC_TRANSACTION_P99_S, "transaction", "p99"},
    {METRIC_COMPLETION_MEDIAN_S, "completion", "median", true},
    {METRIC_COMPLETION_P99_S, "completion", "p99"},
    {METRIC_PROBE_RTT_MEDIAN_S, "probe", "median", true},
    {METRIC_PROBE_RTT_P99_S, "probe", "p99"},
    {METRIC_UDP_DELIVERED_BPS, "UDP", "delivered", true},
    {METRIC_UDP_LOSS, "UDP", "loss", true},
    {METRIC_FAIRNESS, "", "fairness"},
    {METRIC_RTT_MEDIAN_S, "median", "RTT", true},
    {METRIC_RETRANSMITS, "", "retrans", true},
    {METRIC_SENDER_CPU_NS_PER_ACK, "sender", "CPU/ACK"},
    {METRIC_SENDER_CPU_NS_PER_KIB, "sender", "CPU/KiB"},
};

static struct formatted table_value(const struct metrics *metrics, enum metric_id id)
{
    const double value = metrics_get(metrics, id);
    if (id != METRIC_UDP_LOSS || !isfinite(value))
        return describe_metric(metrics, id);
    return value > 0 || metrics->has[METRIC_UDP_DELIVERED_BPS] ? format_percent(value)
                                                               : (struct formatted){""};
}

static struct formatted case_value(const struct report_case *one, enum metric_id id)
{
    const double share = case_share_of_ceiling(one);
    if (!case_metric_matters(one, id) || (id == METRIC_CEILING_BPS && !isfinite(share)))
        return (struct formatted){""};
    return id == METRIC_CEILING_BPS ? format_percent(share) : table_value(&one->metrics, id);
}

void summarize_cases(struct writer *writer, const struct report *report)
{
    struct table table = {writer->arena, {{"case"}, {"cause"}}};
    for (size_t m = 0; m < COUNT_OF(shown); m++)
        table.columns[2 + m] = (struct table_column){shown[m].title, true, shown[m].above};
    for (size_t i = 0; i < writer_limit(writer, report->cases.count, SUMMARY_CASE_ROWS); i++) {
        const struct report_case *one = &report->cases.items[i];
        table_add(&table, TONE_STRONG, one->name);
        table_add(&table, one->valid ? tone_of_cause(cause_of(one->diagnosis)) : TONE_BAD,
                  one->valid ? describe_diagnosis(one->diagnosis).text : "(invalid)");
        for (size_t m = 0; m < COUNT_OF(shown); m++)
            table_add(&table, TONE_PLAIN, case_value(one, shown[m].id).text);
    }
    write_table(writer, &table, report->cases.count, "cases");
}

static void add_group(struct table *table, const char *case_name, const struct flow_group *group)
{
    struct phrase name = phrase_of("%s", case_name);
    if (group->count > 1)
        phrase_add(&name, ": ", "%s (%s)", group->first->group,
                   phrase_of_count((double)group->count, "flow").text);
    else
        phrase_add(&name, ": ", "%s", group->first->name);
    table_add(table, TONE_STRONG, name.text);

    enum cause cause;
    const size_t having = flow_group_cause(group, &cause);
    struct phrase causes = phrase_of("%s", having ? cause_name(cause) : "");
    if (having && having < group->count)
        phrase_add(&causes, " ", "(%zu)", having);
    table_add(table, tone_of_cause(cause), causes.text);
    table_add(table, TONE_PLAIN, group->first->cc ?: "");
    for (size_t m = 0; m < COUNT_OF(shown); m++) {
        if (!shown[m].of_flows)
            continue;
        const struct metrics metric = flow_group_metric(group, shown[m].id);
        table_add(table, TONE_PLAIN, table_value(&metric, shown[m].id).text);
    }
}

void summarize_flows(struct writer *writer, const struct report *report)
{
    struct table table = {writer->arena, {{"flow"}, {"cause"}, {"cc"}}};
    for (size_t m = 0, next = 3; m < COUNT_OF(shown); m++)
        if (shown[m].of_flows)
            table.columns[next++] = (struct table_column){shown[m].title, true, shown[m].above};
    size_t rows = 0;
    bool grouped = false;
    LIST_EACH (one, &report->cases) {
        if (!one->valid || !case_has_several_flows(one))
            continue;
        const bool joins = !writer->options->all && one->flows.count > MAX_UNGROUPED_FLOWS;
        LIST_EACH (flow, &one->flows) {
            struct flow_group group = {one, flow, 1};
            for (; joins && flow_continues_group(&one->flows, flow + 1); flow++)
                group.count++;
            if (rows++ < MAX_FLOW_ROWS || writer->options->all)
                add_group(&table, report->cases.count > 1 ? one->name : "", &group);
            grouped |= group.count > 1;
        }
    }
    write_section(writer, grouped ? "Flows (a group shows total rates and median times)" : "Flows");
    write_table(writer, &table, rows, "rows");
}
