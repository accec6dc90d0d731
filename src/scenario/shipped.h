/* The files of scenarios/, built into the program. */
#pragma once

/* By its name from scenarios/ on, as in "satellite.json". NULL when there is none. */
const char *shipped_text(const char *name);
/* Without ".json", and ending with NULL. */
extern const char *const shipped_scenario_names[];
