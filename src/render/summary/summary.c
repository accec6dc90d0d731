#include "render/summary/summary.h"

#include "model/cause.h"
#include "model/load.h"
#include "model/metric.h"

#include <math.h>
#include <string.h>

#define LEAST_SHARE 0.02

void summarize_document(struct writer *writer, const json_t *document)
{
    write_title(writer, document_subject(document), headline_verdict(document));
    switch (document_kind(document)) {
    case DOCUMENT_REPORT:
        summarize_report_results(writer, document);
        summarize_causes(writer, document);
        summarize_flows(writer, document);
        summarize_figures(writer, document);
        summarize_scaling(writer, document);
        summarize_checks(writer, document);
        summarize_notes(writer, document);
        if (summarize_baseline(writer, document))
            summarize_comparison_cases(writer, json_object_get(document, "comparison"));
        break;
    case DOCUMENT_COMPARISON:
        summarize_comparison_verdict(writer, document);
        summarize_comparison_cases(writer, document);
        summarize_method(writer, document);
        break;
    case DOCUMENT_ANALYSIS:
        summarize_analysis(writer, document);
        break;
    case DOCUMENT_UNKNOWN:
        break;
    }
}

void rank_causes(const json_t *shares, const json_t *more, enum cause order[CAUSE_COUNT])
{
    double sizes[CAUSE_COUNT];
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        const char *name = cause_name(cause);
        sizes[cause] = fmax(0, fmax(json_get_figure(shares, name), json_get_figure(more, name)));
        size_t place = cause;
        for (; place > 0 && sizes[order[place - 1]] < sizes[cause]; place--)
            order[place] = order[place - 1];
        order[place] = cause;
    }
}

/* Nothing when one cause has it all, since the explanation says so. */
static struct phrase describe_shares(const json_t *shares)
{
    enum cause order[CAUSE_COUNT];
    rank_causes(shares, NULL, order);
    struct phrase phrase = {""};
    size_t count = 0;
    for (; count < CAUSE_COUNT; count++) {
        const double share = json_get_figure(shares, cause_name(order[count]));
        if (!(share >= LEAST_SHARE))
            break;
        phrase_add(&phrase, ", ", "%s %s", cause_name(order[count]), format_percent(share).text);
    }
    return count > 1 ? phrase : (struct phrase){""};
}

void summarize_finding(struct writer *writer, const char *subject, const char *word,
                       const char *explanation)
{
    if (*subject)
        write_item(writer, TONE_STRONG, subject, "%s. %s", word, explanation);
    else
        write_item(writer, TONE_STRONG, word, "%s", explanation);
}

void summarize_diagnosis(struct writer *writer, const char *label, const json_t *diagnosis)
{
    const char *cause = json_get_text(diagnosis, "cause");
    if (!*cause)
        return;
    summarize_finding(writer, label, cause, json_get_text(diagnosis, "explanation"));
    write_detail(writer, "Advice", "%s", json_get_text(diagnosis, "advice"));
    write_detail(writer, "Time", "%s", describe_shares(json_object_get(diagnosis, "shares")).text);
}

void summarize_method(struct writer *writer, const json_t *document)
{
    const json_t *environment = json_object_get(measured_part(document), "environment");
    write_item(writer, TONE_PLAIN, "CPU method", "%s", json_get_text(environment, "cpu_method"));
    write_item(writer, TONE_PLAIN, "It excludes", "%s",
               phrase_of_list(json_object_get(environment, "cpu_excludes"), "; ").text);
}

struct phrase describe_environment(const json_t *environment)
{
    static const struct {
        const char *key, *before, *after;
    } parts[] = {{"kernel", "Linux ", ""},
                 {"remote_host", "over the real network to ", ""},
                 {"remote_kernel", "which runs Linux ", ""},
                 {"engine", "", " engine"},
                 {"clock", "", " clock"}};
    struct phrase phrase = {""};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *value = json_get_text(environment, parts[i].key);
        if (*value && strcmp(value, "none") != 0)
            phrase_add(&phrase, ", ", "%s%s%s", parts[i].before, value, parts[i].after);
    }
    const double speed_hz = json_get_figure(environment, "cpu_speed_hz");
    if (speed_hz > 0 && strcmp(json_get_text(environment, "clock"), "counted") == 0)
        phrase_add(&phrase, " ", "at %g %s", speed_hz / (speed_hz < 1e9 ? 1e6 : 1e9),
                   speed_hz < 1e9 ? "MHz" : "GHz");
    if (*json_get_text(environment, "qemu")) {
        phrase_add(&phrase, ", ", "QEMU %s", json_get_text(environment, "qemu"));
        if (*json_get_text(environment, "accelerator"))
            phrase_add(&phrase, " ", "(%s)", json_get_text(environment, "accelerator"));
    }
    return phrase;
}

struct phrase describe_figure(const json_t *figure)
{
    const char *label = json_get_text(figure, "label");
    struct phrase phrase = {""};
    phrase_add(&phrase, "", "%s", *label ? label : json_get_text(figure, "id"));
    if (!json_get_flag(figure, "same_conditions"))
        phrase_add(&phrase, " ", "(other conditions)");
    return phrase;
}

struct phrase describe_check(const json_t *check)
{
    struct phrase phrase = {""};
    const char *metric = json_get_text(check, "metric");
    const char *description = json_get_text(check, "description");
    const double measured = json_get_figure(check, "measured");
    const double ratio = json_get_figure(check, "ratio");
    const bool held = strcmp(json_get_text(check, "status"), "pass") == 0;
    phrase_add(&phrase, "", "%s%s", held ? "" : "expected that ",
               *description ? description : metric);
    if (isfinite(measured))
        phrase_add(&phrase, "; ", "measured %s", metric_format(metric_find(metric), measured).text);
    else if (!held && *json_get_text(check, "measured"))
        phrase_add(&phrase, "; ", "found %s", json_get_text(check, "measured"));
    if (isfinite(ratio))
        phrase_add(&phrase, ", ", "a ratio of %.4g", ratio);
    phrase_add(&phrase, "; ", "%s", json_get_text(check, "reason"));
    return phrase;
}

struct phrase describe_connection(const json_t *connection)
{
    static const char *const ends[] = {"sender", "receiver"};
    struct phrase phrase = {""};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        const json_t *end = json_object_get(connection, ends[i]);
        const char *address = json_get_text(end, "address");
        const double port = json_get_figure(end, "port");
        phrase_add(&phrase, " > ", strchr(address, ':') ? "[%s]" : "%s", *address ? address : "?");
        if (isfinite(port))
            phrase_add(&phrase, ":", "%.0f", port);
        else
            phrase_add(&phrase, ":", "%s", json_get_text(end, "port"));
    }
    return phrase;
}

struct formatted describe_metric(const json_t *metrics, const char *name)
{
    if (!json_object_get(metrics, name))
        return (struct formatted){""};
    return metric_format(metric_find(name), json_get_figure(metrics, name));
}

const char *document_subject(const json_t *document)
{
    const char *const names[] = {json_get_text(json_object_get(document, "scenario"), "name"),
                                 json_get_text(json_object_get(document, "after"), "scenario"),
                                 json_get_text(json_object_get(document, "source"), "name")};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (*names[i])
            return names[i];
    return "unnamed";
}

const char *headline_verdict(const json_t *document)
{
    const json_t *comparison = json_object_get(document, "comparison");
    bool outranks = has_verdict(document, "invalid") && has_verdict(comparison, "inconclusive");
    size_t i;
    const json_t *measured;
    json_array_foreach (json_object_get(document, "cases"), i, measured)
        outranks &= json_get_flag(measured, "valid");
    outranks |= has_verdict(document, "pass") || has_verdict(comparison, "regression");
    return json_get_text(comparison && outranks ? comparison : document, "verdict");
}

const json_t *measured_part(const json_t *document)
{
    return json_object_get(document, "after") ?: document;
}

const char *label_of_metric(const char *name)
{
    const struct metric *metric = metric_find(name);
    return metric ? metric->label : name;
}

bool has_verdict(const json_t *object, const char *verdict)
{
    return strcmp(json_get_text(object, "verdict"), verdict) == 0;
}

const char *cause_of(const json_t *diagnosed)
{
    return json_get_text(json_object_get(diagnosed, "diagnosis"), "cause");
}

bool is_valid(const json_t *case_or_run)
{
    return !json_is_false(json_object_get(case_or_run, "valid"));
}
