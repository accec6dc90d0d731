/* One flow's part of a run. */
#pragma once

#include "bench/sums.h"

struct flow_result {
    struct sums sums;
    struct evidence evidence;
    json_t *json;
};

/* Ends the flow's classifier. The caller clears `sums` and takes `json`. See drops_of_flow. */
struct flow_result flow_result_create(struct trial *trial, size_t index, const bool *hosts_dropped);
/* Sets what a flow's sentence and a case's each say of their own: goodput, loss, the unfinished. */
void evidence_put_outcome(struct evidence *evidence, const struct sums *sums, double ceiling_bps);
