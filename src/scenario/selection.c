#include "scenario/selection.h"

#include "base/map.h"
#include "base/suggest.h"
#include "scenario/dotted.h"
#include "scenario/value.h"

#include <stdlib.h>
#include <string.h>

struct selection {
    const struct scenario_case *cases;
    size_t count;
    struct map *numbers;                  /* of canonical values, by their text */
    struct map *values, *nearest, *flows; /* an answer for each case, under its question */
    uint16_t *likeness; /* the settings that each pair of cases shares; NULL until needed */
    /* The latest question about flows, which is asked of case after case. */
    const json_t *wanted_flow;
    struct flow_match *flow_matches;
};

struct selection *selection_create(const struct scenario *scenario)
{
    struct selection *selection = xcalloc(1, sizeof *selection);
    *selection = (struct selection){scenario->cases, scenario->case_count};
    return selection;
}

void selection_free(struct selection *selection)
{
    map_free(selection->numbers);
    map_free(selection->values);
    map_free(selection->nearest);
    map_free(selection->flows);
    free(selection->likeness);
    free(selection);
}

/* The same number for the same text, which it frees. */
static uint32_t number_of(struct selection *selection, char *text)
{
    AUTO_FREE char *owned = text;
    bool fresh;
    uint32_t *number = map_at(&selection->numbers, owned, sizeof *number, &fresh);
    if (fresh)
        *number = map_count(selection->numbers) - 1;
    return *number;
}

/* A key that is left out has its default, unless its flow or link is missing or it inherits. */
static json_t *value_in(const struct scenario_case *candidate, const struct dotted *dotted)
{
    json_t *value = json_object_get(candidate->settings, dotted->text)
                        ?: dotted_get(candidate->document, dotted);
    if (value)
        return json_incref(value);
    for (struct dotted outer = *dotted; outer.count > 0; outer.count--)
        if (dotted_last(&outer)->key->traits & KEY_INHERITS ||
            (dotted_last(&outer)->kind == PART_INDEX && !dotted_get(candidate->document, &outer)))
            return NULL;
    const struct key *key = dotted_last(dotted)->key;
    return key->kind == KEY_FLAG ? json_false() : value_or_default(key, NULL);
}

static const uint32_t *values_of(struct selection *selection, const struct dotted *dotted)
{
    bool fresh;
    uint32_t *values =
        map_at(&selection->values, dotted->text, selection->count * sizeof *values, &fresh);
    json_auto_t *previous = NULL;
    for (size_t i = 0; fresh && i < selection->count; i++) {
        json_auto_t *before = previous;
        previous = value_in(&selection->cases[i], dotted);
        values[i] = i && (before == previous || json_equal(before, previous))
                        ? values[i - 1]
                        : number_of(selection, dotted_canonical(dotted, previous));
    }
    return values;
}

bool selection_mark(struct selection *selection, const char *variant, json_t *where, bool *marks,
                    struct error *err)
{
    for (size_t i = 0; i < selection->count; i++)
        marks[i] = !variant || strcmp(variant, selection->cases[i].variant) == 0;
    JSON_EACH (name, value, where) {
        struct dotted dotted;
        if (!dotted_parse(name, &dotted, err))
            return fail_in(err, "where");
        const uint32_t *values = values_of(selection, &dotted);
        if (map_count(selection->values) > SELECTION_MAX_KEYS)
            return fail(err, STATUS_USAGE,
                        "where: the expectations select by more keys than the limit of %d",
                        SELECTION_MAX_KEYS);
        const uint32_t wanted = number_of(selection, dotted_canonical(&dotted, value));
        for (size_t i = 0; i < selection->count; i++)
            marks[i] &= values[i] == wanted;
    }
    return true;
}

/* Cases that share a setting are chained, each to the latest before it. */
static uint16_t *measure_likeness(const struct selection *selection)
{
    const size_t count = selection->count;
    uint16_t *likeness = xcalloc(count * count, sizeof *likeness);
    AUTO_FREE struct holder {
        size_t index;
        const struct holder *earlier;
    } *holders = xcalloc(count * MAX_SWEPT_KEYS, sizeof *holders);
    struct holder *next = holders;
    AUTO(map) *latest_holders = NULL;
    for (size_t i = 0; i < count; i++)
        JSON_EACH (name, value, selection->cases[i].settings) {
            AUTO_FREE char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_SORT_KEYS);
            AUTO_FREE char *setting = xasprintf("%s=%s", name, text);
            bool fresh;
            const struct holder **latest = map_at(&latest_holders, setting, sizeof(void *), &fresh);
            *next = (struct holder){i, *latest};
            *latest = next++;
            for (const struct holder *other = *latest; other; other = other->earlier)
                likeness[other->index * count + i] = ++likeness[i * count + other->index];
        }
    return likeness;
}

static struct nearest find_nearest(const struct selection *selection, const uint16_t *marked,
                                   size_t marked_count, bool own_variant, size_t index)
{
    const uint16_t *likeness = selection->likeness + index * selection->count;
    struct nearest best = {0};
    for (const uint16_t *other = marked; other < marked + marked_count; other++) {
        if (own_variant && selection->cases[*other].variant != selection->cases[index].variant)
            continue;
        if (!best.ties || likeness[*other] > likeness[best.index])
            best = (struct nearest){*other, 1};
        else
            best.ties += likeness[*other] == likeness[best.index];
    }
    return best;
}

const struct nearest *selection_nearest(struct selection *selection, const bool *marks,
                                        bool own_variant)
{
    AUTO_FREE char *question = xcalloc(selection->count + 2, 1);
    AUTO_FREE uint16_t *marked = xcalloc(selection->count, sizeof *marked);
    size_t marked_count = 0;
    question[0] = own_variant ? '1' : '0';
    for (size_t i = 0; i < selection->count; i++) {
        question[i + 1] = marks[i] ? '1' : '0';
        if (marks[i])
            marked[marked_count++] = (uint16_t)i;
    }
    if (!selection->likeness)
        selection->likeness = measure_likeness(selection);
    bool fresh;
    struct nearest *nearest =
        map_at(&selection->nearest, question, selection->count * sizeof *nearest, &fresh);
    for (size_t i = 0; fresh && i < selection->count; i++)
        nearest[i] = find_nearest(selection, marked, marked_count, own_variant, i);
    return nearest;
}

/* The name of the flow or group that `wanted` means in one case. Borrowed from its spec. */
static const char *find_flow(const struct case_spec *spec, const json_t *wanted, struct error *err)
{
    AUTO_FREE const char **names = xcalloc(2 * spec->flow_count + 1, sizeof *names);
    size_t count = 0;
    for (size_t i = 0; i < spec->flow_count; i++)
        if (i == 0 || strcmp(spec->flows[i].group, names[count - 1]) != 0)
            names[count++] = spec->flows[i].group;
    const size_t groups = count;
    for (size_t i = 0; i < spec->flow_count; i++)
        if (strcmp(spec->flows[i].name, spec->flows[i].group) != 0)
            names[count++] = spec->flows[i].name;

    AUTO_FREE char *text = value_to_text(wanted);
    const bool is_index = *text && !text[strspn(text, "-0123456789")] &&
                          (!json_is_string(wanted) || suggest_find(text, names) < 0);
    if (!is_index) {
        const ptrdiff_t found = suggest_choose("flow", text, names, err);
        return found < 0 ? NULL : names[found];
    }
    if (strtoul(text, NULL, 10) < groups)
        return names[strtoul(text, NULL, 10)];
    return fail_null(err, STATUS_USAGE, "there is no entry %s; flows has %zu, counted from 0", text,
                     groups);
}

const struct flow_match *selection_flow(struct selection *selection, const json_t *wanted,
                                        size_t case_index, struct error *err)
{
    if (wanted != selection->wanted_flow) {
        AUTO_FREE char *question = json_dumps(wanted, JSON_ENCODE_ANY);
        bool fresh;
        selection->flow_matches = map_at(&selection->flows, question,
                                         selection->count * sizeof(struct flow_match), &fresh);
        selection->wanted_flow = wanted;
    }
    struct flow_match *match = &selection->flow_matches[case_index];
    if (match->name)
        return match;
    const struct case_spec *spec = selection->cases[case_index].spec;
    match->name = find_flow(spec, wanted, err);
    for (size_t i = 0; match->name && i < spec->flow_count; i++)
        match->members += strcmp(spec->flows[i].name, match->name) == 0 ||
                          strcmp(spec->flows[i].group, match->name) == 0;
    return match->name ? match : NULL;
}
