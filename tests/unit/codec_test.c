#include "documents.h"

#include "model/load.h"

#include <glob.h>
#include <math.h>

/* Takes `actual`. As text, so that the order of the keys counts. */
static void assert_same(json_t *actual, const json_t *wanted)
{
    AUTO_FREE char *ours = json_dumps(actual, JSON_COMPACT);
    AUTO_FREE char *theirs = json_dumps(wanted, JSON_COMPACT);
    json_decref(actual);
    size_t at = 0;
    while (ours[at] && ours[at] == theirs[at])
        at++;
    const size_t from = at - MIN(at, 60);
    ck_assert_msg(ours[at] == theirs[at], "%.200s is not %.200s", ours + from, theirs + from);
}

START_TEST(stored_documents_come_back_unchanged)
{
    glob_t files;
    ck_assert_int_eq(
        glob("{tests/fixtures/*-1,tests/golden/inputs/{[!i],in}*,results/examples/*}.json",
             GLOB_BRACE, NULL, &files),
        0);
    ck_assert_uint_ge(files.gl_pathc, 6);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        json_auto_t *json = json_load_file(files.gl_pathv[i], 0, NULL);
        struct document document;
        struct error err;
        ck_assert_msg(document_decode(arena, json, &document, &err), "%s", err.text);
        assert_same(document_encode(&document), json);
    }
    globfree(&files);
}

static const char *const odd_runs[] = {
    "{'metrics':{}}",
    "{'later':true,'metrics':{'later_bps':1,'acks':null,'goodput_bps':5},'seed':9007199254740993}",
    "{'metrics':{},'valid':true,'notes':null,'profile':null,'seed':null,'absent':{'later':'x'}}",
    "{'metrics':{},'valid':false,'diagnosis':{'cause':'later','shares':{'later':1,'cpu':0}}}",
    "{'metrics':{},'flows':[{'type':'later','name':'','sender':{'window_bytes':null}}]}",
    "{'metrics':{},'flows':[{'series':{}}]}",
    "{'metrics':{},'conditions':{'sender':{},'receiver':{'later':[1]}},'hosts':[]}",
};

START_TEST(what_another_version_wrote_is_kept)
{
    const json_t *json = json_of(odd_runs[_i]);
    struct error err;
    const struct run *run = DECODE(arena, run, json, &err);
    ck_assert_msg(run, "%s", err.text);
    assert_same(ENCODE(run, run), json);
}

START_TEST(changes_to_a_stored_object_are_written)
{
    struct error err;
    struct run *run = DECODE(
        arena, run,
        json_of(
            "{'x':1,'metrics':{'acks':null,'y':2},'absent':{'y':'?','acks':'no'},'valid':true}"),
        &err);
    ck_assert(isnan(run->measured_s) && isnan(metrics_get(&run->metrics, METRIC_GOODPUT_BPS)));
    metrics_set(&run->metrics, METRIC_ACKS, 3, "unused");
    metrics_set(&run->metrics, METRIC_FAIRNESS, INFINITY, "why");
    run->valid = false;
    texts_addf(arena, &run->notes, "n%d", 1);
    assert_same(ENCODE(run, run),
                json_of("{'x':1,'metrics':{'acks':3,'y':2,'fairness':null},'absent':{'y':'?','"
                        "fairness':'why'},'valid':false,'notes':['n1']}"));
}

START_TEST(a_new_object_has_nulls_and_needs_nothing_kept)
{
    struct check *check = NEW(arena, check);
    check->metric = "acks";
    check->min = 2;
    const json_t *json = json_of("{'expectation':null,'description':'','metric':'acks','"
                                 "measured':null,'min':2,'max':null,'status':'skipped'}");
    assert_same(ENCODE(check, check), json);
    struct error err;
    ck_assert_ptr_null(DECODE(arena, check, json, &err)->stored);
}

static const char *const wrong_runs[][2] = {
    {"[]", "the document must be an object"},
    {"{}", "metrics is missing"},
    {"{'metrics':null}", "metrics must be an object"},
    {"{'metrics':{'acks':'1'}}", "metrics.acks must be a number or null"},
    {"{'seed':1.5}", "seed must be a whole number within its range"},
    {"{'valid':0}", "valid must be true or false"},
    {"{'notes':['a',null]}", "notes.1 must be text"},
    {"{'metrics':{},'hosts':{}}", "hosts must be a list"},
    {"{'metrics':{},'hosts':[{'counters':{'a':[]}}]}",
     "hosts.0.counters.a must be a number or null"},
};

START_TEST(a_wrong_type_is_named_by_its_path)
{
    struct error err;
    ck_assert_ptr_null(DECODE(arena, run, json_of(wrong_runs[_i][0]), &err));
    ck_assert_str_eq(err.text, wrong_runs[_i][1]);
    ck_assert_int_eq(err.status, STATUS_USAGE);
}

START_TEST(without_an_error_to_set_what_does_not_fit_stays_blank)
{
    const struct run *run = DECODE(
        arena, run,
        json_of("{'warmup_s':'x','notes':[1],'hosts':[3,{'name':4,'cpu_ns':5}],'links':7}"), NULL);
    ck_assert(isnan(run->warmup_s) && !*run->notes.items[0] && !run->links.count);
    ck_assert(isnan(run->hosts.items[0].cpu_ns) && run->hosts.items[1].cpu_ns == 5);
    ck_assert_str_eq(run->hosts.items[1].name, "");
}

struct wire_example {
    uint32_t port;
    int64_t offset;
    uint64_t address;
    enum clock_kind clock;
};

static CODEC(wire_example, FIELD(wire_example, port), FIELD(wire_example, offset),
             FIELD(wire_example, address), ENUM(wire_example, clock, clock_kind, REQUIRED));

START_TEST(integers_are_exact_and_bounded)
{
    const struct wire_example sent = {UINT32_MAX, -7, UINT64_MAX - 2, CLOCK_KIND_COUNTED};
    json_auto_t *json = ENCODE(wire_example, &sent);
    struct error err;
    const struct wire_example *got = DECODE(arena, wire_example, json, &err);
    ck_assert(got->port == UINT32_MAX && got->offset == -7 && got->address == UINT64_MAX - 2);
    ck_assert_int_eq(got->clock, CLOCK_KIND_COUNTED);
    ck_assert_ptr_null(DECODE(arena, wire_example, json_of("{'port':4294967296}"), &err));
    assert_contains(err.text, "port must be a whole number");
    ck_assert_ptr_null(DECODE(arena, wire_example, json_of("{'port':-1}"), &err));
    assert_contains(err.text, "port must be a whole number");
    ck_assert_ptr_null(DECODE(arena, wire_example, json_of("{'clock':'left'}"), &err));
    ck_assert_str_eq(err.text, "clock must be one of real, counted");
}

UNIT_SUITE("codec")
{
    add_arena_fixture(tests);
    tcase_add_test(tests, stored_documents_come_back_unchanged);
    tcase_add_loop_test(tests, what_another_version_wrote_is_kept, 0, COUNT_OF(odd_runs));
    tcase_add_test(tests, changes_to_a_stored_object_are_written);
    tcase_add_test(tests, a_new_object_has_nulls_and_needs_nothing_kept);
    tcase_add_loop_test(tests, a_wrong_type_is_named_by_its_path, 0, COUNT_OF(wrong_runs));
    tcase_add_test(tests, without_an_error_to_set_what_does_not_fit_stays_blank);
    tcase_add_test(tests, integers_are_exact_and_bounded);
}
