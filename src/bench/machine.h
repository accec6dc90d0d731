/* The kernel and the processor that the agent finds itself on. */
#pragma once

#include "model/report.h"

#include <sys/types.h>

/* Sets kernel, kernel_build_id, cpu_model and cpus. */
void machine_describe(struct arena *arena, struct environment *environment);

/* The TCP counters of the calling thread's namespace, as text, which the caller frees. */
char *machine_read_counters(struct error *err);
/* Whether that namespace reports duplicates, without which its peers cannot count them. */
bool machine_sends_dsack(void);

/* These two are 0 where the kernel does not keep them. */

/* The time that all CPUs together have not been idle, to the tick. */
int64_t machine_busy_ns(void);
/* The time that one of our threads has waited for a CPU. */
int64_t machine_thread_run_delay_ns(pid_t tid);
