/* A run's CPU figures: which hosts count as senders and receivers, and what they spent. */
#pragma once

#include "bench/sums.h"

/* Over the measured time. */
struct host_cpu cost_of_host(const struct trial *trial, uint32_t node);

/* Sets the CPU metrics, and the run's link_cpu_ns, write_ahead_cpu_ns and conditions. */
void cost_put_metrics(const struct trial *trial, const struct sums *all,
                      const struct metric_set *set, json_t *run);
