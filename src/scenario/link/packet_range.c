/* Packets by their numbers: 7, a run such as 60-99, or every ninth of one, 330-897/9. */
#include "scenario/internal.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const struct key packet_number = {.kind = KEY_COUNT, .min = 1, .max = 1e15};

/* Moves past `sign` and a number, where *text has them. */
static bool take_number(const char **text, const char *sign, uint64_t *number)
{
    const char *at = *text + strspn(*text, " ");
    if (strncmp(at, sign, strlen(sign)) != 0)
        return false;
    at += strlen(sign);
    at += strspn(at, " ");
    if (!isdigit((unsigned char)*at))
        return false;
    char *end;
    *number = strtoull(at, &end, 10);
    *text = end;
    return true;
}

/* False for what does not begin as a range does. Otherwise *text is what is left over. */
static bool take_range(const char **text, struct packet_range *range)
{
    range->step = 1;
    if (!take_number(text, "", &range->first) ||
        !(take_number(text, "-", &range->last) || take_number(text, "\u2013", &range->last)))
        return false;
    take_number(text, "/", &range->step);
    return true;
}

json_t *packet_range_clean(const json_t *value, const char *text, struct error *err)
{
    const char *rest = text;
    struct packet_range range;
    if (!take_range(&rest, &range))
        return value_clean(&packet_number, value, err);
    if (*rest || !range.step)
        return fail_null(err, STATUS_USAGE,
                         "\"%.60s\" is not a range such as 60-99, or 60-99/3 for every third",
                         text);
    if (!range.first || range.last < range.first ||
        (double)MAX(range.last, range.step) > packet_number.max)
        return fail_null(err, STATUS_USAGE, "\"%.60s\" must rise, from 1 to at most 1e15", text);
    return range.step == 1 ? json_sprintf("%" PRIu64 "-%" PRIu64, range.first, range.last)
                           : json_sprintf("%" PRIu64 "-%" PRIu64 "/%" PRIu64, range.first,
                                          range.last, range.step);
}

static int earliest_first(const void *left, const void *right)
{
    const struct packet_range *a = left;
    const struct packet_range *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

struct packet_ranges packet_ranges_read(struct arena *arena, const json_t *list)
{
    struct packet_ranges ranges = {0};
    if (!value_count(list))
        return ranges;
    LIST_ALLOC(arena, &ranges, value_count(list));
    for (size_t i = 0; i < ranges.count; i++) {
        const char *text = json_string_value(value_at(list, i));
        const uint64_t number = (uint64_t)json_integer_value(value_at(list, i));
        ranges.items[i] = (struct packet_range){number, number, 1};
        if (text)
            take_range(&text, &ranges.items[i]);
    }
    qsort(ranges.items, ranges.count, sizeof *ranges.items, earliest_first);
    return ranges;
}
