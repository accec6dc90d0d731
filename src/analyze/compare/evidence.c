/* What explains a change without deciding anything: TCP's counters and the kernel's functions. */
#include "analyze/compare/parts.h"

#include <string.h>
#include <uthash.h>

/* Dozens of counters are tried, so each must pass a stricter test than a metric. */
#define COUNTER_ERROR_RATE 0.01
#define COUNTER_THRESHOLD 0.05
#define FUNCTION_ERROR_RATE 0.05

/* What one counter or function came to in each run. A run that does not list it had none. */
struct run_counts {
    const char *host, *name;
    struct pair_values sample;
    double instructions[2], calls[2]; /* a function's, over all runs */
    double size;                      /* of the change, for sorting */
    UT_hash_handle hh;                /* by host and name */
};

struct counts_table {
    struct arena *scratch;
    const struct case_pair *pair;
    struct run_counts *head;
};

static struct run_counts *counts_for(struct counts_table *table, const char *host, const char *name)
{
    AUTO_FREE char *key = xasprintf("%s\n%s", host, name);
    struct run_counts *counts;
    HASH_FIND_STR(table->head, key, counts);
    if (counts)
        return counts;
    counts = arena_alloc(table->scratch, 1, sizeof *counts);
    *counts = (struct run_counts){host, name, sample_new(table->scratch, table->pair)};
    const char *kept = arena_strdup(table->scratch, key);
    HASH_ADD_KEYPTR(hh, table->head, kept, strlen(kept), counts);
    return counts;
}

static int largest_first(const struct run_counts *a, const struct run_counts *b)
{
    if (a->size != b->size)
        return a->size < b->size ? 1 : -1;
    return strcmp(a->name, b->name) ?: strcmp(a->host, b->host);
}

/* Adds one run's counts. False if the run lacks what it takes. */
typedef bool run_reader(struct counts_table *table, const struct run *run, enum when when,
                        size_t index);

/* The first of a chain by hh.next, the largest change first. NULL unless every run can be read. */
static const struct run_counts *gather(struct arena *scratch, const struct case_pair *pair,
                                       run_reader *read, bool relative)
{
    struct counts_table table = {scratch, pair};
    bool whole = pair->valid;
    for (enum when when = BEFORE; when <= AFTER; when++) {
        whole &= pair->used[when].count > 0;
        for (size_t i = 0; whole && i < pair->used[when].count; i++)
            whole = read(&table, &pair->used[when].items[i], when, i);
    }
    for (struct run_counts *counts = table.head; counts; counts = counts->hh.next) {
        const double before = sample_mean(&counts->sample, BEFORE);
        const double after = sample_mean(&counts->sample, AFTER);
        /* The 10 keeps a counter that went from 0 to 1 behind one that went from 500 to 900. */
        counts->size = fmax(0, fabs(after - before) / (relative ? before + after + 10 : 1));
    }
    HASH_SORT(table.head, largest_first);
    const struct run_counts *first = whole ? table.head : NULL;
    HASH_CLEAR(hh, table.head);
    return first;
}

static bool read_counters(struct counts_table *table, const struct run *run, enum when when,
                          size_t index)
{
    LIST_EACH (host, &run->hosts)
        LIST_EACH (counter, &host->counters)
            counts_for(table, host->name, counter->name)->sample.values[when][index] =
                counter->value;
    return run->hosts.count > 0;
}

static bool counter_changed(const struct pair_values *sample)
{
    const double before = sample_mean(sample, BEFORE);
    const double after = sample_mean(sample, AFTER);
    if (!(fabs(after - before) > COUNTER_THRESHOLD * before))
        return false;
    const double margin = margin_of(sample_difference(sample), COUNTER_ERROR_RATE);
    if (fabs(after - before) > margin)
        return true;
    /* One that moved in every run of one side and none of the other is news, however uneven. */
    const enum when when = before == 0 ? AFTER : BEFORE;
    bool always = before == 0 || after == 0;
    for (size_t i = 0; i < sample->counts[when]; i++)
        always &= sample->values[when][i] != 0;
    return always;
}

static bool read_profile(struct counts_table *table, const struct run *run, enum when when,
                         size_t index)
{
    const double acks = metrics_get(&run->metrics, METRIC_ACKS);
    if (!run->profile || !run->profile->functions.count || !(acks > 0))
        return false;
    const bool by_host = profile_has_hosts(run->profile);
    LIST_EACH (function, &run->profile->functions) {
        const struct host_share *hosts = function->hosts;
        const double instructions =
            by_host ? hosts[0].instructions + hosts[1].instructions : function->instructions;
        if (instructions == 0)
            continue;
        /* Static functions may share a name, and then share their counts. */
        struct run_counts *counts = counts_for(table, "", function->name);
        counts->sample.values[when][index] += instructions / acks;
        counts->instructions[when] += instructions;
        counts->calls[when] += by_host ? hosts[0].calls + hosts[1].calls : function->calls;
    }
    return true;
}

static struct function_change change_of_function(const struct run_counts *counts)
{
    const double before = finite_or_nan(counts->instructions[BEFORE] / counts->calls[BEFORE]);
    const double after = finite_or_nan(counts->instructions[AFTER] / counts->calls[AFTER]);
    const struct stats_difference change = sample_difference(&counts->sample);
    const double margin = margin_of(change, FUNCTION_ERROR_RATE);
    return (struct function_change){
        .name = counts->name,
        .change_per_call = after - before,
        .change_per_ack = change.mean,
        .low_per_ack = change.mean - margin,
        .high_per_ack = change.mean + margin,
        .before_per_ack = sample_mean(&counts->sample, BEFORE),
        .after_per_ack = sample_mean(&counts->sample, AFTER),
        .before_per_call = before,
        .after_per_call = after,
    };
}

void compare_evidence(struct arena *arena, const struct case_pair *pair,
                      struct compared_case *compared)
{
    AUTO(arena) *scratch = arena_new();
    const struct run_counts *counts;
    for (counts = gather(scratch, pair, read_counters, true); counts; counts = counts->hh.next)
        if (counter_changed(&counts->sample))
            *LIST_ADD(arena, &compared->counters) = (struct counter_change){
                counts->host, counts->name, sample_mean(&counts->sample, BEFORE),
                sample_mean(&counts->sample, AFTER)};
    for (counts = gather(scratch, pair, read_profile, false); counts; counts = counts->hh.next)
        *LIST_ADD(arena, &compared->functions) = change_of_function(counts);
}
