/* A histogram on its way from the far machine. */
#pragma once

#include "base/histogram.h"

#include <jansson.h>

/* A new reference. */
json_t *histogram_to_json(const struct histogram *histogram);
void histogram_merge_json(struct histogram *into, const json_t *from);
