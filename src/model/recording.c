/* Each code_ function both writes and reads, so that the two cannot disagree. */
#include "model/recording.h"

#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

#define WORD_BYTES sizeof(uint64_t)
#define GROUP_WORDS 64 /* that share a mask of those that changed */
#define MORE 0x80      /* in a byte of a varint: another follows */
#define VARINT_BYTES 10

typedef uint64_t any_word __attribute__((may_alias));

struct coder {
    struct blob *out; /* NULL when it reads */
    struct recording_input *in;
    bool damaged;
};

static void sample_init(struct arena *arena, struct sample *sample, const struct case_spec *spec)
{
    sample->hosts = arena_alloc(arena, spec->node_count, sizeof *sample->hosts);
    sample->links = arena_alloc(arena, spec->link_count, sizeof *sample->links);
    sample->flows = arena_alloc(arena, spec->flow_count, sizeof *sample->flows);
    sample->connections = arena_alloc(arena, spec->flow_count, sizeof *sample->connections);
}

static void totals_init(struct arena *arena, struct running_totals *totals,
                        const struct case_spec *spec)
{
    totals->flows = arena_alloc(arena, spec->flow_count, sizeof *totals->flows);
    totals->links = arena_alloc(arena, spec->link_count, sizeof *totals->links);
    totals->cpu.hosts = arena_alloc(arena, spec->node_count, sizeof *totals->cpu.hosts);
    totals->counters = arena_alloc(arena, spec->node_count, sizeof *totals->counters);
    totals->run_delay_ns = arena_alloc(arena, spec->node_count, sizeof *totals->run_delay_ns);
}

struct recording *recording_create(const struct case_spec *spec)
{
    struct arena *arena = arena_new();
    struct recording *recording = arena_alloc(arena, 1, sizeof *recording);
    *recording = (struct recording){.spec = spec, .arena = arena};
    sample_init(arena, &recording->sample, spec);
    sample_init(arena, &recording->written, spec);
    totals_init(arena, &recording->begin, spec);
    totals_init(arena, &recording->end, spec);
    recording->flows = arena_alloc(arena, spec->flow_count, sizeof *recording->flows);
    recording->hosts = arena_alloc(arena, spec->node_count, sizeof *recording->hosts);
    return recording;
}

void recording_free(struct recording *recording)
{
    for (size_t node = 0; node < recording->spec->node_count; node++) {
        free(recording->begin.counters[node]);
        free(recording->end.counters[node]);
    }
    for (size_t i = 0; i < recording->spec->flow_count; i++) {
        free(recording->sample.connections[i].items);
        free(recording->written.connections[i].items);
        durations_clear(&recording->flows[i].latency_s);
        histogram_clear(&recording->flows[i].connection_rtt_s);
    }
    free(recording->cpu_absent);
    free(recording->reference_version);
    free(recording->engine_notes);
    arena_free(recording->arena);
}

static uint8_t *put_varint(uint8_t *at, uint64_t number)
{
    for (; number >= MORE; number >>= 7)
        *at++ = (uint8_t)(number | MORE);
    *at++ = (uint8_t)number;
    return at;
}

static uint64_t take_varint(struct coder *coder)
{
    struct recording_input *in = coder->in;
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && in->length && !coder->damaged; shift += 7) {
        const uint8_t byte = (uint8_t)*in->data++;
        in->length--;
        number |= (uint64_t)(byte & ~MORE) << shift;
        if (!(byte & MORE))
            return number;
    }
    coder->damaged = true;
    return 0;
}

/* Returns `number` when it writes. */
static uint64_t code_number(struct coder *coder, uint64_t number)
{
    uint8_t bytes[VARINT_BYTES];
    if (!coder->out)
        return take_varint(coder);
    blob_append(coder->out, bytes, (size_t)(put_varint(bytes, number) - bytes));
    return number;
}

/* Of things that take a byte or more each. */
static size_t code_count(struct coder *coder, size_t count)
{
    count = code_number(coder, count);
    coder->damaged |= !coder->out && count > coder->in->length;
    return coder->damaged ? 0 : count;
}

/* This is most of what a sample costs beside its system calls. */
static void write_group(struct coder *coder, const any_word *now, any_word *before, size_t words)
{
    uint64_t mask = 0;
    for (size_t i = words; i-- > 0;)
        mask = 2 * mask + (now[i] != before[i]);
    struct blob *out = coder->out;
    out->data = grow_array(out->data, out->length + (1 + words) * VARINT_BYTES, &out->capacity, 1);
    uint8_t *end = put_varint((uint8_t *)out->data + out->length, mask);
    for (; mask; mask &= mask - 1) {
        const int i = __builtin_ctzll(mask);
        const uint64_t change = now[i] - before[i];
        end = put_varint(end, change << 1 ^ -(change >> 63)); /* a small fall is small too */
        before[i] = now[i];
    }
    *end = '\0';
    out->length = (size_t)((char *)end - out->data);
}

static void read_group(struct coder *coder, any_word *value, size_t words)
{
    for (uint64_t mask = take_varint(coder); mask; mask &= mask - 1) {
        const size_t i = (size_t)__builtin_ctzll(mask);
        const uint64_t number = take_varint(coder);
        if (i < words)
            value[i] += number >> 1 ^ -(number & 1);
    }
}

/*
 * Writes how `value` differs from `written`, which it updates, or from zeroes if that is NULL.
 * A reader's `value` holds the previous one, or zeroes.
 */
static void code_words(struct coder *coder, void *value, void *written, size_t size)
{
    for (size_t at = 0; at < size / WORD_BYTES; at += GROUP_WORDS) {
        const size_t words = MIN(size / WORD_BYTES - at, GROUP_WORDS);
        if (!coder->out)
            read_group(coder, (any_word *)value + at, words);
        else if (written)
            write_group(coder, (any_word *)value + at, (any_word *)written + at, words);
        else
            write_group(coder, (any_word *)value + at, (any_word[GROUP_WORDS]){0}, words);
    }
}

/* Each has its own masks, so that a struct can grow. */
static void code_each(struct coder *coder, void *values, void *written, size_t count, size_t size)
{
    for (size_t at = 0; at < count * size; at += size)
        code_words(coder, (char *)values + at, written ? (char *)written + at : NULL, size);
}

#define CODE_CHANGES(values, written, count)                               \
    do {                                                                   \
        _Static_assert(sizeof *(values) % WORD_BYTES == 0, "whole words"); \
        code_each(coder, values, written, count, sizeof *(values));        \
    } while (0)
#define CODE_ARRAY(values, count) CODE_CHANGES(values, NULL, count)
#define CODE(value) CODE_CHANGES(&(value), NULL, 1)

_Static_assert(!offsetof(struct flow_sample, ends) && !offsetof(struct connection_sample, ends),
               "the sockets come first");

/* A flow_sample or a connection_sample. */
static void code_with_sockets(struct coder *coder, void *value, void *written, size_t size)
{
    const size_t rest = SIDE_COUNT * sizeof(struct socket_sample);
    code_each(coder, value, written, SIDE_COUNT, sizeof(struct socket_sample));
    code_words(coder, (char *)value + rest, written ? (char *)written + rest : NULL, size - rest);
}

static void code_text(struct coder *coder, char **text)
{
    const size_t size = code_count(coder, *text ? strlen(*text) + 1 : 0);
    if (size && coder->out) {
        blob_append(coder->out, *text, size);
    } else if (size) {
        *text = memcpy(xcalloc(size + 1, 1), coder->in->data, size);
        coder->in->data += size;
        coder->in->length -= size;
    }
}

static void code_histogram(struct coder *coder, struct histogram *histogram)
{
    histogram->bucket_count = code_count(coder, histogram->bucket_count);
    if (!histogram->bucket_count)
        return;
    if (!coder->out) {
        histogram->capacity = histogram->bucket_count;
        histogram->buckets = xcalloc(histogram->capacity, sizeof *histogram->buckets);
    }
    CODE_ARRAY(histogram->buckets, histogram->bucket_count);
    CODE(histogram->count);
    CODE(histogram->sum);
    CODE(histogram->min);
    CODE(histogram->max);
}

/* A new place in a list starts from zeroes. */
static void resize(struct connection_list *list, size_t count)
{
    for (; list->count < count; list->count++) {
        list->items = grow_array(list->items, list->count, &list->capacity, sizeof *list->items);
        memset(&list->items[list->count], 0, sizeof *list->items);
    }
    list->count = count;
}

static void code_sample(struct coder *coder, struct recording *recording)
{
    const struct case_spec *spec = recording->spec;
    struct sample *sample = &recording->sample;
    struct sample *written = &recording->written;
    CODE_CHANGES(&sample->time_ns, &written->time_ns, 1);
    sample->measuring = code_number(coder, sample->measuring);
    CODE_CHANGES(sample->hosts, written->hosts, spec->node_count);
    CODE_CHANGES(sample->links, written->links, spec->link_count);
    for (size_t i = 0; i < spec->flow_count; i++) {
        struct connection_list *list = &sample->connections[i];
        code_with_sockets(coder, &sample->flows[i], &written->flows[i], sizeof *sample->flows);
        resize(coder->out ? &written->connections[i] : list, code_count(coder, list->count));
        for (size_t k = 0; k < list->count; k++)
            code_with_sockets(coder, &list->items[k],
                              coder->out ? &written->connections[i].items[k] : NULL,
                              sizeof *list->items);
    }
}

static void code_running_totals(struct coder *coder, const struct case_spec *spec,
                                struct running_totals *totals)
{
    CODE(totals->time_ns);
    for (size_t i = 0; i < spec->flow_count; i++)
        code_with_sockets(coder, &totals->flows[i], NULL, sizeof *totals->flows);
    CODE_ARRAY(totals->links, spec->link_count);
    CODE(totals->health);
    CODE_ARRAY(totals->cpu.hosts, spec->node_count);
    CODE(totals->cpu.link_ns);
    CODE(totals->cpu.busy_ns);
    CODE(totals->machine_busy_ns);
    CODE_ARRAY(totals->run_delay_ns, spec->node_count);
    for (size_t node = 0; node < spec->node_count; node++)
        code_text(coder, &totals->counters[node]);
}

static void code_totals(struct coder *coder, struct recording *recording)
{
    const struct case_spec *spec = recording->spec;
    code_running_totals(coder, spec, &recording->begin);
    code_running_totals(coder, spec, &recording->end);
    for (size_t i = 0; i < spec->flow_count; i++) {
        struct flow_record *flow = &recording->flows[i];
        CODE(flow->counts);
        code_histogram(coder, &flow->latency_s.finished);
        code_histogram(coder, &flow->latency_s.unfinished);
        code_histogram(coder, &flow->latency_s.entered);
        code_histogram(coder, &flow->connection_rtt_s);
    }
    CODE_ARRAY(recording->hosts, spec->node_count);
    CODE(recording->agent);
    code_text(coder, &recording->cpu_absent);
    code_text(coder, &recording->reference_version);
    code_text(coder, &recording->engine_notes);
}

/* False for a setup of another format. */
static bool code_part(struct coder *coder, struct recording *recording, enum recording_part part)
{
    const struct case_spec *spec = recording->spec;
    if (part == RECORDING_SAMPLE) {
        code_sample(coder, recording);
    } else if (part == RECORDING_TOTALS) {
        code_totals(coder, recording);
    } else if (code_number(coder, RECORDING_FORMAT) == RECORDING_FORMAT) {
        const size_t counts[] = {spec->node_count, spec->link_count, spec->flow_count};
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            coder->damaged |= code_number(coder, counts[i]) != counts[i];
        CODE(recording->setup);
        coder->damaged |= recording->setup.real_path && spec->node_count != PATH_NODES;
    } else {
        return coder->damaged;
    }
    return true;
}

void recording_write(struct recording *recording, enum recording_part part, struct blob *out)
{
    struct coder coder = {.out = out};
    code_number(&coder, part);
    code_part(&coder, recording, part);
}

bool recording_read(struct recording *recording, struct recording_input *input,
                    enum recording_part *part, struct error *err)
{
    struct coder coder = {.in = input};
    const uint64_t tag = take_varint(&coder);
    const bool in_order =
        recording->begun ? !recording->ended && tag > RECORDING_SETUP && tag <= RECORDING_TOTALS
                         : tag == RECORDING_SETUP;
    *part = in_order ? (enum recording_part)tag : RECORDING_SETUP;
    if (in_order && !code_part(&coder, recording, *part))
        return fail(err, STATUS_UNSUPPORTED, "the recording is in another format");
    if (!in_order || coder.damaged)
        return fail(err, STATUS_INVALID, "the recording is damaged or cut short");
    recording->begun = true;
    recording->ended = *part == RECORDING_TOTALS;
    return true;
}
