/* Each step of `run --tune` with its gain, and the settings that were kept, as a host or a program
 * takes them. */
#include "render/summary/summary.h"

#include "base/json.h"

#include <string.h>

#define MAX_TUNED_CASES 6
#define SYSCTL_PART ".sysctl."

static struct phrase describe_value(const json_t *value)
{
    AUTO_FREE char *text = json_dumps(value, JSON_ENCODE_ANY);
    return phrase_of("%s", json_string_value(value) ?: text ?: "");
}

static struct phrase describe_remedy(const json_t *remedy)
{
    struct phrase phrase = {""};
    JSON_EACH (key, value, remedy) {
        const struct phrase text = describe_value(value);
        phrase_add(&phrase, " ", strchr(text.text, ' ') ? "--set '%s=%s'" : "--set %s=%s", key,
                   text.text);
    }
    return phrase;
}

/* What a program does in place of a flow's key. */
static struct phrase describe_call(const char *name, const json_t *value)
{
    static const struct {
        const char *key, *call;
    } calls[] = {
        {"cc", "setsockopt TCP_CONGESTION"},
        {"rcvbuf", "setsockopt SO_RCVBUF"},
        {"sndbuf", "setsockopt SO_SNDBUF"},
        {"window_clamp", "setsockopt TCP_WINDOW_CLAMP"},
        {"mss", "setsockopt TCP_MAXSEG"},
        {"nodelay", "setsockopt TCP_NODELAY"},
        {"pacing_rate", "setsockopt SO_MAX_PACING_RATE"},
        {"backlog", "listen with a backlog of"},
        {"window", "its own window, in bytes:"},
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (strcmp(name, calls[i].key) == 0)
            name = calls[i].call;
    return json_is_null(value)
               ? phrase_of("no %s", name)
               : phrase_of("%s %s", name, json_is_true(value) ? "1" : describe_value(value).text);
}

static void write_settings(struct writer *writer, const json_t *remedy)
{
    JSON_EACH (key, value, remedy) {
        const char *sysctl = strstr(key, SYSCTL_PART), *last = strrchr(key, '.');
        if (sysctl && strncmp(key, "hosts.", 6) == 0)
            write_detail(
                writer,
                phrase_of("sysctl.conf on %.*s", (int)MAX(sysctl - key - 6, 0), key + 6).text,
                phrase_of("%s = %s", sysctl + strlen(SYSCTL_PART), describe_value(value).text)
                    .text);
        else if (last && strncmp(key, "flows.", 6) == 0)
            write_detail(writer, phrase_of("The program (%.*s)", (int)(last - key), key).text,
                         describe_call(last + 1, value).text);
        else
            write_detail(writer, "The network",
                         phrase_of("%s = %s", key, describe_value(value).text).text);
    }
}

static void write_step(struct writer *writer, const struct metric *metric,
                       const struct tuning_step *step, size_t number)
{
    const struct diagnosis limit = {step->cause, step->reason, .stored = step->stored};
    struct phrase outcome = phrase_of("could not be measured: %.*s",
                                      (int)strcspn(step->error ?: "", "\n"), step->error ?: "");
    if (!step->error) {
        outcome = phrase_of("%s %s to %s", metric->label, metric_format(metric, step->before).text,
                            metric_format(metric, step->after).text);
        phrase_add(&outcome, ", ", "%s",
                   isfinite(step->gain) ? describe_change(step->gain).text : "");
        phrase_add(&outcome, "; ", "%s", step->kept ? "" : "not kept");
    }
    write_item(writer, step->kept ? TONE_GOOD : TONE_DOUBTFUL, phrase_of("Step %zu", number).text,
               "for %s: %s.", describe_diagnosis(&limit).text, outcome.text);
    write_detail(writer, "With", describe_remedy(step->remedy).text);
}

static void write_tuning(struct writer *writer, const struct report_case *one, bool named)
{
    static const char *const ends[] = {
        [TUNING_NO_END] = "it ended",
        [TUNING_PATH_FULL] = "the path is full",
        [TUNING_NO_REMEDY] = "no setting is known to help with what is left",
        [TUNING_NO_GAIN] = "the last remedy did not help",
        [TUNING_FAILED] = "the last remedy could not be tried",
        [TUNING_MOST_STEPS] = "it took the most steps allowed",
    };
    const struct tuning *tuning = one->tuning;
    const struct metric *metric = metric_find(tuning->metric) ?: metric_at(METRIC_GOODPUT_BPS);
    write_section(writer, phrase_of(named ? "Tuning %s" : "Tuning", one->name).text);
    for (size_t i = 0; i < tuning->steps.count; i++)
        write_step(writer, metric, &tuning->steps.items[i], i + 1);
    struct phrase result =
        phrase_of("%s %s", metric->label, metric_format(metric, tuning->after).text);
    if (json_object_size(tuning->remedy))
        phrase_add(&result, ", ", "from %s", metric_format(metric, tuning->before).text);
    write_item(writer, TONE_STRONG, "Result", "%s; %s.", result.text, ends[tuning->end]);
    write_settings(writer, tuning->remedy);
    if (json_object_size(tuning->remedy) && tuning->end != TUNING_PATH_FULL)
        summarize_diagnosis(writer, "What is left", tuning->diagnosis);
    write_section(writer, NULL);
}

void summarize_tuning(struct writer *writer, const struct report *report)
{
    size_t tuned = 0;
    LIST_EACH (one, &report->cases)
        if (one->tuning && tuned++ < writer_limit(writer, SIZE_MAX, MAX_TUNED_CASES))
            write_tuning(writer, one, report->cases.count > 1);
    write_rest(writer, writer_limit(writer, tuned, MAX_TUNED_CASES), tuned, "tuned cases");
}
