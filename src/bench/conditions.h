/* What state the machine was in during a run, so that runs made at other times can be compared. */
#pragma once

#include "bench/trial.h"

/*
 * On the real clock, where CPU time is measured, gives each host a reference workload. The relay
 * times it where there is one, since a host's stack runs in its calls; elsewhere the worker does.
 * Call it before the network is built.
 */
void conditions_prepare(struct trial *trial);
/* Before a host's worker starts. */
void conditions_follow_worker(const struct trial *trial, uint32_t node);
/* At both ends of the measured time. */
void conditions_mark(struct trial *trial, bool measuring);
/* At each sample between them: whether workers run on the CPUs where their packets arrive. */
void conditions_sample(struct trial *trial);

/* What the timing cost a host's worker, and the relay. Neither is part of any figure. */
int64_t conditions_worker_ns(const struct trial *trial, uint32_t node);
int64_t conditions_relay_ns(const struct trial *trial);

/* Sets the run's "conditions", where there are any. */
void conditions_put(const struct trial *trial, json_t *run);
