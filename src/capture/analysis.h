/* The document that every reader fills in; see docs/reports.md. */
#pragma once

#include <jansson.h>

/* An analysis with nothing in it but `source`'s name and kind. A new reference. */
json_t *analysis_create(const char *name, const char *kind);

/* Puts `value` in a connection; or null, if there is a reason `why_not`, which goes in `absent`. */
void analysis_put(json_t *connection, const char *key, double value, const char *why_not);
