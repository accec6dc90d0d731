#include "base/embed.h"
#include "scenario/internal.h"

#include <string.h>

/* mk/scenarios.mk writes shipped.inc: a SHIPPED line for each file, and SHIPPED_SCENARIOS. */
#define SHIPPED(symbol, name) EMBED_FILE(symbol, "scenarios/" name);
#include "shipped.inc"
#undef SHIPPED

const char *const shipped_scenario_names[] = {SHIPPED_SCENARIOS NULL};

const char *shipped_text(const char *name)
{
    static const char *const files[][2] = {
#define SHIPPED(symbol, name) {name, symbol},
#include "shipped.inc" /* NOLINT(readability-duplicate-include) */
        {NULL},
    };
    size_t i = 0;
    while (files[i][0] && strcmp(files[i][0], name) != 0)
        i++;
    return files[i][1];
}
