/* Congestion controls, as the calling thread's network namespace has them. */
#pragma once

#include "base/error.h"

/* The kernel has it. For root it loads the module, as it would for any program that asked. */
bool congestion_check(const char *name, struct error *err);

/*
 * Makes it the namespace's default, if the kernel allows that: it takes only those in the machine's
 * tcp_allowed_congestion_control. Its refusal is no failure, and leaves *taken false.
 */
bool congestion_set_default(const char *name, bool *taken, struct error *err);
