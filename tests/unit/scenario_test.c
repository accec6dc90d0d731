/* What scenarios mean. Those that are refused are in tests/fixtures/scenario-mistakes.txt. */
#include "documents.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
#include "scenario/internal.h"
#include "scenario/route.h"
#include "scenario/scenario.h"

#include <math.h>
#include <stdlib.h>

#define MS NS_PER_MS
#define LOAD(text, ...) load(text, (const char *const[]){__VA_ARGS__ __VA_OPT__(, ) NULL})

static const struct scenario_vocabulary vocabulary = {
    (const char *const[]){"goodput_bps", "rtt_min_s", "sender_cpu_ns_per_ack", "retransmits",
                          "queue_max_bytes", "udp_loss", "acks_per_s", NULL},
    (const char *const[]){"link", "receiver-stall", NULL},
    (const char *const[]){"netbsd-4.0-stall", NULL},
};

/* The text has ' for ". */
static struct scenario *try_load(const char *text, const char *const *sets, struct error *err)
{
    AUTO_FREE char *json = xstrdup(text);
    for (char *at = json; (at = strchr(at, '\''));)
        *at = '"';
    struct scenario_source source = {"test.json", sets, 0, vocabulary};
    while (sets[source.set_count])
        source.set_count++;
    return scenario_parse(arena, json, "/nonexistent", &source, err);
}

static struct scenario *load(const char *text, const char *const *sets)
{
    struct error err = {0};
    struct scenario *scenario = try_load(text, sets, &err);
    ck_assert_msg(scenario && err.status == STATUS_OK, "%s", err.text);
    return scenario;
}

static const char *sysctl_of(const struct node_spec *node, const char *name)
{
    for (size_t i = 0; i < node->sysctl_count; i++)
        if (strcmp(node->sysctls[i].name, name) == 0)
            return node->sysctls[i].value;
    return NULL;
}

START_TEST(a_bare_path_has_the_defaults)
{
    struct scenario *scenario =
        LOAD("{'path': {'rate': '100Mbit', 'rtt': '100ms', 'loss': '.1%'}}");
    const struct case_spec *spec = scenario->cases[0].spec;
    ck_assert_str_eq(scenario->cases[0].name, "test");
    ck_assert(scenario->case_count == 1 && scenario->seed == 1 && scenario->repeat == 1);
    ck_assert(spec->warmup_ns == 3000 * MS && spec->duration_ns == 5000 * MS && !spec->finite);
    ck_assert(spec->sample_interval_ns == 10 * MS && spec->cpu_accounting && !spec->ipv6);
    for (int i = 0; i < 2; i++) {
        const struct link_spec *link = &spec->links[i];
        ck_assert_str_eq(link->name, i ? "right>left" : "left>right");
        ck_assert(link->rate_bps == 100000000 && link->delay_ns == 50 * MS && link->mtu == 1500);
        ck_assert_uint_eq(link->queue_bytes, 1250000);
        ck_assert_double_eq(link->loss, i ? 0 : 0.001);
    }
    const struct flow_spec *flow = &spec->flows[0];
    ck_assert(spec->flow_count == 1 && flow->from == 0 && flow->to == 1 && flow->stop_ns == NEVER);
    ck_assert_str_eq(flow->cc, "cubic");
    ck_assert(flow->sender.write_bytes == 131072 && flow->receiver.read_bytes == 131072);
}

static const struct {
    const char *set;
    uint64_t forward_bytes, back_bytes;
} queues[] = {
    {"path.queue=1bdp", 250000, 151400},  {"path.queue=4 BDP", 1000000, 151400},
    {"path.queue=0.5bdp", 125000, 12500}, {"path.queue=10p", 15140, 15140},
    {"path.queue=64K", 65536, 65536},     {"path.reverse.queue=3000", 250000, 3000},
    {"path.mtu=9000", 901400, 901400},    {"path.reverse.rate=0", 250000, 0},
};

START_TEST(a_queue_is_sized_for_each_direction)
{
    struct scenario *scenario =
        LOAD("{'path': {'rate': '100Mbit', 'rtt': '20ms', 'reverse': {'rate': '10Mbit'}}}",
             queues[_i].set);
    ck_assert_uint_eq(scenario->cases[0].spec->links[0].queue_bytes, queues[_i].forward_bytes);
    ck_assert_uint_eq(scenario->cases[0].spec->links[1].queue_bytes, queues[_i].back_bytes);
}

START_TEST(impairments_go_forward_and_the_queue_both_ways)
{
    struct scenario *scenario =
        LOAD("{'path': {'rate': '80Mbit', 'rtt': '20ms', 'jitter': '2ms', 'reorder': '1%',"
             "'jitter_distribution': 'Normal', 'duplicate': '2%', 'corrupt': '50%', 'slot': '4ms',"
             "'burst_loss': {'enter': '1%', 'leave': '9%'}, 'drop': [101, '7 - 31/3'], 'ecn': true,"
             "'qdisc': 'FQ-CoDel', 'policer': {'rate': '40Mbit'}, 'reverse': {'loss': '3%'}}}");
    const struct case_spec *spec = scenario->cases[0].spec;
    const struct link_spec *there = &spec->links[0];
    const struct link_spec *back = &spec->links[1];
    ck_assert(there->jitter_ns == 2 * MS && there->jitter_distribution == JITTER_NORMAL);
    ck_assert(there->reorder == 0.01 && there->duplicate == 0.02 && there->loss == 0);
    ck_assert_uint_eq(there->drops.count, 2);
    const struct packet_range expected[] = {{7, 31, 3}, {101, 101, 1}};
    ck_assert(memcmp(there->drops.items, expected, sizeof expected) == 0);
    ck_assert(there->policer_rate_bps == 40000000 && there->policer_burst_bytes == 50000);
    ck_assert(!back->jitter_ns && !back->reorder && !back->burst_loss.enter && !back->drops.count);
    ck_assert(!back->policer_rate_bps && back->loss == 0.03 && back->slot_ns == 4 * MS);
    ck_assert(back->ecn && strcmp(back->qdisc, "fq_codel") == 0);
    ck_assert_pstr_eq(sysctl_of(&spec->nodes[0], "net.ipv4.tcp_ecn"), "1");

    AUTO(routes) *routes = routes_create(spec);
    const struct route_summary summary = routes_summarize(routes, 0, 1);
    ck_assert(summary.rate_bps == 40e6 && summary.rtt_ns == 20 * MS &&
              !link_spec_rate_varies(back));
    ck_assert_double_eq_tol(summary.loss, 1 - 0.5 * 0.9, 1e-12);
}

START_TEST(a_trace_stands_in_for_the_rate)
{
    struct scenario *scenario = LOAD("{'path': {'trace': [0, 1, 1, 2], 'rtt': '1s'}}");
    const struct link_spec *links = scenario->cases[0].spec->links;
    ck_assert(links[0].rate_bps == 0 && links[0].trace_count == 4 && links[0].trace_ms[3] == 2);
    ck_assert_uint_eq(links[0].queue_bytes, 24000000 / 8);
    ck_assert(!links[1].trace_count && !links[1].queue_bytes);

    struct error err;
    json_auto_t *times = trace_parse("# ms\n\n 1 \n\"2\",\n2.0\n7 # last", &err);
    AUTO_FREE char *text = json_dumps(times, JSON_COMPACT);
    ck_assert_str_eq(text, "[1,2,2,7]");
    ck_assert_ptr_null(trace_parse("1\nroot:secret\n", &err));
    assert_contains(err.text, "line 2 ");
    ck_assert(!strstr(err.text, "secret"));
    ck_assert(!trace_parse("1,500\n", &err) && !trace_parse("1.000\n", &err));
}

static void assert_step(const struct link_step *step, int at_ms, int mbit, int delay_ms,
                        double loss)
{
    ck_assert_int_eq(step->at_ns, at_ms * MS);
    ck_assert_uint_eq(step->rate_bps, mbit * 1000000ULL);
    ck_assert_int_eq(step->delay_ns, delay_ms * MS);
    ck_assert_double_eq(step->loss, loss);
}

START_TEST(a_schedule_becomes_whole_states)
{
    static const char text[] =
        "{'path': {'rate': '10Mbit', 'rtt': '20ms', 'schedule_period': '5s', 'schedule': ["
        "{'at': '1s', 'loss': '2%'}, {'at': '2s', 'rate': '5Mbit', 'outage': true},"
        "{'at': '3s', 'rtt': '60ms', 'outage': false}]}}";
    struct scenario *scenario = LOAD(text);
    const struct link_spec *links = scenario->cases[0].spec->links;
    ck_assert(links[0].step_count == 3 && links[1].step_count == 2);
    ck_assert(links[0].step_period_ns == 5000 * MS && links[1].step_period_ns == 5000 * MS);
    assert_step(&links[0].steps[0], 1000, 10, 10, 0.02);
    assert_step(&links[0].steps[1], 2000, 5, 10, 1);
    assert_step(&links[0].steps[2], 3000, 5, 30, 0.02);
    assert_step(&links[1].steps[0], 2000, 5, 10, 1);
    assert_step(&links[1].steps[1], 3000, 5, 30, 0);

    struct scenario *own =
        LOAD(text, "path.reverse.rate=1Mbit", "path.reverse.schedule.0.at=2500ms",
             "path.reverse.schedule.0.loss=5%");
    const struct link_spec *back = &own->cases[0].spec->links[1];
    ck_assert_uint_eq(back->step_count, 3);
    assert_step(&back->steps[1], 2500, 1, 10, 1);
    assert_step(&back->steps[2], 3000, 1, 30, 0.05);
}

START_TEST(flows_take_their_types_defaults)
{
    struct scenario *scenario =
        LOAD("{'path': {}, 'ipv6': true, 'flows': [{'type': 'probe'},"
             "{'type': 'udp', 'rate': '1Mbit', 'from': 'Right'},"
             "{'type': 'rr', 'request': [1, 51], 'think': '5ms', 'transactions': 3,"
             " 'receiver': {'quickack': false}},"
             "{'type': 'iperf3', 'receiver': {'rcvbuf': '64K'}}]}");
    const struct case_spec *spec = scenario->cases[0].spec;
    const struct flow_spec *flows = spec->flows;
    ck_assert(!spec->finite && spec->warmup_ns == 0 && spec->timeout_ns == 120000 * MS);
    ck_assert(flows[0].bytes == 64 && flows[0].interval_ns == 20 * MS);
    ck_assert(flows[1].bytes == 1452 && flows[1].from == 1 && flows[1].to == 0);
    ck_assert(flows[2].request.count == 2 && flows[2].request.bytes[1] == 51);
    ck_assert(flows[2].response.count == 1 && flows[2].sender.think_ns == 5 * MS);
    ck_assert(flows[2].receiver.quickack == TOGGLE_OFF && flows[2].sender.quickack == TOGGLE_UNSET);
    ck_assert(flows[3].sender.sndbuf_bytes == 65536 && flows[3].receiver.sndbuf_bytes == 65536);
    for (enum flow_type type = 0; type < FLOW_TYPE_COUNT; type++)
        ck_assert_ptr_nonnull(workload_traits[type].name);
    ck_assert_str_eq(workload_traits[FLOW_IPERF3].name, "iperf3");
}

START_TEST(groups_make_hosts_and_flows)
{
    struct scenario *scenario = LOAD(
        "{'topology': {'routers': ['r'], 'links': [{'from': 's', 'count': 64, 'to': 'r',"
        "'rtt': '90ms'}, {'from': 'r', 'to': 'sink', 'rate': '100Mbit', 'rtt': '10ms'}]},"
        "'sysctl': {'net.ipv4.tcp_rmem': ['4K', 131072, '1M'], 'net.ipv4.tcp_sack': false},"
        "'hosts': {'s2': {'route': {'initcwnd': 4}}, 's': {'route': {'initcwnd': 20}, 'sysctl':"
        "{'net.ipv4.tcp_sack': 1, 'net.ipv4.tcp_congestion_control': 'BBR'}}},"
        "'flows': [{'name': 'in', 'from': 's', 'to': 'sink', 'count': 16, 'stagger': '1ms'}]}");
    const struct case_spec *spec = scenario->cases[0].spec;
    ck_assert(spec->node_count == 66 && spec->link_count == 130 && spec->flow_count == 1024);
    const struct flow_spec *last = &spec->flows[1023];
    ck_assert_str_eq(last->name, "in.1024");
    ck_assert_str_eq(last->group, "in");
    ck_assert_str_eq(last->cc, "bbr");
    ck_assert_str_eq(spec->nodes[last->from].name, "s64");
    ck_assert_int_eq(last->start_ns, 1023 * MS);
    ck_assert(spec->nodes[1].initcwnd == 20 && spec->nodes[2].initcwnd == 4);
    ck_assert_pstr_eq(sysctl_of(&spec->nodes[1], "net.ipv4.tcp_sack"), "1");
    ck_assert_pstr_eq(sysctl_of(&spec->nodes[65], "net.ipv4.tcp_sack"), "0");
    ck_assert_pstr_eq(sysctl_of(&spec->nodes[65], "net.ipv4.tcp_rmem"), "4096 131072 1048576");
    ck_assert_uint_eq(spec->nodes[0].sysctl_count, 0);
    ck_assert_uint_eq(spec->links[128].queue_bytes, 1250000); /* by the flows' 100 ms */
}

/* A ring of six has two ways of equal length between opposite routers. */
START_TEST(routes_are_short_and_the_same_both_ways)
{
    struct scenario *scenario = LOAD(
        "{'topology': {'routers': ['a', 'b', 'c', 'd', 'e', 'f'], 'links': ["
        "{'from': 'a', 'to': 'b'}, {'from': 'a', 'to': 'f'}, {'from': 'd', 'to': 'e'},"
        "{'from': 'b', 'to': 'c'}, {'from': 'c', 'to': 'd'}, {'from': 'e', 'to': 'f'},"
        "{'from': 'x', 'to': 'a'}, {'from': 'y', 'to': 'd'},"
        "{'from': 'z', 'to': 'a'}, {'from': 'z', 'to': 'd'}]}, 'flows': {'from': 'x', 'to': 'y'}}");
    const struct case_spec *spec = scenario->cases[0].spec;
    AUTO(routes) *routes = routes_create(spec);
    for (uint32_t from = 0; from < spec->node_count; from++)
        for (uint32_t to = 0; to < spec->node_count; to++) {
            int hops = 0;
            for (uint32_t at = from; at != to; hops++) {
                const uint32_t link = routes_next_link(routes, at, to);
                ck_assert(at == from || spec->nodes[at].router);
                at = spec->links[link].to;
                ck_assert_uint_eq(routes_next_link(routes, at, from), link ^ 1);
            }
            ck_assert(from != 6 || to != 7 || hops == 5);
        }
}

static const char study[] =
    "{'path': {'rate': '1Mbit', 'rtt': '2ms'},"
    "'variants': {'healthy': {}, 'late': {'flows[0].receiver': {'wakeup_delay': '100ms'},"
    "  'flows.1.type': 'probe'}},"
    "'sweep': {'path.rate': ['10Mbit', '1Gbit'], 'flows.0.cc': ['reno', 'bbr']},"
    "'figures': 'NetBSD-4.0-stall', 'expect': ["
    "{'variant': 'Late', 'where': {'path.rate': '1000 Mbit/s', 'ipv6': false}, 'cause': "
    "'receiver_stall'},"
    "{'metric': 'goodput_bps', 'relative_to': {'variant': 'healthy'}, 'max': '50%', 'flow': 0},"
    "{'metric': 'goodput_bps', 'relative_to': {'where': {'flows.0.cc': 'reno'}}, 'min': 1},"
    "{'metric': 'sender_cpu_ns_per_ack', 'min': 500, 'max': '8.6us', 'optional': true},"
    "{'where': {'flows.0.receiver.wakeup_delay': '0.1s'}, 'metric': 'udp_loss', 'max': '1%'}]}";

static void assert_matches(const struct expectation *expectation, const char *pattern)
{
    for (size_t i = 0; pattern[i]; i++) {
        ck_assert_int_eq(expectation->matches[i], pattern[i] != '.');
        if (expectation->relative_to && expectation->matches[i])
            ck_assert_int_eq(expectation->relative_to[i], pattern[i] - '0');
    }
}

START_TEST(cases_are_variants_times_the_sweep)
{
    struct scenario *scenario = LOAD(study, "flows.0.receiver.rcvbuf=24K");
    ck_assert_uint_eq(scenario->case_count, 8);
    ck_assert_str_eq(scenario->cases[1].name, "healthy rate=10Mbit cc=bbr");
    const struct scenario_case *late = &scenario->cases[6];
    ck_assert_str_eq(late->name, "late rate=1Gbit cc=reno");
    ck_assert_str_eq(json_get_text(late->settings, "path.rate"), "1Gbit");
    ck_assert(late->spec->links[1].rate_bps == 1000000000 && late->spec->flow_count == 2);
    ck_assert_int_eq(late->spec->flows[0].receiver.wakeup_delay_ns, 100 * MS);
    ck_assert_uint_eq(late->spec->flows[0].receiver.rcvbuf_bytes, 24576);
    ck_assert_int_eq(scenario->cases[3].spec->flows[0].receiver.wakeup_delay_ns, 0);

    const struct expectation *expected = scenario->expectations;
    assert_matches(&expected[0], "......xx");
    assert_matches(&expected[1], "....0123");
    assert_matches(&expected[2], ".0.2.4.6");
    assert_matches(&expected[4], "....xxxx");
    ck_assert_str_eq(expected[0].cause, "receiver-stall");
    ck_assert_str_eq(expected[1].flow, "flow0");
    ck_assert(isnan(expected[1].min) && expected[1].max == 0.5 && expected[4].max == 0.01);
    ck_assert(expected[3].min == 500 && expected[3].max == 8600 && expected[3].optional);
    ck_assert_str_eq(json_string_value(json_array_get(scenario->references, 0)),
                     "netbsd-4.0-stall");
}

START_TEST(set_pins_a_swept_key)
{
    struct scenario *product = LOAD(study, "path={\"rate\": \"1Gbit\"}");
    ck_assert_uint_eq(product->case_count, 4);
    ck_assert_int_eq(product->cases[0].spec->links[0].delay_ns, MS);

    struct scenario *steps =
        LOAD("{'path': {}, 'sweep': [{'path.rate': '1Mbit', 'path.rtt': '1ms'},"
             "{'path.rate': '2Mbit', 'path.rtt': '1ms'},"
             "{'path.rate': '3Mbit', 'path.rtt': '8ms'}]}",
             "path.rate=7Mbit");
    ck_assert_uint_eq(steps->case_count, 2);
    ck_assert_str_eq(steps->cases[1].name, "rate=7Mbit rtt=8ms");
}

START_TEST(set_reaches_everywhere)
{
    struct scenario *scenario =
        LOAD("{'path': {'rate': '1Mbit', 'loss': '1%'}, 'variants': {'a': {}, 'b': {}}}",
             "flows.0.cc=bbr", "sysctl.net.ipv4.tcp_rmem=4096 131072 1000000", "path.loss=null",
             "hosts.right.sysctl.net.ipv4.tcp_adv_win_scale=-2", "variants.a=null", "name=7",
             "variants.b.path.rtt=4ms", "module_params.tcp_cubic.hystart=false", "repeat=3",
             "sweep.flows.0.count=[1, 2]");
    const struct case_spec *spec = scenario->cases[1].spec;
    ck_assert_str_eq(scenario->cases[1].name, "b count=2");
    ck_assert(scenario->repeat == 3 && strcmp(scenario->name, "7") == 0);
    ck_assert_str_eq(spec->flows[1].cc, "bbr");
    ck_assert(spec->links[0].loss == 0 && spec->links[0].delay_ns == 2 * MS);
    ck_assert_pstr_eq(sysctl_of(&spec->nodes[0], "net.ipv4.tcp_rmem"), "4096 131072 1000000");
    ck_assert_pstr_eq(sysctl_of(&spec->nodes[1], "net.ipv4.tcp_adv_win_scale"), "-2");
    ck_assert_str_eq(spec->module_params[0].value, "0");
}

static const char *const further_sets[] = {
    "path.rtt=600ms",  "path.rate=null",  "flows.0.bytes=1M",    "flows.0.type=probe",
    "flows.0.type=rr", "flows.0.to=left", "flows.0.type=iperf3", "path.mtu=9000",
};

START_TEST(the_effective_scenario_gives_the_same_cases)
{
    static const char text[] = "{'path': {'rate': '50Mbit', 'rtt': '80ms'}}";
    struct scenario *first = LOAD(text);
    AUTO_FREE char *effective = json_dumps(first->effective, 0);
    struct scenario *direct = LOAD(text, further_sets[_i]);
    struct scenario *again = LOAD(effective, further_sets[_i]);
    const struct case_spec *one = direct->cases[0].spec;
    const struct case_spec *other = again->cases[0].spec;
    ck_assert_mem_eq(one, other, offsetof(struct case_spec, nodes));
    ck_assert_mem_eq(one->links, other->links, 2 * sizeof *one->links);
    ck_assert_mem_eq(one->flows, other->flows, sizeof *one->flows);
}

START_TEST(a_key_without_effect_is_noted)
{
    struct scenario *scenario = LOAD("{'path': {}, 'duration': '2s'}", "flows.0.bytes=1M");
    assert_contains(scenario->notes.items[0], "duration has no effect");
    struct scenario *quiet = LOAD(study);
    ck_assert_uint_eq(quiet->notes.count, 0);
}

/* Each entry is a scenario, any number of "--set KEY=VALUE" lines, and "=> part of the error". */
START_TEST(mistakes_name_the_file_the_key_and_the_cause)
{
    struct error err;
    AUTO_FREE char *text = file_read("tests/fixtures/scenario-mistakes.txt", 1 << 20, NULL, &err);
    ck_assert_msg(text, "%s", err.text);
    const char *sets[8] = {0};
    const char *scenario = NULL;
    size_t set_count = 0;
    size_t tried = 0;
    for (char *rest = text, *line = NULL; (line = strsep(&rest, "\n"));) {
        if (strncmp(line, "--set ", 6) == 0) {
            sets[set_count++] = line + 6;
        } else if (strncmp(line, "=> ", 3) == 0) {
            sets[set_count] = NULL;
            ck_assert_msg(!try_load(scenario, sets, &err), "no error like: %s", line);
            ck_assert(err.status == STATUS_USAGE && strncmp(err.text, "test.json: ", 11) == 0);
            assert_contains(err.text, line + 3);
            set_count = 0;
            tried++;
        } else if (*line && *line != '#') {
            scenario = line;
        }
    }
    ck_assert_uint_gt(tried, 100);
}

UNIT_SUITE("scenario")
{
    add_arena_fixture(tests);
    tcase_add_test(tests, a_bare_path_has_the_defaults);
    tcase_add_loop_test(tests, a_queue_is_sized_for_each_direction, 0, COUNT_OF(queues));
    tcase_add_test(tests, impairments_go_forward_and_the_queue_both_ways);
    tcase_add_test(tests, a_trace_stands_in_for_the_rate);
    tcase_add_test(tests, a_schedule_becomes_whole_states);
    tcase_add_test(tests, flows_take_their_types_defaults);
    tcase_add_test(tests, groups_make_hosts_and_flows);
    tcase_add_test(tests, routes_are_short_and_the_same_both_ways);
    tcase_add_test(tests, cases_are_variants_times_the_sweep);
    tcase_add_test(tests, set_pins_a_swept_key);
    tcase_add_test(tests, set_reaches_everywhere);
    tcase_add_loop_test(tests, the_effective_scenario_gives_the_same_cases, 0,
                        COUNT_OF(further_sets));
    tcase_add_test(tests, a_key_without_effect_is_noted);
    tcase_add_test(tests, mistakes_name_the_file_the_key_and_the_cause);
}
