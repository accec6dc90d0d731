/* The kernel settings that a scenario may name: sysctls, and a guest's module parameters. */
#pragma once

#include "base/error.h"

#include <jansson.h>

#define SYSCTL_CONGESTION_CONTROL "net.ipv4.tcp_congestion_control"
#define SYSCTL_FASTOPEN "net.ipv4.tcp_fastopen"
#define SYSCTL_ECN "net.ipv4.tcp_ecn"

/* The allow-list, ending with NULL. */
extern const char *const sysctl_names[];
/* The name as the list spells it; NULL, with the reason, for any other. */
const char *sysctl_choose(const char *name, struct error *err);
/* The text to write to a sysctl of the list. The caller frees. */
char *sysctl_text(const char *name, const json_t *value, struct error *err);

/* "module.parameter", with nothing in it that could leave /sys/module. */
bool parameter_check_name(const char *name, struct error *err);
/* The caller frees. */
char *parameter_text(const json_t *value, struct error *err);
