#include "analyze/combine.h"

#include "base/json.h"

#define MOST_NAMES 3

/* A failure that was validly measured stands, whatever happened to another scenario. */
static int gravity(enum status status)
{
    return status == STATUS_FAILED ? STATUS_INVALID + 1 : (int)status;
}

static json_t *name_of_all(struct arena *arena, const struct report_parts *parts, size_t count)
{
    const size_t named = count > MOST_NAMES ? MOST_NAMES - 1 : count;
    const char *name = parts->scenario->name;
    for (size_t i = 1; i < named; i++)
        name = arena_printf(arena, "%s, %s", name, parts[i].scenario->name);
    if (named < count)
        name = arena_printf(arena, "%s and %zu more", name, count - named);
    return arena_adopt_json(arena, json_pack("{so}", "name", json_text(name)));
}

static void add_once(struct arena *arena, struct texts *texts, const char *text)
{
    LIST_EACH (known, texts)
        if (texts_equal(*known, text))
            return;
    *LIST_ADD(arena, texts) = text;
}

/* The machine and the kernel are the same for all. What a CPU method excludes for any is listed. */
static struct environment shared_environment(struct arena *arena, const struct report_parts *parts,
                                             size_t count)
{
    size_t first = 0;
    while (first + 1 < count && parts[first].environment->engine == ENGINE_AUTO)
        first++;
    struct environment shared = *parts[first].environment;
    shared.cpu_excludes = (struct texts){0};
    for (size_t i = first; i < count; i++) {
        const struct environment *own = parts[i].environment;
        if (own->engine == ENGINE_AUTO)
            continue;
        shared.engine = own->engine == shared.engine ? own->engine : ENGINE_AUTO;
        shared.cpu_method =
            texts_equal(own->cpu_method, shared.cpu_method) ? own->cpu_method : NULL;
        LIST_EACH (text, &own->cpu_excludes)
            add_once(arena, &shared.cpu_excludes, *text);
    }
    shared.instrument = (struct named_texts){0};
    LIST_EACH (part, &parts->environment->instrument) {
        size_t users = 0;
        for (size_t i = 0; i < count; i++)
            users += named_texts_get(&parts[i].environment->instrument, part->name) != NULL;
        if (users == count)
            *LIST_ADD(arena, &shared.instrument) = *part;
    }
    return shared;
}

static void add_scenario(struct arena *arena, struct report *whole, const struct report *part,
                         const char *name)
{
    *LIST_ADD(arena, &whole->scenarios) = report_scenario_at(part, 0);
    LIST_EACH (one, &part->cases) {
        one->scenario = name;
        *LIST_ADD(arena, &whole->cases) = *one;
    }
    LIST_EACH (one, &part->scaling) {
        one->scenario = name;
        *LIST_ADD(arena, &whole->scaling) = *one;
    }
}

struct report *combine_scenarios(struct arena *arena, const struct report_parts *parts,
                                 size_t count, enum status *status, struct error *why)
{
    if (count == 1)
        return summarize_report(arena, parts, status, why);
    struct report *whole = NEW(arena, report);
    whole->environment = shared_environment(arena, parts, count);
    whole->scenario = name_of_all(arena, parts, count);
    for (size_t i = 0; i < count; i++) {
        enum status own;
        struct error unjudged;
        const struct report *part = summarize_report(arena, &parts[i], &own, &unjudged);
        add_scenario(arena, whole, part, parts[i].scenario->name);
        if (i > 0 && gravity(own) <= gravity(*status))
            continue;
        *status = own;
        *why = unjudged;
        whole->verdict = part->verdict;
        whole->complete = part->complete;
        whole->error = part->error;
        whole->created = part->created;
    }
    return whole;
}
