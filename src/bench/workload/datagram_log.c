#include "bench/workload/datagram_log.h"

#include "base/memory.h"

#include <stdlib.h>

/* More than can overtake one datagram. */
#define MOST_WORDS (1 << 18)

struct datagram_log datagram_log_create(double count)
{
    size_t words = 16;
    while (words < MOST_WORDS && 64.0 * (double)words < count)
        words *= 2;
    return (struct datagram_log){xcalloc(words, sizeof(uint64_t)), 64 * words};
}

static uint64_t *word_of(const struct datagram_log *log, uint64_t number)
{
    return &log->seen[(number & (log->capacity - 1)) / 64];
}

static uint64_t bit_of(uint64_t number)
{
    return UINT64_C(1) << number % 64;
}

static bool datagram_log_has(const struct datagram_log *log, uint64_t number)
{
    return number <= log->highest &&
           (log->highest - number >= log->capacity || *word_of(log, number) & bit_of(number));
}

bool datagram_log_add(struct datagram_log *log, uint64_t number)
{
    if (datagram_log_has(log, number))
        return false;
    for (uint64_t gap = number; gap > log->highest && number - gap < log->capacity; gap--)
        *word_of(log, gap) &= ~bit_of(gap);
    *word_of(log, number) |= bit_of(number);
    log->highest = MAX(log->highest, number);
    log->arrived++;
    return true;
}

uint64_t datagram_log_missing(const struct datagram_log *log, uint64_t count)
{
    uint64_t arrived = log->arrived;
    for (uint64_t number = log->highest; number > count && arrived; number--)
        arrived -= datagram_log_has(log, number);
    return count - MIN(arrived, count);
}

void datagram_log_clear(struct datagram_log *log)
{
    free(log->seen);
    *log = (struct datagram_log){0};
}
