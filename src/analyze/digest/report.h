/* What matters in a report, for every renderer alike. Lists are made in the caller's arena. */
#pragma once

#include "model/report.h"

/* Whether its baseline's verdict is the news: the report has nothing worse of its own. */
bool report_defers_to_comparison(const struct report *report);
size_t report_count_checks(const struct report *report, enum check_status status);
/* From the members of a case or a scaling, either of which may be NULL. "" if both are. */
const char *variant_label(struct arena *arena, const char *scenario, const char *variant);

/* Valid cases with one cause, and the one in their middle. */
struct cause_group {
    LIST_OF(const struct report_case *) cases;
    const struct report_case *example;
};

struct cause_groups {
    struct cause_group *items;
    size_t count, capacity;
};

/* The finest grouping that gives `most` or fewer: by case, by variant, or else by cause alone. */
struct cause_groups report_cause_groups(struct arena *arena, const struct report *report,
                                        size_t most);

/* A problem or a note, once for all the cases that have it. */
struct shared_remark {
    const char *text;
    struct texts case_names;
};

struct shared_remarks {
    struct shared_remark *items;
    size_t count, capacity;
};

struct shared_remarks report_problems(struct arena *arena, const struct report *report);
/* These end with why metrics are null. */
struct shared_remarks report_notes(struct arena *arena, const struct report *report);

/* A published reference as one case cites it. */
struct citation {
    const struct published_reference *reference;
    const char *case_name;
};

struct citations {
    struct citation *items;
    size_t count, capacity;
};

/* One value of one source, with the cases that were measured under its conditions, and the rest. */
struct cited_value {
    const struct published_reference *reference;
    struct citations like, unlike;
};

struct cited_source {
    LIST_OF(struct cited_value) values;
};

struct cited_sources {
    struct cited_source *items;
    size_t count, capacity;
};

struct cited_sources report_cited_sources(struct arena *arena, const struct report *report);

/* What was measured, and that over what was reported. NaN if nothing was. */
struct citation_range {
    size_t measured;
    double low, high, low_ratio, high_ratio;
};

struct citation_range citation_range(const struct citation *first, size_t count);
