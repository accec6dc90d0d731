/*
 * Which cases an expectation means. There may be a thousand of each, so what is worked out about a
 * case is kept as a small number, and a pair of the two costs only a comparison of those.
 */
#include "scenario/internal.h"
#include "scenario/sysctl.h"

#include <stdlib.h>
#include <string.h>

#define MAX_SELECTING_KEYS 1000

struct selection {
    const struct scenario_case *cases;
    size_t count;
    struct map *numbers; /* of canonical values, by their text */
    struct map *values;  /* under a dotted key, each case's number */
    uint16_t *likeness;  /* the settings that each pair of cases shares; NULL until needed */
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
    free(selection->likeness);
    free(selection);
}

/* The same number for all values of one meaning. `value` is clean, or NULL. */
static uint32_t number_of(struct selection *selection, const struct dotted *dotted,
                          const json_t *value)
{
    const struct dotted_part *last = dotted_last(dotted);
    const bool sysctl = value && !json_is_null(value) && last->kind == PART_MEMBER &&
                        last->key->kind == KEY_SYSCTLS;
    struct error unused;
    AUTO_FREE char *text =
        sysctl ? sysctl_text(last->name, value, &unused) : value_canonical(last->key, value);
    bool fresh;
    uint32_t *number = map_at(&selection->numbers, text ?: "", sizeof *number, &fresh);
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
                        : number_of(selection, dotted, previous);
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
        if (map_count(selection->values) > MAX_SELECTING_KEYS)
            return fail(err, STATUS_USAGE,
                        "where: the expectations select by more keys than the limit of %d",
                        MAX_SELECTING_KEYS);
        const uint32_t wanted = number_of(selection, &dotted, value);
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

size_t selection_nearest(struct selection *selection, const bool *marks, bool own_variant,
                         size_t index, size_t *nearest)
{
    if (!selection->likeness)
        selection->likeness = measure_likeness(selection);
    const uint16_t *likeness = selection->likeness + index * selection->count;
    size_t ties = 0;
    for (size_t i = 0; i < selection->count; i++) {
        if (!marks[i] ||
            (own_variant && selection->cases[i].variant != selection->cases[index].variant))
            continue;
        if (!ties || likeness[i] > likeness[*nearest]) {
            *nearest = i;
            ties = 0;
        }
        ties += likeness[i] == likeness[*nearest];
    }
    return ties;
}
