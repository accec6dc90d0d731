/* What each kind of document has to say, in the order that a reader wants it. */
#pragma once

#include "base/format.h"
#include "base/json.h"
#include "model/cause.h"
#include "render/writer.h"

#define SUMMARY_CONNECTIONS 3
#define SUMMARY_CASE_ROWS 60
/* Of more cases than this, those with one cause share an explanation. */
#define SUMMARY_DIAGNOSES 6

/* The whole summary, by the document's kind. */
void summarize_document(struct writer *writer, const json_t *document);

/* The setting, the table of cases, and what made any invalid. */
void summarize_report_results(struct writer *writer, const json_t *report);
/* Its other sections. */
void summarize_cases(struct writer *writer, const json_t *report);
void summarize_causes(struct writer *writer, const json_t *report);
void summarize_flows(struct writer *writer, const json_t *report);
void summarize_figures(struct writer *writer, const json_t *report);
void summarize_scaling(struct writer *writer, const json_t *report);
void summarize_checks(struct writer *writer, const json_t *report);
void summarize_notes(struct writer *writer, const json_t *report);

/* The grounds of the verdict, with a row for each of several cases. */
void summarize_comparison_verdict(struct writer *writer, const json_t *comparison);
/* The same for the comparison that a report may carry, which it returns. */
const json_t *summarize_baseline(struct writer *writer, const json_t *report);
/* The gravest cases in full, and the notes. */
void summarize_comparison_cases(struct writer *writer, const json_t *comparison);
/* What was compared, and whatever makes that doubtful. */
void summarize_sides(struct writer *writer, const json_t *comparison);
/* The threshold, the smallest detectable change and what could not be compared. */
void summarize_sensitivity(struct writer *writer, const json_t *comparison);
void summarize_comparison_notes(struct writer *writer, const json_t *comparison);

/* Each of these takes one case of a comparison. */
void summarize_changes(struct writer *writer, const json_t *one);
/* What was taken out of its changes, if anything. */
void summarize_drift(struct writer *writer, const json_t *one);
void summarize_cause_change(struct writer *writer, const json_t *one);
void summarize_functions(struct writer *writer, const json_t *one);
void summarize_counters(struct writer *writer, const json_t *one);

/* Explains the first SUMMARY_CONNECTIONS at least. */
void summarize_analysis(struct writer *writer, const json_t *analysis);

/* An item for a cause or a growth. `subject` may be "". */
void summarize_finding(struct writer *writer, const char *subject, const char *word,
                       const char *explanation);
/* An item for the cause and its explanation, with the advice and the shares below it. */
void summarize_diagnosis(struct writer *writer, const char *label, const json_t *diagnosis);
/* What the method of counting CPU time is, and what it cannot see. */
void summarize_method(struct writer *writer, const json_t *document);

/* "Linux 6.1.0, relay engine, real clock" */
struct phrase describe_environment(const json_t *environment);
/* A known figure's label, and whether it was taken under other conditions. */
struct phrase describe_figure(const json_t *figure);
/* What was asked and what was measured. */
struct phrase describe_check(const json_t *check);
/* "10.0.0.1:80 > [2001:db8::1]:5001" */
struct phrase describe_connection(const json_t *connection);
/* The metric of that name, formatted; "" if `metrics` lacks it and "-" if it is null. */
struct formatted describe_metric(const json_t *metrics, const char *name);

/* "+1.16%", and without the sign. */
struct formatted describe_change(double change);
struct formatted describe_size(double change);
/* Of a compared metric: "+1.10% to +1.20%", and the whole finding. */
struct phrase describe_interval(const json_t *metric);
struct phrase describe_finding(const char *name, const json_t *metric);
/* Of a compared case: "4 runs a side, paired by seed". */
struct phrase describe_runs(const json_t *one);

/* Whether a compared metric or function is worth a reader's time. */
bool is_notable_metric(const char *name, const json_t *metric);
bool is_notable_function(const json_t *function);
/* Whether it would decide, if only it had been measured. */
bool is_unmeasured_metric(const char *name, const json_t *metric);
/* A new list of a comparison's cases, regressions first. */
json_t *cases_by_severity(const json_t *comparison);

/* The name of the scenario or the capture. */
const char *document_subject(const json_t *document);
/* Of a report with a baseline, the comparison's, unless the report has worse news of its own. */
const char *headline_verdict(const json_t *document);
/* What holds `environment` and `created`: a report itself, or a comparison's later side. */
const json_t *measured_part(const json_t *document);
/* Its label, or `name` itself if this release does not know it. */
const char *label_of_metric(const char *name);
bool has_verdict(const json_t *object, const char *verdict);
/* Orders the causes by the larger of their shares in the two objects; `more` may be NULL. */
void rank_causes(const json_t *shares, const json_t *more, enum cause order[CAUSE_COUNT]);
const char *cause_of(const json_t *diagnosed);
/* Whether all the flows of a case are requests and responses. */
bool is_about_transactions(const json_t *one);
/* False only when it says so. */
bool is_valid(const json_t *case_or_run);
