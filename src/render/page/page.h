/* The parts of an HTML page, which add charts to the summary of each kind of document. */
#pragma once

#include "render/chart/chart.h"
#include "render/summary/summary.h"

#define PAGE_CASES 40
#define PAGE_OPEN_CASES 3

void page_report(struct writer *writer, const json_t *report);
void page_comparison(struct writer *writer, const json_t *comparison);
void page_analysis(struct writer *writer, const json_t *analysis);

void page_compared_cases(struct writer *writer, const json_t *comparison);

/* The charts that set a report's cases side by side. */
void page_overview(FILE *out, const json_t *report);
void page_scaling(FILE *out, const json_t *report);

/* A part that folds away. Its time charts zoom together. `tag` is a cause or a verdict. */
void page_begin_fold(FILE *out, bool open, const char *name, const char *tag, const char *color,
                     const char *remark);
void page_end_fold(FILE *out);

/* The run that a case's diagnosis comes from. */
const json_t *page_typical_run(const json_t *one);

/* What the time charts of one run or connection share. */
struct timing {
    double end_s;
    double warmup_s;
    const json_t *shading;
};

struct chart page_time_chart(const char *title, enum axis_kind kind, const struct timing *timing);
/* Adds the points of two arrays of `series`. */
void page_plot(struct curve *curve, const json_t *series, const char *x_key, const char *y_key);
/* Adds the goodput, as the mean over page_smoothing_s. */
void page_plot_goodput(struct curve *curve, const json_t *series, double smoothing_s);
/* Long enough to even out the bursts of each round trip. */
double page_smoothing_s(const json_t *series);
/* The last time of a series, or NaN. */
double page_end_s(const json_t *series);

/* Adds the models and the known figures of a case, which may be NULL, for that metric. */
void page_plot_references(struct chart *chart, const json_t *one, const char *metric);
/* Goodput, windows and RTT of a flow or a connection. `one` is the case, if this is all of it. */
void page_flow_charts(FILE *out, const json_t *series, const struct timing *timing,
                      const json_t *one);
