/* Colours of middling lightness, which show on a light page and on a dark one. */
#pragma once

#include "model/comparison.h"

#define COLOR_BLUE "#2f7de9"
#define COLOR_ORANGE "#ea7f1c"
#define COLOR_GREEN "#1fa06a"
#define COLOR_PURPLE "#a263e0"
#define COLOR_TEAL "#14a8b5"
#define COLOR_RED "#e5484d"
#define COLOR_AMBER "#d9a514"
#define COLOR_GREY "#8690a0"

/* For the index-th of several things alike. */
const char *palette_color(size_t index);
const char *palette_of_cause(enum cause cause);
const char *palette_of_verdict(enum verdict verdict);
