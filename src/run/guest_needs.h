/* What a scenario's cases ask of a guest. */
#pragma once

#include "run/transport.h"

/* The names of the modules that they may use, as the keys of a new object. Some may not exist. */
json_t *guest_needs_modules(const struct scenario *scenario);

/* The program that flows of that type run, if the scenario has any; or NULL. */
const char *guest_needs_program(const struct scenario *scenario, enum flow_type type);

/* Enough for every buffer and queue to fill without TCP feeling any pressure. */
uint64_t guest_needs_memory_bytes(const struct transport_request *request);

/*
 * The module_params that all its jobs share, as words for the kernel's command line, so that they
 * are in force when their modules start. The caller frees.
 */
char *guest_needs_boot_parameters(const struct transport_request *request);
