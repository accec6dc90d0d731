/* What explains a change without deciding anything: TCP's counters and the kernel's functions. */
#include "analyze/compare/parts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Dozens of counters are tried, so each must pass a stricter test than a metric. */
#define COUNTER_ERROR_RATE 0.01
#define COUNTER_THRESHOLD 0.05
#define FUNCTION_ERROR_RATE 0.05

/* What one counter or function came to in each run. A run that does not list it had none. */
struct entry {
    const char *host, *name;
    struct sample *sample;
    double instructions[SIDES], calls[SIDES]; /* a function's, over all runs */
    double size;                              /* of the change, for sorting */
};

struct entries {
    const struct case_pair *pair;
    json_t *index; /* from host and name to the place in `items` */
    struct entry *items;
    size_t count, capacity;
};

static void entries_free(struct entries *entries)
{
    for (size_t i = 0; i < entries->count; i++)
        sample_free(entries->items[i].sample);
    json_decref(entries->index);
    free(entries->items);
    free(entries);
}
DEFINE_AUTO(entries)

static struct entry *entry_for(struct entries *entries, const char *host, const char *name)
{
    AUTO_FREE char *key = xasprintf("%s\n%s", host, name);
    const json_t *place = json_object_get(entries->index, key);
    if (place && entries->items)
        return &entries->items[json_integer_value(place)];
    json_object_set_new(entries->index, key, json_integer((json_int_t)entries->count));
    entries->items =
        grow_array(entries->items, entries->count, &entries->capacity, sizeof *entries->items);
    entries->items[entries->count] = (struct entry){host, name, sample_new(entries->pair)};
    return &entries->items[entries->count++];
}

static int largest_first(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    if (a->size != b->size)
        return a->size < b->size ? 1 : -1;
    return strcmp(a->name, b->name) ?: strcmp(a->host, b->host);
}

/* Adds one run's entries. False if the run lacks what it takes. */
typedef bool run_reader(struct entries *entries, const json_t *run, enum side side, size_t index);

/* Sorted by the size of the change. Empty unless every run can be read. */
static struct entries *gather(const struct case_pair *pair, run_reader *read, bool relative)
{
    struct entries *entries = xcalloc(1, sizeof *entries);
    *entries = (struct entries){.pair = pair, .index = json_object()};
    bool whole = pair->valid;
    for (enum side side = BEFORE; side < SIDES; side++) {
        whole &= json_array_size(pair->runs[side]) > 0;
        for (size_t i = 0; whole && i < json_array_size(pair->runs[side]); i++)
            whole = read(entries, json_array_get(pair->runs[side], i), side, i);
    }
    while (!whole && entries->count)
        sample_free(entries->items[--entries->count].sample);
    for (size_t i = 0; i < entries->count; i++) {
        const double before = sample_mean(entries->items[i].sample, BEFORE);
        const double after = sample_mean(entries->items[i].sample, AFTER);
        /* The 10 keeps a counter that went from 0 to 1 behind one that went from 500 to 900. */
        entries->items[i].size =
            fmax(0, fabs(after - before) / (relative ? before + after + 10 : 1));
    }
    if (entries->count)
        qsort(entries->items, entries->count, sizeof *entries->items, largest_first);
    return entries;
}

static bool read_counters(struct entries *entries, const json_t *run, enum side side, size_t index)
{
    size_t i;
    const json_t *host;
    json_array_foreach (json_object_get(run, "hosts"), i, host) {
        const char *name;
        const json_t *value;
        json_object_foreach (json_object_get(host, "counters"), name, value)
            entry_for(entries, json_get_text(host, "name"), name)->sample->values[side][index] =
                json_as_figure(value);
    }
    return json_is_array(json_object_get(run, "hosts"));
}

static bool counter_changed(const struct sample *sample)
{
    const double before = sample_mean(sample, BEFORE);
    const double after = sample_mean(sample, AFTER);
    if (!(fabs(after - before) > COUNTER_THRESHOLD * before))
        return false;
    const double margin = margin_of(sample_difference(sample), COUNTER_ERROR_RATE);
    if (fabs(after - before) > margin)
        return true;
    /* One that moved in every run of one side and none of the other is news, however uneven. */
    const enum side side = before == 0 ? AFTER : BEFORE;
    bool always = before == 0 || after == 0;
    for (size_t i = 0; i < sample->counts[side]; i++)
        always &= sample->values[side][i] != 0;
    return always;
}

json_t *compare_counters(const struct case_pair *pair)
{
    AUTO(entries) *entries = gather(pair, read_counters, true);
    json_t *counters = json_array();
    for (size_t i = 0; i < entries->count; i++) {
        const struct entry *entry = &entries->items[i];
        if (!counter_changed(entry->sample))
            continue;
        json_t *counter = json_pack("{ssss}", "host", entry->host, "name", entry->name);
        for (enum side side = BEFORE; side < SIDES; side++)
            json_put_figure(counter, side_name(side), sample_mean(entry->sample, side));
        json_array_append_new(counters, counter);
    }
    return counters;
}

static bool read_profile(struct entries *entries, const json_t *run, enum side side, size_t index)
{
    const json_t *functions = json_object_get(json_object_get(run, "profile"), "functions");
    const double acks = json_get_figure(json_object_get(run, "metrics"), "acks");
    size_t i;
    const json_t *function;
    json_array_foreach (functions, i, function) {
        /* Static functions may share a name, and then share an entry. */
        struct entry *entry = entry_for(entries, "", json_get_text(function, "name"));
        const double instructions = json_get_figure(function, "instructions");
        entry->sample->values[side][index] += instructions / acks;
        entry->instructions[side] += instructions;
        entry->calls[side] += json_get_figure(function, "calls");
    }
    return json_array_size(functions) > 0 && acks > 0;
}

json_t *compare_functions(const struct case_pair *pair)
{
    AUTO(entries) *entries = gather(pair, read_profile, false);
    json_t *functions = json_array();
    for (size_t i = 0; i < entries->count; i++) {
        const struct entry *entry = &entries->items[i];
        const double before = entry->instructions[BEFORE] / entry->calls[BEFORE];
        const double after = entry->instructions[AFTER] / entry->calls[AFTER];
        const struct stats_difference change = sample_difference(entry->sample);
        const double margin = margin_of(change, FUNCTION_ERROR_RATE);
        json_t *function = json_pack("{ss}", "name", entry->name);
        json_put_figure(function, "change_per_call", after - before);
        json_put_figure(function, "change_per_ack", change.mean);
        json_put_figure(function, "low_per_ack", change.mean - margin);
        json_put_figure(function, "high_per_ack", change.mean + margin);
        json_put_figure(function, "before_per_ack", sample_mean(entry->sample, BEFORE));
        json_put_figure(function, "after_per_ack", sample_mean(entry->sample, AFTER));
        json_put_figure(function, "before_per_call", before);
        json_put_figure(function, "after_per_call", after);
        json_array_append_new(functions, function);
    }
    return functions;
}
