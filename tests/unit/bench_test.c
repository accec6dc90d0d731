#include "unit.h"

#include "analyze/replay/parts.h"
#include "base/json.h"
#include "bench/feed.h"
#include "bench/protocol.h"
#include "bench/tcpinfo.h"
#include "model/metric.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

static size_t encode(enum frame_type type, const char *body, char *out, size_t room)
{
    int ends[2];
    struct error err;
    ck_assert(pipe(ends) == 0 && frame_send(ends[1], type, body, strlen(body), &err));
    const ssize_t length = read(ends[0], out, room);
    close(ends[0]);
    close(ends[1]);
    return (size_t)length;
}

struct visited {
    struct blob bodies;
    int count;
    enum frame_type first, last;
};

static bool visit(void *context, const struct frame *frame, struct error *err)
{
    (void)err;
    struct visited *visited = context;
    blob_append(&visited->bodies, frame->body, frame->length);
    visited->first = visited->count++ ? visited->first : frame->type;
    visited->last = frame->type;
    return true;
}

START_TEST(frames_survive_any_cutting)
{
    char stream[128];
    size_t length = encode(FRAME_PROGRESS, "{\"elapsed_s\": 1}", stream, sizeof stream);
    length += encode(FRAME_DONE, "", stream + length, sizeof stream - length);

    AUTO_BLOB input = {0};
    struct visited visited = {0};
    struct error err;
    for (size_t at = 0; at < length; at += (size_t)_i) {
        blob_append(&input, stream + at, MIN((size_t)_i, length - at));
        ck_assert(frames_take(&input, visit, &visited, &err));
    }
    AUTO_BLOB bodies = visited.bodies;
    ck_assert(visited.count == 2 && visited.first == FRAME_PROGRESS && visited.last == FRAME_DONE);
    ck_assert_uint_eq(input.length, 0);
    AUTO(arena) *arena = arena_new();
    struct frame frame = {FRAME_PROGRESS, bodies.data, bodies.length};
    const struct job_progress *body = frame_decode(&frame, arena, &job_progress_codec, &err);
    ck_assert(body->elapsed_s == 1);
    frame.length = 0;
    ck_assert(!frame_decode(&frame, arena, &job_progress_codec, &err));
}

START_TEST(a_foreign_stream_is_named)
{
    static const struct {
        size_t byte;
        const char *message;
    } damage[] = {{0, "does not speak"}, {4, "the same release"}, {6, "damaged"}, {8, "damaged"}};
    char stream[64];
    const size_t length = encode(FRAME_HELLO, "{}", stream, sizeof stream);
    stream[damage[_i].byte] = 0x7f;
    AUTO_BLOB input = {0};
    struct error err;
    blob_append(&input, stream, length);
    ck_assert(!frames_take(&input, visit, NULL, &err));
    assert_contains(err.text, damage[_i].message);
}

/* Appends the bodies of the frames that wait in the pipe, and returns the type of the last. */
static enum frame_type drain(int pipe, struct blob *bodies)
{
    AUTO_BLOB input = {0};
    char data[65536];
    for (ssize_t got; (got = read(pipe, data, sizeof data)) > 0;)
        blob_append(&input, data, (size_t)got);
    struct visited visited = {*bodies};
    ck_assert(frames_take(&input, visit, &visited, &(struct error){0}));
    *bodies = visited.bodies;
    return visited.last;
}

/* The pipe does not block, so a feed that would have waited for its reader fails. */
START_TEST(a_busy_parent_does_not_hold_up_the_sampler)
{
    int ends[2];
    struct error err;
    ck_assert(pipe2(ends, O_NONBLOCK) == 0 && fcntl(ends[0], F_SETPIPE_SZ, 1 << 20) > 0);
    AUTO_FEED feed = {ends[1]};
    AUTO_BLOB written = {0};
    AUTO_BLOB arrived = {0};
    for (int sample = 0; sample < 6000; sample++) {
        char part[1000];
        memset(part, sample, sizeof part);
        blob_append(&written, part, sizeof part);
        blob_append(&feed.bytes, part, sizeof part);
        ck_assert(feed_send_samples(&feed, &err));
        if (sample == 100)
            ck_assert_int_eq(drain(ends[0], &arrived), 0); /* a short run sends nothing */
        if (sample >= 3000)
            drain(ends[0], &arrived);
    }
    ck_assert_uint_lt(feed.bytes.length, 128 << 10); /* it has caught up */
    ck_assert(feed_send_result(&feed, &err));
    ck_assert_int_eq(drain(ends[0], &arrived), FRAME_RESULT);
    ck_assert_uint_eq(arrived.length, written.length);
    ck_assert(memcmp(arrived.data, written.data, written.length) == 0);
    close(ends[0]);
    close(ends[1]);
}

START_TEST(thinning_keeps_spikes_dips_and_order)
{
    const struct series_layout layout = {SERIES_RTT_S, SERIES_BUSY_S, SERIES_RTT_S,
                                         SERIES_CWND_BYTES};
    AUTO(arena) *arena = arena_new();
    struct series series = series_new(arena, layout, 64);
    for (int i = 0; i < 100000; i++)
        series_add(&series, (double[SERIES_COLUMN_COUNT]){
                                i, [SERIES_RTT_S] = i == 1234 ? 9 : 1,
                                [SERIES_CWND_BYTES] = i == 77777 ? 0 : 5, [SERIES_BUSY_S] = NAN});
    const struct time_series *thinned = series_columns(&series, arena);
    const struct numbers *times = &thinned->columns[SERIES_TIME_S];
    ck_assert(times->count > 32 && times->count <= 64);
    ck_assert_ptr_null(thinned->columns[SERIES_BUSY_S].items);
    int kept = 0;
    for (size_t i = 0; i < times->count; i++) {
        const double time = times->items[i];
        kept += time == 1234 || time == 77777;
        ck_assert(i == 0 || time > times->items[i - 1]);
    }
    ck_assert_int_eq(kept, 2);
}

START_TEST(only_counters_that_moved_are_kept)
{
    AUTO(arena) *arena = arena_new();
    const struct named_numbers moved =
        counters_between(arena,
                         "Ip: InReceives\nIp: 1\nTcp: MaxConn CurrEstab "
                         "InSegs\nTcp: -1 0 5\nTcpExt: A B\nTcpExt: 0 7\n",
                         "Ip: InReceives\nIp: 9\nTcp: MaxConn CurrEstab "
                         "InSegs\nTcp: -1 1 8\nTcpExt: A B\nTcpExt: 2 7\n");
    ck_assert_uint_eq(moved.count, 2);
    ck_assert_double_eq(named_numbers_get(&moved, "TcpInSegs"), 3);
    ck_assert_double_eq(named_numbers_get(&moved, "TcpExtA"), 2);
}

START_TEST(segment_counts_go_on_past_32_bits)
{
    struct socket_totals before = {0};
    for (uint64_t count = 0; count < UINT64_C(3) << 32; count += 999999937) {
        struct socket_totals now = {.segments_in = (uint32_t)count, .data_segments_out = 7};
        socket_totals_unwrap(&now, &before);
        ck_assert_uint_eq(now.segments_in, count);
        ck_assert_uint_eq(now.data_segments_out, 7);
        before = now;
    }
}

START_TEST(memory_pressure_counts_from_a_namespaces_birth)
{
    const char *const pressed = "TcpExt: TCPMemoryPressures TCPTimeouts\nTcpExt: 1 5\n";
    ck_assert_double_eq(counters_total(COUNTERS_MEMORY_PRESSURES, "", pressed), 1);
    ck_assert_double_eq(counters_total(COUNTERS_MEMORY_PRESSURES, pressed, pressed), 0);
}

UNIT_SUITE("bench")
{
    tcase_add_test(tests, segment_counts_go_on_past_32_bits);
    tcase_add_test(tests, memory_pressure_counts_from_a_namespaces_birth);
    tcase_add_loop_test(tests, frames_survive_any_cutting, 1, 16);
    tcase_add_loop_test(tests, a_foreign_stream_is_named, 0, 4);
    tcase_add_test(tests, a_busy_parent_does_not_hold_up_the_sampler);
    tcase_add_test(tests, thinning_keeps_spikes_dips_and_order);
    tcase_add_test(tests, only_counters_that_moved_are_kept);
}
