#include "unit.h"

#include "model/recording.h"

#include <stdlib.h>

static const struct case_spec spec = {.node_count = 2, .link_count = 2, .flow_count = 2};

static void set_connections(struct connection_list *list, uint64_t first, size_t count)
{
    for (list->count = 0; list->count < count; list->count++) {
        list->items = grow_array(list->items, list->count, &list->capacity, sizeof *list->items);
        struct connection_sample *item = memset(&list->items[list->count], 0, sizeof *item);
        item->connection = first + list->count;
        item->ends[SIDE_RECEIVER].bbr_pacing_gain = 1 / (double)item->connection;
    }
}

/* Values that rise, fall and wrap, in lists that grow, shift, shrink and grow again. */
static void set_sample(struct sample *sample, size_t step)
{
    static const uint64_t values[] = {1, UINT64_MAX, 0, UINT64_C(1) << 63, 127, 128};
    static const size_t counts[] = {1, 3, 3, 0, 2, 40};
    sample->time_ns = (int64_t)step * 1000 - 2000;
    sample->measuring = step % 2;
    sample->hosts[1].thread_ns = (int64_t)step;
    sample->links[1].bytes = values[step];
    sample->flows[0].ends[SIDE_SENDER].sent_bytes = values[step];
    sample->flows[1].finished_ns = (int64_t)values[5 - step];
    set_connections(&sample->connections[1], step + 1, counts[step]);
}

#define STEPS 6

static struct blob write_all_parts(void)
{
    struct blob bytes = {0};
    AUTO(recording) *recording = recording_create(&spec);
    recording->setup.delay_stretch = 1.0002;
    recording_write(recording, RECORDING_SETUP, &bytes);
    for (size_t step = 0; step < STEPS; step++) {
        set_sample(&recording->sample, step);
        recording_write(recording, RECORDING_SAMPLE, &bytes);
    }
    recording->begin.counters[0] = xstrdup("");
    recording->end.counters[1] = xstrdup("Tcp: InSegs\nTcp: 7\n");
    recording->end.cpu.hosts[1].softirq_ns = 5;
    recording->agent.missed_captures = 9;
    for (int i = 1; i <= 100; i++)
        histogram_add(&recording->flows[1].connection_rtt_s, i * 1e-3);
    recording_write(recording, RECORDING_TOTALS, &bytes);
    return bytes;
}

static void read_part(struct recording *recording, struct recording_input *input,
                      enum recording_part expected)
{
    struct error err;
    enum recording_part part;
    ck_assert_msg(recording_read(recording, input, &part, &err), "%s", err.text);
    ck_assert_int_eq(part, expected);
}

START_TEST(what_is_read_is_what_was_written)
{
    AUTO_BLOB bytes = write_all_parts();
    struct recording_input input = {bytes.data, bytes.length};
    AUTO(recording) *recording = recording_create(&spec);
    AUTO(recording) *model = recording_create(&spec);
    const struct sample *got = &recording->sample;
    struct sample *due = &model->sample;
    read_part(recording, &input, RECORDING_SETUP);
    ck_assert(recording->setup.delay_stretch == 1.0002);
    for (size_t step = 0; step < STEPS; step++) {
        read_part(recording, &input, RECORDING_SAMPLE);
        set_sample(due, step);
        ck_assert(got->time_ns == due->time_ns && got->measuring == due->measuring);
        ck_assert_mem_eq(got->hosts, due->hosts, 2 * sizeof *due->hosts);
        ck_assert_mem_eq(got->links, due->links, 2 * sizeof *due->links);
        ck_assert_mem_eq(got->flows, due->flows, 2 * sizeof *due->flows);
        ck_assert_uint_eq(got->connections[1].count, due->connections[1].count);
        ck_assert_mem_eq(got->connections[1].items, due->connections[1].items,
                         due->connections[1].count * sizeof(struct connection_sample));
    }
    read_part(recording, &input, RECORDING_TOTALS);
    ck_assert(input.length == 0 && !recording->begin.counters[1]);
    ck_assert_str_eq(recording->begin.counters[0], "");
    ck_assert_str_eq(recording->end.counters[1], "Tcp: InSegs\nTcp: 7\n");
    ck_assert(recording->end.cpu.hosts[1].softirq_ns == 5 && recording->agent.missed_captures == 9);
    const struct histogram *rtts = &recording->flows[1].connection_rtt_s;
    ck_assert(rtts->count == 100 && rtts->max == 0.1);
    ck_assert_double_eq_tol(histogram_quantile(rtts, 0.5), 0.05, 0.001);
}

static bool is_whole(const struct case_spec *of, const char *data, size_t length, struct error *err)
{
    AUTO(recording) *recording = recording_create(of);
    enum recording_part part;
    for (struct recording_input input = {data, length}; input.length || !recording->ended;)
        if (!recording_read(recording, &input, &part, err))
            return false;
    return true;
}

START_TEST(a_cut_or_foreign_recording_is_refused)
{
    struct error err;
    AUTO_BLOB bytes = write_all_parts();
    ck_assert(is_whole(&spec, bytes.data, bytes.length, &err));
    for (size_t length = 0; length < bytes.length; length++)
        ck_assert(!is_whole(&spec, bytes.data, length, &err) && strstr(err.text, "cut short"));
    ck_assert(!is_whole(&spec, bytes.data, bytes.length + 1, &err));

    const struct case_spec other = {.node_count = 2, .link_count = 2, .flow_count = 1};
    ck_assert(!is_whole(&other, bytes.data, bytes.length, &err));
    bytes.data[1] ^= 1;
    ck_assert(!is_whole(&spec, bytes.data, bytes.length, &err));
    assert_contains(err.text, "another format");
}

UNIT_SUITE("recording")
{
    tcase_add_test(tests, what_is_read_is_what_was_written);
    tcase_add_test(tests, a_cut_or_foreign_recording_is_refused);
}
