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
/* Afterwards, puts the timings in the recording. */
void conditions_record(const struct trial *trial);
