#include "scenario/scenario.h"

#include "base/clock.h"
#include "base/parse.h"
#include "base/suggest.h"
#include "base/text.h"
#include "scenario/clean.h"
#include "scenario/load.h"
#include "scenario/shipped.h"
#include "scenario/value.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The file's name without its folder and ".json". */
static json_t *default_name(const char *origin)
{
    const char *base = basename(origin);
    const char *suffix = strrchr(base, '.');
    const size_t length = suffix && !strcasecmp(suffix, ".json") ? (size_t)(suffix - base) : 200;
    AUTO_FREE char *stem = xasprintf("%.*s", (int)MIN(length, 200), base);
    json_auto_t *text = json_text(stem);
    struct error unused;
    return value_clean(key_find(&section_scenario, "name"), text, &unused)
               ?: json_string("scenario");
}

static json_t *read_effective(const char *text, const struct scenario_source *source,
                              const char *origin, struct error *err)
{
    json_auto_t *written = parse_lenient(text, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, err);
    if (!written)
        return NULL;
    if (strncmp(json_get_text(written, "format"), "tcpbench-", 9) == 0)
        return fail_null(err, STATUS_USAGE,
                         "this is a result, not a scenario; `tcpbench show` opens it");
    json_auto_t *draft = clean_scenario(written, err);
    if (!draft || !override_apply(draft, source->sets, source->set_count, err))
        return NULL;
    if (!key_store_scenario(draft).name)
        json_object_set_new(draft, "name", default_name(origin));
    return clean_scenario(draft, err);
}

/* Only one of duration and timeout bounds a case. A --set may change which, so it is no error. */
static void note_unused_times(const struct scenario *scenario)
{
    size_t finite = 0;
    for (size_t i = 0; i < scenario->case_count; i++)
        finite += scenario->cases[i].spec->finite;
    const json_t *first = scenario->cases[0].document;
    if (finite == scenario->case_count && key_is_changed(&section_scenario, first, "duration"))
        json_append_textf(scenario->notes, "duration has no effect: sized flows end each case, "
                                           "and \"timeout\" bounds their time");
    if (finite == 0 && key_is_changed(&section_scenario, first, "timeout"))
        json_append_textf(scenario->notes, "timeout has no effect: \"duration\" ends each case");
}

static void note_unreached_steps(const struct scenario *scenario)
{
    for (size_t i = 0; i < scenario->case_count; i++) {
        const struct case_spec *spec = scenario->cases[i].spec;
        const int64_t end_ns = case_spec_end_ns(spec);
        for (const struct link_spec *link = spec->links; link < spec->links + spec->link_count;
             link++) {
            const int64_t last_ns = link->step_count ? link->steps[link->step_count - 1].at_ns : 0;
            if (last_ns < end_ns)
                continue;
            json_append_textf(
                scenario->notes, "the schedule's step at %s has no effect: the case ends at %s",
                format_seconds(seconds_of(last_ns)).text, format_seconds(seconds_of(end_ns)).text);
            return;
        }
    }
}

/* Records where the traces were found, so that the effective scenario loads from anywhere. */
static bool expand_with_traces(struct scenario *scenario, const char *folder, struct error *err)
{
    const char *given = key_store_scenario(scenario->effective).trace_folder ?: "";
    const bool whole = given[0] == '/' || strcmp(given, TRACE_FOLDER_SHIPPED) == 0;
    const bool shipped = strcmp(folder, TRACE_FOLDER_SHIPPED) == 0;
    AUTO_FREE char *joined = whole || (shipped && *given)
                                 ? xstrdup(given)
                                 : xasprintf("%s%s%s", folder, *given ? "/" : "", given);
    json_auto_t *traces = json_object();
    if (!expand_cases(scenario, &(struct trace_files){joined, traces}, err))
        return false;
    AUTO_FREE char *absolute = realpath(joined, NULL);
    if (json_object_size(traces)) {
        json_put_text(scenario->effective, "trace_folder", absolute ?: joined);
        key_fill_defaults(scenario->effective); /* for its place in the order */
    }
    return true;
}

static bool resolve_figures(struct scenario *scenario, const json_t *written,
                            const char *const *ids, struct error *err)
{
    json_auto_t *figures = json_array();
    for (size_t i = 0; i < value_count(written); i++) {
        const ptrdiff_t index =
            suggest_choose("figure", json_string_value(value_at(written, i)), ids, err);
        if (index < 0)
            return fail_in(err, "figures.%zu", i);
        json_auto_t *id = json_string(ids[index]);
        json_append_once(figures, id);
    }
    json_object_set(scenario->effective, "figures", figures);
    scenario->figures = figures;
    return true;
}

static bool build(struct scenario *scenario, const char *text, const char *folder,
                  const struct scenario_source *source, struct error *err)
{
    scenario->effective = read_effective(text, source, scenario->origin, err);
    if (!scenario->effective)
        return false;
    key_fill_defaults(scenario->effective);
    const struct scenario_keys keys = key_store_scenario(scenario->effective);
    scenario->name = keys.name;
    scenario->description = keys.description ?: "";
    scenario->seed = keys.seed;
    scenario->repeat = keys.repeat;
    if (!expand_with_traces(scenario, folder, err))
        return false;
    note_unused_times(scenario);
    note_unreached_steps(scenario);
    return expect_resolve(scenario, &source->vocabulary, err) &&
           (!keys.figures ||
            resolve_figures(scenario, keys.figures, source->vocabulary.figures, err));
}

struct scenario *scenario_parse(const char *text, const char *folder,
                                const struct scenario_source *source, struct error *err)
{
    AUTO(scenario) *scenario = xcalloc(1, sizeof *scenario);
    const char *name = source->name ?: "command line";
    scenario->origin = xstrdup(strcmp(name, "-") == 0 ? "standard input" : name);
    scenario->notes = json_array();
    if (build(scenario, text, folder, source, err))
        return TAKE(scenario);
    error_prefix(err, "%s", scenario->origin);
    return NULL;
}

/* For a name that is no file: "satellite", or "satellite.json". */
static struct scenario *load_shipped(const struct scenario_source *source, struct error *err)
{
    const char *const *names = shipped_scenario_names;
    json_auto_t *stem = default_name(source->name);
    const bool bare = !strchr(source->name, '/');
    const ptrdiff_t index = suggest_find(json_string_value(stem), names);
    if (bare && index >= 0) {
        AUTO_FREE char *file = xasprintf("%s.json", names[index]);
        return scenario_parse(shipped_text(file), TRACE_FOLDER_SHIPPED, source, err);
    }
    const char *nearest = suggest_nearest(json_string_value(stem), names);
    if (nearest)
        return fail_null(err, STATUS_USAGE,
                         "%s: no such file; did you mean the shipped scenario \"%s\"?",
                         source->name, nearest);
    return fail_null(err, STATUS_USAGE,
                     "%s: no such file or shipped scenario; `tcpbench list` describes those",
                     source->name);
}

struct scenario *scenario_load(const struct scenario_source *source, struct error *err)
{
    const char *name = source->name;
    if (!name)
        return scenario_parse("{\"path\": {}}", ".", source, err);
    struct stat status;
    if (strcmp(name, "-") != 0 &&
        (stat(name, &status) == 0 ? S_ISDIR(status.st_mode) && !strchr(name, '/')
                                  : errno == ENOENT))
        return load_shipped(source, err);
    AUTO_FREE char *text = text_read(name, MAX_SCENARIO_BYTES, err);
    const char *slash = strrchr(name, '/');
    AUTO_FREE char *folder =
        slash ? xasprintf("%.*s", (int)MAX(slash - name, 1), name) : xstrdup(".");
    return text ? scenario_parse(text, folder, source, err) : NULL;
}

void scenario_set_repeat(struct scenario *scenario, uint32_t repeat)
{
    scenario->repeat = repeat;
    json_object_set_new(scenario->effective, "repeat", json_integer(repeat));
}

void scenario_free(struct scenario *scenario)
{
    if (!scenario)
        return;
    for (size_t i = 0; i < scenario->case_count; i++) {
        free(scenario->cases[i].name);
        json_decref(scenario->cases[i].settings);
        json_decref(scenario->cases[i].document);
        case_spec_free(scenario->cases[i].spec);
    }
    for (size_t i = 0; i < scenario->expectation_count; i++) {
        free(scenario->expectations[i].matches);
        free(scenario->expectations[i].relative_to);
    }
    json_decref(scenario->effective);
    json_decref(scenario->notes);
    free(scenario->cases);
    free(scenario->expectations);
    free(scenario->origin);
    free(scenario);
}

/* A scenario without variants or a sweep has given its name to its one case already. */
static void qualify_case_names(struct scenario *scenario)
{
    for (size_t i = 0; i < scenario->case_count; i++) {
        struct scenario_case *one = &scenario->cases[i];
        if (one->variant || json_object_size(one->settings)) {
            AUTO_FREE char *own = one->name;
            one->name = xasprintf("%s: %s", scenario->name, own);
        }
    }
}

bool scenario_list_add(struct scenario_list *list, struct scenario *scenario, struct error *err)
{
    if (!scenario)
        return false;
    list->items = grow_array(list->items, list->count, &list->capacity, sizeof(struct scenario *));
    list->items[list->count++] = scenario;
    for (size_t i = 0; i + 1 < list->count; i++)
        if (strcmp(list->items[i]->name, scenario->name) == 0)
            return fail(err, STATUS_USAGE,
                        "%s and %s are both named \"%s\"; scenarios that run together need "
                        "different names",
                        list->items[i]->origin, scenario->origin, scenario->name);
    if (list->count == 2)
        qualify_case_names(list->items[0]);
    if (list->count >= 2)
        qualify_case_names(scenario);
    return scenario_list_case_count(list) <= MAX_CASES ||
           fail(err, STATUS_USAGE, "with %s the scenarios have %zu cases, above the limit of %d",
                scenario->origin, scenario_list_case_count(list), MAX_CASES);
}

void scenario_list_free(struct scenario_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        scenario_free(list->items[i]);
    free(list->items);
    free(list);
}

size_t scenario_list_case_count(const struct scenario_list *list)
{
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++)
        count += list->items[i]->case_count;
    return count;
}
