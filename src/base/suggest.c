#include "base/suggest.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

#define LONGEST 160
#define MOST_LISTED 32

struct folded {
    char text[LONGEST + 1];
    size_t length;
};

static struct folded fold(const char *name)
{
    struct folded out = {0};
    for (; *name && out.length < LONGEST; name++) {
        bool visible;
        const size_t odd = text_odd_space(name, &visible);
        if (odd)
            name += odd - 1;
        else if (!strchr(" \t\n-_", *name))
            out.text[out.length++] = (char)tolower((unsigned char)*name);
    }
    return out;
}

bool suggest_alike(const char *one, const char *other)
{
    return strcmp(fold(one).text, fold(other).text) == 0;
}

ptrdiff_t suggest_find(const char *word, const char *const *names)
{
    for (ptrdiff_t i = 0; names[i]; i++)
        if (strcmp(word, names[i]) == 0)
            return i;
    const struct folded typed = fold(word);
    for (ptrdiff_t i = 0; names[i]; i++)
        if (strcmp(typed.text, fold(names[i]).text) == 0)
            return i;
    return -1;
}

/* Letters to add, remove, change or swap with a neighbour. */
static size_t edit_distance(const struct folded *a, const struct folded *b)
{
    uint8_t cost[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= a->length; i++)
        for (size_t j = 0; j <= b->length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            int best = cost[i - 1][j - 1] + (a->text[i - 1] != b->text[j - 1]);
            best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a->text[i - 1] == b->text[j - 2] &&
                a->text[i - 2] == b->text[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    return cost[a->length][b->length];
}

static bool is_part_of(const struct folded *part, const struct folded *whole)
{
    return part->length >= 3 && strstr(whole->text, part->text);
}

const char *suggest_nearest(const char *word, const char *const *names)
{
    const struct folded typed = fold(word);
    const size_t slips = MIN((typed.length + 2) / 4, 3);
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (; *names; names++) {
        const struct folded name = fold(*names);
        const size_t distance = edit_distance(&typed, &name);
        const bool part = is_part_of(&typed, &name) || is_part_of(&name, &typed);
        /* Of two as near, a name cut short is likelier than a wrong letter. */
        const size_t rank = 2 * distance + !part;
        if (rank < least && (distance <= slips || part)) {
            nearest = *names;
            least = rank;
        }
    }
    return nearest;
}

bool suggest_unknown(const char *what, const char *word, const char *const *names,
                     struct error *err)
{
    const char *nearest = suggest_nearest(word, names);
    if (nearest)
        return fail(err, STATUS_USAGE, "unknown %s \"%.80s\"; did you mean \"%s\"?", what, word,
                    nearest);
    AUTO_FREE char *list = NULL;
    for (size_t i = 0; i <= MOST_LISTED && names[i]; i++)
        text_append(&list, ", ", "%s", i < MOST_LISTED ? names[i] : "...");
    return fail(err, STATUS_USAGE, "unknown %s \"%.80s\"; %s%s", what, word,
                list ? "the choices are " : "there are none", list ?: "");
}

ptrdiff_t suggest_choose(const char *what, const char *word, const char *const *names,
                         struct error *err)
{
    const ptrdiff_t index = suggest_find(word, names);
    if (index < 0)
        suggest_unknown(what, word, names, err);
    return index;
}
