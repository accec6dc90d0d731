/* A scenario as the user wrote it, checked whole and expanded into cases. */
#pragma once

#include "scenario/case.h"

struct scenario_case {
    const char *name;       /* "late rate=10Mbit"; the scenario's name without variants or sweep */
    const char *variant;    /* NULL when the scenario has none */
    json_t *settings;       /* the sweep's values, as written */
    json_t *document;       /* for case_spec_parse */
    struct case_spec *spec; /* the same, parsed */
};

/* One entry of `expect`, with its selectors already matched against the cases. */
struct expectation {
    const char *description; /* may be NULL */
    bool *matches;           /* for each case */
    const char *flow;        /* a flow's name or group; NULL for the whole case */
    const char *metric;      /* exactly one of metric, cause and scaling is set */
    const char *cause;
    const char *scaling;
    double min, max;     /* in the metric's unit, or ratios with relative_to; NaN when not given */
    size_t *relative_to; /* for each matching case, the case it is set against; or NULL */
    bool optional;
};

struct scenario {
    const char *origin; /* the file's path or the shipped name, for messages */
    const char *name, *description;
    json_t *effective; /* with --set applied and defaults filled in; itself a valid scenario */
    uint32_t repeat;
    uint64_t seed;
    uint32_t cases_per_boot;
    struct scenario_case *cases;
    size_t case_count;
    struct expectation *expectations;
    size_t expectation_count;
    const json_t *references; /* `figures`: an array of the ids of published references, or NULL */
    LIST_OF(const char *) notes; /* of keys that are allowed but have no effect here */
};

/* Names that other layers own, so that a mistake in one is found with all the rest. */
struct scenario_vocabulary {
    const char *const *metrics; /* each list ends with NULL; a metric's suffix gives its unit */
    const char *const *causes;
    const char *const *references;
};

struct scenario_source {
    const char *name;        /* a file, "-", a shipped scenario's name, or NULL for {"path": {}} */
    const char *const *sets; /* "KEY=VALUE" */
    size_t set_count;
    struct scenario_vocabulary vocabulary;
};

/* As a folder, for cases that will not be run: no file is read, and every trace is a stand-in. */
#define TRACE_FOLDER_NONE ""

/* Every failure is STATUS_USAGE, and names the file, the key and the cause. */
struct scenario *scenario_load(struct arena *arena, const struct scenario_source *source,
                               struct error *err);
/* The same for decoded text in hand. Trace files are looked for in `folder`. */
struct scenario *scenario_parse(struct arena *arena, const char *text, const char *folder,
                                const struct scenario_source *source, struct error *err);
/* In `effective` too. */
void scenario_set_repeat(struct scenario *scenario, uint32_t repeat);

/* The scenarios of one command, and of one report. */
struct scenario_list {
    struct scenario **items;
    size_t count, capacity;
};

/*
 * Passes on the scenario's failure if it is NULL. Refuses a name that is taken, and
 * more cases than a report may have. Once there are several, a case is named "SCENARIO: CASE".
 */
bool scenario_list_add(struct arena *arena, struct scenario_list *list, struct scenario *scenario,
                       struct error *err);
/* Of all the scenarios together. */
size_t scenario_list_case_count(const struct scenario_list *list);
