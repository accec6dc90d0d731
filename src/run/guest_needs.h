/* What a scenario's cases ask of a guest. */
#pragma once

#include "bench/request.h"
#include "scenario/scenario.h"

/* The modules that they may use, parted by spaces. Some may not exist. The caller frees. */
char *guest_needs_modules(const struct scenario *scenario);

/* A bit for each type among its flows that runs a program of this machine. */
unsigned guest_needs_programs(const struct scenario *scenario);

/* Enough for every buffer and queue to fill without TCP feeling any pressure. */
uint64_t guest_needs_memory_bytes(const struct request *request);

/*
 * The module_params that all its jobs share, as words for the kernel's command line, so that they
 * are in force when their modules start. The caller frees.
 */
char *guest_needs_boot_parameters(const struct request *request);
