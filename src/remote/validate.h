/*
 * What a scenario can mean between two real machines. Nothing is changed on either, so what would
 * have to be applied is refused, and what can be a description is taken as one.
 */
#pragma once

#include "bench/request.h"
#include "scenario/scenario.h"

/* Failures are STATUS_USAGE, and name the case and the key. `first_port` may be 0. */
bool validate_scenario(const struct scenario *scenario, uint16_t first_port, struct error *err);

/* Whether this machine, as it is, has the sysctls that the jobs give that node. */
bool validate_machine(const struct request *request, uint32_t node, struct error *err);
