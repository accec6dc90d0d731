#include "scenario/scenario.h"

#include "base/clock.h"
#include "base/parse.h"
#include "scenario/internal.h"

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
static void note_unused_times(struct arena *arena, struct scenario *scenario)
{
    size_t finite = 0;
    for (size_t i = 0; i < scenario->case_count; i++)
        finite += scenario->cases[i].spec->finite;
    const json_t *first = scenario->cases[0].document;
    if (finite == scenario->case_count && key_is_changed(&section_scenario, first, "duration"))
        *LIST_ADD(arena, &scenario->notes) =
            "duration has no effect: sized flows end each case, and \"timeout\" bounds their time";
    if (finite == 0 && key_is_changed(&section_scenario, first, "timeout"))
        *LIST_ADD(arena, &scenario->notes) = "timeout has no effect: \"duration\" ends each case";
}

static void note_unreached_steps(struct arena *arena, struct scenario *scenario)
{
    for (size_t i = 0; i < scenario->case_count; i++) {
        const struct case_spec *spec = scenario->cases[i].spec;
        const int64_t end_ns = case_spec_end_ns(spec);
        for (const struct link_spec *link = spec->links; link < spec->links + spec->link_count;
             link++) {
            const int64_t last_ns = link->step_count ? link->steps[link->step_count - 1].at_ns : 0;
            if (last_ns < end_ns)
                continue;
            *LIST_ADD(arena, &scenario->notes) = arena_printf(
                arena, "the schedule's step at %s has no effect: the case ends at %s",
                format_seconds(seconds_of(last_ns)).text, format_seconds(seconds_of(end_ns)).text);
            return;
        }
    }
}

/* Records where the traces were found, so that the effective scenario loads from anywhere. */
static bool expand_with_traces(struct arena *arena, struct scenario *scenario, const char *folder,
                               struct error *err)
{
    const char *given = key_store_scenario(scenario->effective).trace_folder ?: "";
    const bool whole = given[0] == '/' || strcmp(given, TRACE_FOLDER_SHIPPED) == 0;
    const bool shipped = strcmp(folder, TRACE_FOLDER_SHIPPED) == 0;
    AUTO_FREE char *joined = whole || (shipped && *given)
                                 ? xstrdup(given)
                                 : xasprintf("%s%s%s", folder, *given ? "/" : "", given);
    json_auto_t *traces = json_object();
    if (!expand_cases(arena, scenario, &(struct trace_files){joined, traces}, err))
        return false;
    AUTO_FREE char *absolute = realpath(joined, NULL);
    if (json_object_size(traces)) {
        json_object_set_new(scenario->effective, "trace_folder", json_text(absolute ?: joined));
        key_fill_defaults(scenario->effective); /* for its place in the order */
    }
    return true;
}

static bool resolve_references(struct scenario *scenario, const json_t *written,
                               const char *const *ids, struct error *err)
{
    json_auto_t *cited = json_array();
    for (size_t i = 0; i < value_count(written); i++) {
        const ptrdiff_t index = suggest_choose("published reference",
                                               json_string_value(value_at(written, i)), ids, err);
        if (index < 0)
            return fail_in(err, "figures.%zu", i);
        json_auto_t *id = json_string(ids[index]);
        json_append_once(cited, id);
    }
    json_object_set(scenario->effective, "figures", cited);
    scenario->references = cited;
    return true;
}

static bool build(struct arena *arena, struct scenario *scenario, const char *text,
                  const char *folder, const struct scenario_source *source, struct error *err)
{
    scenario->effective =
        arena_adopt_json(arena, read_effective(text, source, scenario->origin, err));
    if (!scenario->effective)
        return false;
    key_fill_defaults(scenario->effective);
    const struct scenario_keys keys = key_store_scenario(scenario->effective);
    scenario->name = keys.name;
    scenario->description = keys.description ?: "";
    scenario->seed = keys.seed;
    scenario->repeat = keys.repeat;
    scenario->cases_per_boot = keys.cases_per_boot ?: 1;
    if (!expand_with_traces(arena, scenario, folder, err) ||
        !decide_check_names(scenario, source->vocabulary.metrics, err))
        return false;
    note_unused_times(arena, scenario);
    note_unreached_steps(arena, scenario);
    return expect_resolve(arena, scenario, &source->vocabulary, err) &&
           (!keys.figures ||
            resolve_references(scenario, keys.figures, source->vocabulary.references, err));
}

struct scenario *scenario_parse(struct arena *arena, const char *text, const char *folder,
                                const struct scenario_source *source, struct error *err)
{
    struct scenario *scenario = arena_alloc(arena, 1, sizeof *scenario);
    const char *name = source->name ?: "command line";
    scenario->origin = arena_strdup(arena, strcmp(name, "-") == 0 ? "standard input" : name);
    return build(arena, scenario, text, folder, source, err)
               ? scenario
               : fail_null_in(err, "%s", scenario->origin);
}

/* For a name that is no file: "satellite", or "satellite.json". */
static struct scenario *load_shipped(struct arena *arena, const struct scenario_source *source,
                                     struct error *err)
{
    const char *const *names = shipped_scenario_names;
    json_auto_t *stem = default_name(source->name);
    const bool bare = !strchr(source->name, '/');
    const ptrdiff_t index = suggest_find(json_string_value(stem), names);
    if (bare && index >= 0)
        return scenario_parse(arena, shipped_text(arena_printf(arena, "%s.json", names[index])),
                              TRACE_FOLDER_SHIPPED, source, err);
    const char *nearest = suggest_nearest(json_string_value(stem), names);
    if (nearest)
        return fail_null(err, STATUS_USAGE,
                         "%s: no such file; did you mean the shipped scenario \"%s\"?",
                         source->name, nearest);
    return fail_null(err, STATUS_USAGE,
                     "%s: no such file or shipped scenario; `tcpbench list` describes those",
                     source->name);
}

struct scenario *scenario_load(struct arena *arena, const struct scenario_source *source,
                               struct error *err)
{
    const char *name = source->name;
    if (!name)
        return scenario_parse(arena, "{\"path\": {}}", ".", source, err);
    struct stat status;
    if (strcmp(name, "-") != 0 &&
        (stat(name, &status) == 0 ? S_ISDIR(status.st_mode) && !strchr(name, '/')
                                  : errno == ENOENT))
        return load_shipped(arena, source, err);
    AUTO_FREE char *text = text_read(name, MAX_SCENARIO_BYTES, err);
    const char *slash = strrchr(name, '/');
    const char *folder = slash ? arena_printf(arena, "%.*s", (int)MAX(slash - name, 1), name) : ".";
    return text ? scenario_parse(arena, text, folder, source, err) : NULL;
}

void scenario_set_repeat(struct scenario *scenario, uint32_t repeat)
{
    scenario->repeat = repeat;
    json_object_set_new(scenario->effective, "repeat", json_integer(repeat));
}

/* A scenario without variants or a sweep has given its name to its one case already. */
static void qualify_case_names(struct arena *arena, struct scenario *scenario)
{
    for (size_t i = 0; i < scenario->case_count; i++) {
        struct scenario_case *one = &scenario->cases[i];
        if (one->variant || json_object_size(one->settings))
            one->name = arena_printf(arena, "%s: %s", scenario->name, one->name);
    }
}

bool scenario_list_add(struct arena *arena, struct scenario_list *list, struct scenario *scenario,
                       struct error *err)
{
    if (!scenario)
        return false;
    *LIST_ADD(arena, list) = scenario;
    for (size_t i = 0; i + 1 < list->count; i++)
        if (strcmp(list->items[i]->name, scenario->name) == 0)
            return fail(err, STATUS_USAGE,
                        "%s and %s are both named \"%s\"; scenarios that run together need "
                        "different names",
                        list->items[i]->origin, scenario->origin, scenario->name);
    if (list->count == 2)
        qualify_case_names(arena, list->items[0]);
    if (list->count >= 2)
        qualify_case_names(arena, scenario);
    return scenario_list_case_count(list) <= MAX_CASES ||
           fail(err, STATUS_USAGE, "with %s the scenarios have %zu cases, above the limit of %d",
                scenario->origin, scenario_list_case_count(list), MAX_CASES);
}

size_t scenario_list_case_count(const struct scenario_list *list)
{
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++)
        count += list->items[i]->case_count;
    return count;
}
