#include "unit.h"

#include "analyze/replay/selfcheck.h"

/* A path of 100 ms, on which an undisturbed flow at 100 Mbit/s leaves slow start at 1,058. */
static const struct {
    double rate_bps, held_ms, exit_segments;
    bool overflow;
    double opening_share;
    const char *finding;
    double idle_share;
} runs[] = {
    {95.6e6, 0.3, 1058, false, 0, NULL},
    {95.6e6, 4, 1704, true, 0, "too late"},
    {95.6e6, 60, 89, false, 1, "too early"},
    {95.6e6, 4, 1059, true, 0, NULL},   /* it left where it always does */
    {95.6e6, 4, 2569, false, 0, NULL},  /* the overflow was over before the measured time */
    {95.6e6, 0.3, 1704, true, 0, NULL}, /* TCP's own doing */
    {95.6e6, 4, 89, false, 1, NULL},    /* too short to look like a queue */
    {95.6e6, 60, 700, false, 0, NULL},  /* the window had caught up */
    {9.56e6, 4, 200, true, 0, NULL},    /* ACKs this far apart make no train */
    {95.6e6, 14, 340, false, 0, "too early", 0.022}, /* it had all but caught up */
    {95.6e6, 14, 568, false, 0, NULL, 0.001},
    {95.6e6, 7, 89, false, 1, "too early"}, /* late both ways */
};

START_TEST(a_moved_exit_is_invalid_where_it_shows)
{
    const struct slow_start_exit exit = {1448 * runs[_i].exit_segments,
                                         runs[_i].held_ms / 1e3,
                                         runs[_i].rate_bps,
                                         0.1,
                                         runs[_i].overflow,
                                         runs[_i].opening_share,
                                         runs[_i].idle_share};
    AUTO(arena) *arena = arena_new();
    struct run run = {0};
    selfcheck_slow_start(&exit, arena, &run);
    ck_assert_uint_eq(run.problems.count, runs[_i].finding != NULL);
    if (runs[_i].finding)
        assert_contains(run.problems.items[0], runs[_i].finding);
}

UNIT_SUITE("hystart")
{
    tcase_add_loop_test(tests, a_moved_exit_is_invalid_where_it_shows, 0, COUNT_OF(runs));
}
