/* What matters in one case of a report, its flows and their diagnoses. */
#pragma once

#include "model/report.h"

/* False for what is true but tells nothing: one flow's fairness, or small requests' goodput. */
bool case_metric_matters(const struct report_case *one, enum metric_id id);
/* Goodput, or for requests and responses their median time. */
enum metric_id case_leading_metric(const struct report_case *one);
double case_share_of_ceiling(const struct report_case *one);
/* Of one flow and a probe, the case's own metrics say it all. */
bool case_has_several_flows(const struct report_case *one);
/* The run that its diagnosis comes from. A case without runs gives an empty one. */
const struct run *case_typical_run(const struct report_case *one);
/* The least, since a flow is held by whichever limit comes first; or NULL. */
const struct goodput_model *case_tightest_model(const struct report_case *one);

/* Neighbouring flows of a case. */
struct flow_group {
    const struct report_case *of;
    const struct run_flow *first;
    size_t count;
};

/* Whether it belongs to the group of the flow before it. */
bool flow_continues_group(const struct run_flows *flows, const struct run_flow *flow);
/* That metric alone, if the flows have it: the total of a rate or a count, or else the median. */
struct metrics flow_group_metric(const struct flow_group *group, enum metric_id id);
/* The commonest cause. Returns how many flows have it. */
size_t flow_group_cause(const struct flow_group *group, enum cause *cause);

struct ranked_flows {
    const struct run_flow **items;
    size_t count, capacity;
};

/* The run's TCP flows. If there are more than `few`, the fastest comes first. */
struct ranked_flows run_ranked_flows(struct arena *arena, const struct run *run, size_t few);

struct cause_ranking {
    enum cause order[CAUSE_COUNT];
    double share[CAUSE_COUNT]; /* by place in the order */
};

/* By the larger of their shares in the two. Either may be NULL. */
struct cause_ranking rank_causes(const struct shares *shares, const struct shares *more);
