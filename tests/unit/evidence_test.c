/* The counters and functions that explain a comparison. */
#include "documents.h"

#define RUNS 3

static struct report *with_hosts(void)
{
    struct report *report = report_of(COUNTED, METRIC_ACKS, VALUES(100, 100, 100));
    for (size_t i = 0; i < RUNS; i++) {
        LIST_ADD_NEW(arena, &run_at(report, i)->hosts, run_host)->name = "right";
        LIST_ADD_NEW(arena, &run_at(report, i)->hosts, run_host)->name = "left";
        run_at(report, i)->profile = NEW(arena, profile);
    }
    return report;
}

/* As an agent does, it leaves out a counter that did not move. */
static void count(struct report *report, size_t host, const char *name, const double values[RUNS])
{
    for (size_t i = 0; i < RUNS; i++)
        if (values[i])
            named_numbers_set(arena, &run_at(report, i)->hosts.items[host].counters, name,
                              values[i]);
}

static const struct {
    double before[RUNS], after[RUNS];
    bool listed;
} counters[] = {
    {{100, 100, 100}, {106, 106, 106}, true},
    {{100, 100, 100}, {94, 94, 94}, true},
    {{100, 100, 100}, {105, 105, 105}, false},
    {{100, 100, 100}, {104, 104, 104}, false},
    {{100, 100, 100}, {108, 110, 112}, false}, /* it would pass at 5%, but not at 1% */
    {{100, 100, 100}, {110, 112, 114}, true},
    {{0, 0, 0}, {1, 9, 80}, true},
    {{1, 9, 80}, {0, 0, 0}, true},
    {{0, 0, 0}, {1, 0, 80}, false},
    {{1, 9, 0}, {0, 0, 0}, false},
    {{1, 1, 1}, {1, 9, 80}, false},
};

START_TEST(a_counter_is_listed_if_it_clearly_moved)
{
    struct report *before = with_hosts();
    struct report *after = with_hosts();
    count(before, 0, "TcpX", counters[_i].before);
    count(after, 0, "TcpX", counters[_i].after);
    ck_assert_uint_eq(compare(before, after)->cases.items->counters.count, counters[_i].listed);
}

#define EACH_RUN(value)     \
    (double[])              \
    {                       \
        value, value, value \
    }

START_TEST(counters_come_by_the_relative_size_of_their_change)
{
    struct report *before = with_hosts();
    struct report *after = with_hosts();
    count(after, 0, "Once", EACH_RUN(1));
    count(after, 1, "Once", EACH_RUN(1));
    count(after, 0, "Also", EACH_RUN(1));
    count(before, 0, "Many", EACH_RUN(10000));
    count(after, 0, "Many", EACH_RUN(9000));
    count(before, 1, "Some", EACH_RUN(900));
    count(after, 1, "Some", EACH_RUN(500));
    struct texts listed = {0};
    LIST_EACH (one, &compare(before, after)->cases.items->counters)
        texts_addf(arena, &listed, "%s %s %g %g", one->host, one->name, one->before, one->after);
    assert_texts(listed, "left Some 900 500; right Also 0 1; left Once 0 1; right Once 0 1; "
                         "right Many 10000 9000");
}

static void spend(struct report *report, const char *name, const double instructions[RUNS],
                  double calls)
{
    for (size_t i = 0; i < RUNS; i++)
        *LIST_ADD(arena, &run_at(report, i)->profile->functions) =
            (struct profile_function){name, instructions[i], calls};
}

START_TEST(functions_come_by_their_change_for_each_ack)
{
    struct report *before = with_hosts();
    struct report *after = with_hosts();
    set_metric(after->cases.items, METRIC_ACKS, VALUES(200, 200, 200));
    spend(before, "rare", EACH_RUN(100), 0);
    spend(before, "tcp_ack", EACH_RUN(50000), 250);
    spend(after, "tcp_ack", (double[]){59800, 60000, 60200}, 100);
    spend(after, "tcp_ack", EACH_RUN(60000), 300);
    spend(before, "memcpy", EACH_RUN(900000), 10);
    spend(after, "memcpy", EACH_RUN(1790000), 10);
    const struct compared_case *one = compare(before, after)->cases.items;
    ck_assert_uint_eq(one->functions.count, 3);
    const struct function_change *ack = one->functions.items;
    ck_assert_str_eq(ack->name, "tcp_ack");
    ck_assert(ack->before_per_ack == 500 && ack->after_per_ack == 600);
    ck_assert(ack->before_per_call == 200 && ack->after_per_call == 300);
    ck_assert(ack->change_per_ack == 100 && ack->change_per_call == 100);
    assert_near(ack->low_per_ack, 100 - 2.484138);
    assert_near(ack->high_per_ack, 100 + 2.484138);
    ck_assert(ack[1].change_per_ack == -50 && ack[1].change_per_call == 89000);
    ck_assert_double_nan(ack[2].before_per_call);
}

START_TEST(evidence_needs_every_run)
{
    struct report *reports[2] = {with_hosts(), with_hosts()};
    for (enum when when = BEFORE; when <= AFTER; when++) {
        count(reports[when], 0, "TcpX", EACH_RUN(100 << when));
        spend(reports[when], "tcp_ack", EACH_RUN(100), 1);
    }
    struct run *run = run_at(reports[_i % 2], 1);
    const int fault = _i / 2;
    run->valid = fault != 0;
    run->hosts.count = fault == 1 ? 0 : run->hosts.count;
    run->profile->functions.count = fault != 2;
    run->profile = fault == 3 ? NULL : run->profile;
    metrics_set(&run->metrics, METRIC_ACKS, fault == 4 ? 0 : 100, NULL);
    const struct compared_case *one = compare(reports[BEFORE], reports[AFTER])->cases.items;
    ck_assert_uint_eq(one->counters.count, fault > 1);
    ck_assert_uint_eq(one->functions.count, fault == 1);
}

UNIT_SUITE("evidence")
{
    add_arena_fixture(tests);
    tcase_add_loop_test(tests, a_counter_is_listed_if_it_clearly_moved, 0, COUNT_OF(counters));
    tcase_add_test(tests, counters_come_by_the_relative_size_of_their_change);
    tcase_add_test(tests, functions_come_by_their_change_for_each_ack);
    tcase_add_loop_test(tests, evidence_needs_every_run, 0, 10);
}
