#include "analyze/diagnose/tally.h"

#include "base/clock.h"
#include "base/memory.h"

#include <stdlib.h>

static void append(struct span_list *list, struct span span)
{
    list->spans = grow_array(list->spans, list->count, &list->capacity, sizeof span);
    list->spans[list->count++] = span;
}

static int64_t end_of(const struct span *span)
{
    return span->start_ns + span->duration_ns;
}

/* Joins neighbours into spans of at least `grain_ns`, each named after its leading cause. */
static void coarsen(struct span_list *list, int64_t grain_ns)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count;) {
        struct span joined = list->spans[i];
        int64_t time_ns[CAUSE_COUNT] = {0};
        do {
            const struct span *span = &list->spans[i++];
            time_ns[span->cause] += span->duration_ns;
            if (time_ns[span->cause] > time_ns[joined.cause])
                joined.cause = span->cause;
            joined.duration_ns = end_of(span) - joined.start_ns;
        } while (i < list->count && joined.duration_ns < grain_ns &&
                 list->spans[i].duration_ns < grain_ns);

        struct span *last = kept ? &list->spans[kept - 1] : NULL;
        if (last && last->cause == joined.cause)
            last->duration_ns = end_of(&joined) - last->start_ns;
        else
            list->spans[kept++] = joined;
    }
    list->count = kept;
}

void tally_add(struct tally *tally, struct span span)
{
    if (span.duration_ns <= 0)
        return;
    tally->time_ns[span.cause] += span.duration_ns;

    struct span_list *list = &tally->timeline;
    struct span *last = list->count ? &list->spans[list->count - 1] : NULL;
    if (last && end_of(&span) <= end_of(last))
        return;
    if (last && span.start_ns < end_of(last))
        span = (struct span){span.cause, end_of(last), end_of(&span) - end_of(last)};
    if (last && last->cause == span.cause && end_of(last) >= span.start_ns) {
        last->duration_ns = end_of(&span) - last->start_ns;
        return;
    }
    /* With this grain, at most a quarter of the limit can be long spans. */
    if (last && list->count == TALLY_MAX_SPANS)
        coarsen(list, (end_of(last) - list->spans[0].start_ns) / (TALLY_MAX_SPANS / 4) + 1);
    if (list->count < TALLY_MAX_SPANS)
        append(list, span);
}

static struct stall_stats *stalls_of(struct tally *tally, enum cause cause)
{
    if (!tally->stalls[cause])
        tally->stalls[cause] = xcalloc(1, sizeof(struct stall_stats));
    return tally->stalls[cause];
}

static int longest_first(const void *left, const void *right)
{
    const struct span *a = left;
    const struct span *b = right;
    if (a->duration_ns != b->duration_ns)
        return a->duration_ns > b->duration_ns ? -1 : 1;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

void tally_add_stall(struct tally *tally, struct span stall)
{
    struct stall_stats *stats = stalls_of(tally, stall.cause);
    if (stats->lengths_s.count)
        histogram_add(&stats->periods_s, seconds_of(stall.start_ns - stats->last_start_ns));
    histogram_add(&stats->lengths_s, seconds_of(stall.duration_ns));
    stats->last_start_ns = stall.start_ns;

    struct span_list *list = &tally->longest_stalls;
    if (list->count == TALLY_MAX_SPANS) {
        qsort(list->spans, list->count, sizeof stall, longest_first);
        list->count /= 2;
    }
    append(list, stall);
}

void tally_merge(struct tally *into, const struct tally *from)
{
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        into->time_ns[cause] += from->time_ns[cause];
        if (!from->stalls[cause])
            continue;
        histogram_merge(&stalls_of(into, cause)->lengths_s, &from->stalls[cause]->lengths_s);
        histogram_merge(&stalls_of(into, cause)->periods_s, &from->stalls[cause]->periods_s);
    }
}

void tally_move(struct tally *tally, enum cause from, enum cause to, int64_t time_ns)
{
    time_ns = MIN(time_ns, tally->time_ns[from]);
    for (size_t i = 0; i < tally->timeline.count && 2 * time_ns > tally->time_ns[from]; i++)
        if (tally->timeline.spans[i].cause == from)
            tally->timeline.spans[i].cause = to;
    tally->time_ns[from] -= time_ns;
    tally->time_ns[to] += time_ns;
}

int64_t tally_total_ns(const struct tally *tally)
{
    int64_t total_ns = 0;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        total_ns += tally->time_ns[cause];
    return total_ns;
}

double tally_share(const struct tally *tally, enum cause cause)
{
    return (double)tally->time_ns[cause] / (double)MAX(tally_total_ns(tally), 1);
}

enum cause tally_leader(const struct tally *tally)
{
    enum cause leader = CAUSE_UNKNOWN;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (tally->time_ns[cause] > tally->time_ns[leader])
            leader = cause;

    /* A restart needs a pause, which is often the longer of the two, but only one is a fault. */
    const int64_t working_ns = tally_total_ns(tally) - tally->time_ns[CAUSE_THINK_TIME];
    if (leader == CAUSE_THINK_TIME && 5 * tally->time_ns[CAUSE_IDLE_RESTART] > 2 * working_ns)
        return CAUSE_IDLE_RESTART;
    return leader;
}

void tally_clear(struct tally *tally)
{
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (!tally->stalls[cause])
            continue;
        histogram_clear(&tally->stalls[cause]->lengths_s);
        histogram_clear(&tally->stalls[cause]->periods_s);
        free(tally->stalls[cause]);
    }
    free(tally->longest_stalls.spans);
    free(tally->timeline.spans);
    *tally = (struct tally){0};
}
