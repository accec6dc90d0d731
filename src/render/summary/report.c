/* A report in words. What many cases have in common is said once. */
#include "render/summary/summary.h"

#include <string.h>

#define MAX_REMARKS 8
#define MAX_PASSED_CHECKS 6
#define MAX_OTHER_CHECKS 20

static const json_t *cases_of(const json_t *report)
{
    return json_object_get(report, "cases");
}

/* `remarks` maps a text to the things that it is true of. */
static void add_remark(json_t *remarks, const char *text, const char *subject)
{
    if (!json_object_get(remarks, text))
        json_object_set_new_nocheck(remarks, text, json_array());
    /* One subject's remarks come together. */
    json_t *names = json_object_get(remarks, text);
    json_auto_t *name = json_text(subject);
    if (!json_equal(name, json_array_get(names, json_array_size(names) - 1)))
        json_array_append(names, name);
}

static struct phrase describe_subjects(const json_t *names, size_t case_count)
{
    const size_t count = json_array_size(names);
    if (count == case_count)
        return count > 1 ? (struct phrase){"Every case"} : (struct phrase){""};
    if (count <= 2)
        return phrase_of_list(names, ", ");
    struct phrase phrase = {""};
    phrase_add(&phrase, "", "%s and %zu more", json_string_value(json_array_get(names, 0)),
               count - 1);
    return phrase;
}

static void write_remarks(struct writer *writer, const json_t *report, json_t *remarks,
                          enum tone tone)
{
    const size_t limit = writer_limit(writer, json_object_size(remarks), MAX_REMARKS);
    size_t written = 0;
    const char *text;
    const json_t *names;
    json_object_foreach (remarks, text, names)
        if (written++ < limit)
            write_item(writer, tone,
                       describe_subjects(names, json_array_size(cases_of(report))).text, "%s",
                       text);
    write_rest(writer, limit, json_object_size(remarks), "remarks");
}

static json_t *gather_remarks(const json_t *report, const char *key)
{
    json_t *remarks = json_object();
    size_t i;
    const json_t *one;
    json_array_foreach (cases_of(report), i, one) {
        const json_t *texts = json_object_get(one, key);
        for (size_t t = 0; t < json_array_size(texts); t++)
            add_remark(remarks, json_string_value(json_array_get(texts, t)) ?: "",
                       json_get_text(one, "name"));
    }
    return remarks;
}

static void gather_absences(json_t *remarks, const json_t *one)
{
    json_auto_t *reasons = json_object();
    const char *key;
    const json_t *value;
    json_object_foreach (json_object_get(one, "absent"), key, value) {
        add_remark(reasons, json_string_value(value) ?: "", label_of_metric(key));
    }
    json_object_foreach (reasons, key, value) {
        AUTO_FREE char *text =
            xasprintf("No figure for %s: %s", phrase_of_list(value, ", ").text, key);
        add_remark(remarks, text, json_get_text(one, "name"));
    }
}

static struct phrase describe_models(const json_t *models)
{
    struct phrase phrase = {""};
    size_t i;
    const json_t *model;
    json_array_foreach (models, i, model)
        phrase_add(&phrase, ", ", "%s %s", json_get_text(model, "name"),
                   format_rate(json_get_figure(model, "goodput_bps")).text);
    return phrase;
}

/* Cases that can share one explanation get one key: the finer the `level`, the fewer share. */
static json_t *group_by_cause(const json_t *cases, int level)
{
    json_t *groups = json_object();
    size_t i;
    json_t *one;
    json_array_foreach (cases, i, one) {
        if (!is_valid(one) || !*cause_of(one))
            continue;
        AUTO_FREE char *key = xasprintf("%zu %s %s", level > 1 ? i : 0, cause_of(one),
                                        level > 0 ? json_get_text(one, "variant") : "");
        if (!json_object_get(groups, key))
            json_object_set_new(groups, key, json_array());
        json_array_append(json_object_get(groups, key), one);
    }
    return groups;
}

void summarize_causes(struct writer *writer, const json_t *report)
{
    json_auto_t *groups = NULL;
    for (int level = 2; level >= 0; level--) {
        json_decref(groups);
        groups = group_by_cause(cases_of(report), level);
        if (writer->options->all || json_object_size(groups) <= SUMMARY_DIAGNOSES)
            break;
    }
    write_section(writer, "Why no faster");
    const char *key;
    const json_t *group;
    json_object_foreach (groups, key, group) {
        const json_t *one = json_array_get(group, json_array_size(group) / 2);
        struct phrase label = {""};
        if (json_array_size(cases_of(report)) > 1)
            phrase_add(&label, "", "%s", json_get_text(one, "name"));
        if (json_array_size(group) > 1)
            phrase_add(&label, " ", "(and %zu more with this cause)", json_array_size(group) - 1);
        summarize_diagnosis(writer, label.text, json_object_get(one, "diagnosis"));
        write_detail(writer, "Models", "%s", describe_models(json_object_get(one, "models")).text);
    }
}

static bool has_checks(const json_t *report)
{
    size_t i;
    const json_t *one;
    json_array_foreach (cases_of(report), i, one)
        if (json_array_size(json_object_get(one, "checks")))
            return true;
    return false;
}

static void summarize_setting(struct writer *writer, const json_t *report)
{
    struct phrase setting = describe_environment(json_object_get(report, "environment"));
    const size_t runs =
        json_array_size(json_object_get(json_array_get(cases_of(report), 0), "runs"));
    if (runs > 1)
        phrase_add(&setting, "; ", "medians of %zu runs", runs);
    if (has_verdict(report, "pass") && !has_checks(report))
        phrase_add(&setting, "; ", "no expectations to check");
    write_paragraph(writer, TONE_FAINT, "%s", setting.text);
    if (json_is_false(json_object_get(report, "complete")))
        write_paragraph(writer, TONE_BAD, "Incomplete: only the cases that finished are shown.");
    /* It may end with the lines of a guest's console. */
    AUTO_FREE char *error = xstrdup(json_get_text(report, "error"));
    char *rest = error;
    for (const char *line; (line = strsep(&rest, "\n"));)
        write_paragraph(writer, line == error ? TONE_BAD : TONE_FAINT, "%s%s",
                        line == error && *line ? "Why: " : "", line);
}

void summarize_report_results(struct writer *writer, const json_t *report)
{

    summarize_setting(writer, report);
    summarize_cases(writer, report);

    json_auto_t *problems = gather_remarks(report, "problems");
    write_section(writer, "Problems");
    write_remarks(writer, report, problems, TONE_BAD);
    write_section(writer, NULL);
}

/* Returns how many checks have that status, and writes the first `limit` of them. */
static size_t write_checks(struct writer *writer, const json_t *report, const char *status,
                           size_t limit)
{
    size_t count = 0;
    size_t i;
    const json_t *one;
    json_array_foreach (cases_of(report), i, one) {
        size_t c;
        const json_t *check;
        json_array_foreach (json_object_get(one, "checks"), c, check)
            if (strcmp(json_get_text(check, "status"), status) == 0 && count++ < limit)
                write_item(writer, tone_of_verdict(status), status, "%s: %s",
                           json_get_text(one, "name"), describe_check(check).text);
    }
    return count;
}

void summarize_checks(struct writer *writer, const json_t *report)
{
    const size_t failed = write_checks(writer, report, "fail", 0);
    const size_t skipped = write_checks(writer, report, "skipped", 0);
    const size_t passed = write_checks(writer, report, "pass", 0);
    struct phrase heading = {""};
    phrase_add(&heading, "", "Checks: %zu passed", passed);
    if (failed)
        phrase_add(&heading, ", ", "%zu failed", failed);
    if (skipped)
        phrase_add(&heading, ", ", "%zu skipped", skipped);
    const size_t failed_shown = writer_limit(writer, failed, MAX_OTHER_CHECKS);
    const size_t skipped_shown = writer_limit(writer, skipped, MAX_PASSED_CHECKS / 2);
    const size_t passed_shown =
        writer_limit(writer, passed, MAX_PASSED_CHECKS) < passed ? 0 : passed;
    write_section(writer, heading.text);
    write_checks(writer, report, "fail", failed_shown);
    write_checks(writer, report, "skipped", skipped_shown);
    write_checks(writer, report, "pass", passed_shown);
    write_rest(writer, failed_shown + skipped_shown, failed + skipped, "that did not pass");
    if (passed_shown < passed)
        write_item(writer, TONE_GOOD, "pass", "%zu checks, which --all lists", passed);
    write_section(writer, NULL);
}

void summarize_scaling(struct writer *writer, const json_t *report)
{
    size_t i;
    const json_t *one;
    write_section(writer, "Cost per ACK as the window grows");
    json_array_foreach (json_object_get(report, "scaling"), i, one)
        summarize_finding(writer, json_get_text(one, "variant"), json_get_text(one, "growth"),
                          json_get_text(one, "explanation"));
}

void summarize_notes(struct writer *writer, const json_t *report)
{
    size_t i;
    const json_t *one;
    json_auto_t *notes = gather_remarks(report, "notes");
    json_array_foreach (cases_of(report), i, one)
        if (is_valid(one))
            gather_absences(notes, one);
    write_section(writer, "Notes");
    write_remarks(writer, report, notes, TONE_PLAIN);
    summarize_method(writer, report);
    write_section(writer, NULL);
}
