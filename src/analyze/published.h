/* Values that others measured, with their sources. The data is in data/figures.json. */
#pragma once

#include "model/report.h"
#include "scenario/scenario.h"

struct published_value {
    const char *metric, *label;
    double reported;
    json_t *when; /* the terms of the cases that it bears on; NULL for all */
    bool depends_on_hardware;
};

struct publication {
    const char *id, *source, *conditions;
    json_t *same_when; /* the terms of the cases that match its conditions; NULL for none */
    LIST_OF(struct published_value) values;
};

DEFINE_LIST(publications, struct publication);

struct publications publications_load(struct arena *arena);
/* The names that a scenario may use: theirs, and those of the metrics and the causes. */
struct scenario_vocabulary vocabulary_new(struct arena *arena);

/*
 * Adds to the case's references each value that the scenario cites in `ids` and that bears on it,
 * beside what it measured.
 */
void publications_compare(struct arena *arena, struct publications publications, const json_t *ids,
                          const struct case_spec *spec, struct report_case *measured);
