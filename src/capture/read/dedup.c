#include "capture/read/tcpdump.h"

/* So many lines like the first ones are the trace beginning anew, even with nothing between. */
#define RESTART_LINES 8
#define MAX_PROBES 64

void dedup_add_line(struct dedup *dedup, bool after_prose, bool earlier)
{
    dedup->lines = grow_array(dedup->lines, dedup->count, &dedup->capacity, sizeof(*dedup->lines));
    dedup->lines[dedup->count++] =
        (struct dedup_line){.after_prose = after_prose, .earlier = earlier};
}

/* How many lines from `later` on, within its excerpt, equal those from `first` on. */
static size_t match(const struct dedup *dedup, size_t first, size_t later, size_t limit)
{
    const struct dedup_line *lines = dedup->lines;
    size_t length = 0;
    while (length < limit && first + length < later && later + length < dedup->count &&
           lines[first + length].digest == lines[later + length].digest &&
           !(length && lines[later + length].begins))
        length++;
    return length;
}

/* Returns whether there are several. */
static bool find_excerpts(struct dedup *dedup, bool intervals)
{
    struct dedup_line *lines = dedup->lines;
    size_t interruptions = 0;
    for (size_t i = 1; i < dedup->count; i++)
        interruptions += lines[i].after_prose;
    /* What stands between most packets is their dumps, or pieces of wrapped lines. */
    const bool prose = interruptions < RESTART_LINES || interruptions * 8 < dedup->count;
    bool several = false;
    for (size_t i = 1; i < dedup->count; i++) {
        const bool restarts = i > 2 && lines[0].digest != lines[1].digest &&
                              match(dedup, 0, i, RESTART_LINES) == MIN(i, RESTART_LINES);
        lines[i].begins =
            (prose && lines[i].after_prose) || (!intervals && lines[i].earlier) || restarts;
        several |= lines[i].begins;
    }
    return several;
}

/* A slot holds a line's index plus one. In a crowded spot, an old line is forgotten. */
static size_t *slot_for(size_t *table, size_t size, const struct dedup_line *lines, size_t line)
{
    size_t at = lines[line].digest % size;
    for (int probes = 0;
         probes < MAX_PROBES && table[at] && lines[table[at] - 1].digest != lines[line].digest;
         probes++)
        at = (at + 1) % size;
    return &table[at];
}

static bool is_boundary(const struct dedup *dedup, size_t line)
{
    return line == 0 || line == dedup->count || dedup->lines[line].begins;
}

static void drop_copy(struct dedup *dedup, size_t first, size_t later, size_t length)
{
    const bool first_whole = is_boundary(dedup, first) && is_boundary(dedup, first + length);
    const bool later_whole = is_boundary(dedup, later) && is_boundary(dedup, later + length);
    const bool excerpt_first = first_whole && !later_whole;
    if (excerpt_first || is_boundary(dedup, later))
        for (size_t i = 0; i < length; i++)
            dedup->lines[(excerpt_first ? first : later) + i].dropped = true;
}

void dedup_find(struct dedup *dedup, bool intervals)
{
    if (!find_excerpts(dedup, intervals))
        return;
    const size_t size = 2 * dedup->count + 1;
    AUTO_FREE size_t *table = xcalloc(size, sizeof(*table));
    for (size_t i = 0, matched_to = 0; i < dedup->count; i++) {
        size_t *slot = slot_for(table, size, dedup->lines, i);
        if (*slot && i >= matched_to && (is_boundary(dedup, i) || is_boundary(dedup, *slot - 1))) {
            const size_t length = match(dedup, *slot - 1, i, SIZE_MAX);
            drop_copy(dedup, *slot - 1, i, length);
            matched_to = i + length;
        }
        if (!dedup->lines[i].dropped && (!*slot || dedup->lines[*slot - 1].dropped ||
                                         dedup->lines[*slot - 1].digest != dedup->lines[i].digest))
            *slot = i + 1;
    }
}
