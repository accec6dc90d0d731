/* The options that a user adds to a kernel's configuration, as lines in the form of a .config. */
#pragma once

#include "base/error.h"

/* `text` in that form, without comments. Errors name the line. The caller frees. */
char *fragment_parse(const char *text, struct error *err);

/* Those of its options that `config` has otherwise, parted by commas; or NULL. The caller frees. */
char *fragment_unmet(const char *fragment, const char *config);
