#include "kernel/source/locate.h"

#include <string.h>

#define MAX_FUNCTION_LINES 2048

void locate_add_run(struct arena *arena, struct weighed_instructions *out, struct debuginfo *info,
                    const struct block_profile *profile, const struct symbols *symbols,
                    const char *function, const bool hosts[SIDE_COUNT], double weight)
{
    for (size_t b = 0; b < profile->block_count; b++) {
        const struct block_count *block = &profile->blocks[b];
        const double executions =
            weight * (double)(hosts[0] * block->executions[0] + hosts[1] * block->executions[1]);
        const struct symbol *symbol = executions > 0 ? symbols_find(symbols, block->address) : NULL;
        if (!symbol || strcmp(symbol->name, function) != 0)
            continue;
        uint64_t address = block->address;
        for (size_t i = 0; i < block->instructions; i++) {
            struct weighed_instruction *one = LIST_ADD(arena, out);
            one->depth = debuginfo_places(info, address, one->places);
            one->executions = executions;
            address += profile->lengths[block->first_length + i];
        }
    }
}

/* The lines of one function, inlined or not, on one side. */
struct line_costs {
    struct source_place path[MAX_INLINE_DEPTH]; /* the calls that lead to it, and its first line */
    double costs[MAX_FUNCTION_LINES];           /* from that line on */
    int count;
};

static bool is_within(const struct weighed_instruction *one, const struct line_costs *lines,
                      size_t depth)
{
    for (size_t i = 0; i < depth && one->depth > depth; i++)
        if (one->places[i].line != lines->path[i].line)
            return false;
    return one->depth > depth;
}

static void weigh_lines(const struct weighed_instructions *side, size_t depth,
                        struct line_costs *lines)
{
    const struct source_place *heaviest = NULL;
    double most = 0;
    LIST_EACH (one, side)
        if (is_within(one, lines, depth) && one->executions > most) {
            heaviest = &one->places[depth];
            most = one->executions;
        }
    memset(lines->costs, 0, sizeof lines->costs);
    lines->count = 0;
    if (!heaviest)
        return;
    struct source_place *first = memcpy(&lines->path[depth], heaviest, sizeof *first);
    for (int adding = 0; adding < 2; adding++) {
        LIST_EACH (one, side) {
            const struct source_place *place = &one->places[depth];
            if (!is_within(one, lines, depth) || strcmp(place->function, first->function) != 0 ||
                strcmp(place->file, first->file) != 0)
                continue;
            if (!adding) {
                first->line = MIN(first->line, place->line);
            } else if (place->line - first->line < MAX_FUNCTION_LINES) {
                lines->costs[place->line - first->line] += one->executions;
                lines->count = MAX(lines->count, place->line - first->line + 1);
            }
        }
    }
}

/* The offsets from `split` on are `shift` further down in the longer of the two. */
struct alignment {
    int split, shift;
};

static struct alignment align(const struct line_costs *shorter, const struct line_costs *longer)
{
    struct alignment best = {0, longer->count - shorter->count};
    double misfit = 0, least = 0;
    for (int at = 0; at < shorter->count; at++) {
        const double own = shorter->costs[at];
        misfit += MIN(own, longer->costs[at + best.shift]) - MIN(own, longer->costs[at]);
        if (misfit < least) {
            least = misfit;
            best.split = at + 1;
        }
    }
    return best;
}

/* The offsets of the pair of lines that differ most. One that has no match has -1 for it. */
static void find_largest_gain(const struct line_costs lines[2], int sign, int offsets[2],
                              int *split)
{
    const bool grew = lines[AFTER].count >= lines[BEFORE].count;
    const struct alignment alignment = align(&lines[!grew], &lines[grew]);
    double most = -INFINITY;
    *split = alignment.split;
    for (int at = 0; at < lines[grew].count; at++) {
        int pair[2];
        pair[grew] = at;
        pair[!grew] = at < alignment.split                     ? at
                      : at < alignment.split + alignment.shift ? -1
                                                               : at - alignment.shift;
        const double gain = sign * ((pair[AFTER] < 0 ? 0 : lines[AFTER].costs[pair[AFTER]]) -
                                    (pair[BEFORE] < 0 ? 0 : lines[BEFORE].costs[pair[BEFORE]]));
        if (gain > most) {
            most = gain;
            memcpy(offsets, pair, sizeof pair);
        }
    }
}

/* Helpers such as READ_ONCE or atomic_read are not where a patch to TCP is. */
static bool is_generic(const struct source_place *place)
{
    return strstr(place->file, "include/") && !strstr(place->file, "include/net/") &&
           !strstr(place->file, "/tcp.h") && !strstr(place->file, "/skbuff.h");
}

bool locate_line(const struct weighed_instructions sides[2], int sign, struct source_place *out)
{
    AUTO_FREE struct line_costs *lines = xcalloc(2, sizeof *lines);
    for (size_t depth = 0; depth < MAX_INLINE_DEPTH; depth++) {
        for (enum when when = BEFORE; when <= AFTER; when++)
            weigh_lines(&sides[when], depth, &lines[when]);
        struct source_place *places[2] = {&lines[BEFORE].path[depth], &lines[AFTER].path[depth]};
        if (!lines[AFTER].count ||
            (depth && (!lines[BEFORE].count || is_generic(places[AFTER]) ||
                       strcmp(places[BEFORE]->function, places[AFTER]->function) != 0)))
            return depth > 0;
        int offsets[2] = {0}, split;
        find_largest_gain(lines, sign, offsets, &split);
        places[BEFORE]->line += offsets[BEFORE];
        places[AFTER]->line += offsets[AFTER] < 0 ? split : offsets[AFTER];
        *out = *places[AFTER];
        if (offsets[BEFORE] < 0 || offsets[AFTER] < 0)
            break;
    }
    return true;
}
