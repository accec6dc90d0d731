/* The guest's memory: the limits that a case sets on it, and how much of it the kernel holds. */
#pragma once

#include "scenario/case.h"

/* Only the machine's first network namespace shows it, so open it there. */
int memory_open_tcp_mem(void);
/* Applies the case's `guest` keys, and undoes those of the case before it. */
bool memory_apply_limits(int tcp_mem, const struct case_spec *spec, struct error *err);

/*
 * Waits until the kernel has freed all that it has put off freeing, and gives the bytes of its
 * objects and pages that are no program's and no file's. It takes many seconds, nearly all idle.
 * False if the kernel has no /proc/slabinfo.
 */
bool memory_held_by_kernel(int64_t *bytes);
