#include "base/lateness.h"

#include "base/memory.h"

#define FIRST_OCTAVE 12

size_t lateness_bucket(int64_t late_ns)
{
    if (late_ns < 1 << FIRST_OCTAVE)
        return 0;
    const int octave = 63 - __builtin_clzll((uint64_t)late_ns);
    return MIN(4 * (octave - FIRST_OCTAVE) + (late_ns >> (octave - 2) & 3), LATENESS_BUCKETS - 1);
}

struct lateness lateness_between(const struct lateness *before, const struct lateness *after)
{
    struct lateness gained;
    for (size_t i = 0; i < LATENESS_BUCKETS; i++)
        gained.counts[i] = after->counts[i] - before->counts[i];
    return gained;
}

int64_t lateness_of_worst(const struct lateness *lateness, double share)
{
    uint64_t total = 0;
    for (size_t i = 0; i < LATENESS_BUCKETS; i++)
        total += lateness->counts[i];
    uint64_t later = 0;
    for (size_t i = LATENESS_BUCKETS; i-- > 0;) {
        later += lateness->counts[i];
        if ((double)later > share * (double)total)
            return (int64_t)(5 + i % 4) << (FIRST_OCTAVE + i / 4 - 2);
    }
    return 0;
}
