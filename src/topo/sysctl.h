/* Settings of the calling thread's network namespace. */
#pragma once

#include "base/error.h"

/* A scenario's own setting, by its dotted name. */
bool sysctl_set(const char *name, const char *value, struct error *err);

/*
 * Undoes what a new namespace inherits from the machine, and keeps devices that are added later
 * from sending anything of their own accord.
 */
bool sysctl_prepare(bool forwards, bool ipv6, struct error *err);

/* Its value, without the end of the line, and the file that holds it. The caller frees. */
char *sysctl_get(const char *name, struct error *err);
char *sysctl_path(const char *name);
