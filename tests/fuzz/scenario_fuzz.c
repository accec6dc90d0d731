/* A scenario, and after it any number of lines "--set KEY=VALUE". */
#include "fuzz.h"

#include "scenario/scenario.h"

#include <string.h>

#define SET_MARK "\n--set "

static const struct scenario_vocabulary vocabulary = {
    (const char *const[]){"goodput_bps", "rtt_min_s", "sender_cpu_ns_per_ack", "fairness", NULL},
    (const char *const[]){"link", "loss", NULL},
    (const char *const[]){"satellite", NULL},
};

static void require_same_cases(const struct scenario *scenario)
{
    struct error err;
    AUTO_FREE char *text = json_dumps(scenario->effective, 0);
    const struct scenario_source source = {"again", .vocabulary = vocabulary};
    AUTO(arena) *arena = arena_new();
    struct scenario *again = scenario_parse(arena, text, "/nonexistent", &source, &err);
    REQUIRE(again && again->case_count == scenario->case_count);
    for (size_t i = 0; i < scenario->case_count; i++)
        REQUIRE(json_equal(again->cases[i].document, scenario->cases[i].document));
}

/* A trace is a file's name, and no input should reach this machine's files. */
static bool could_name_a_file(const char *text)
{
    return strstr(text, "\\u") || (strcasestr(text, "race") && strchr(text, '/'));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = fuzz_text(data, size);
    if (!text || could_name_a_file(text))
        return 0;
    const char *sets[16];
    struct scenario_source source = {"input", sets, 0, vocabulary};
    for (char *at = text; source.set_count < COUNT_OF(sets) && (at = strstr(at, SET_MARK));) {
        *at = '\0';
        at += strlen(SET_MARK);
        sets[source.set_count++] = at;
    }
    struct error err = {0};
    AUTO(arena) *arena = arena_new();
    struct scenario *scenario = scenario_parse(arena, text, "/nonexistent", &source, &err);
    REQUIRE(!scenario || err.status == STATUS_OK);
    if (scenario)
        require_same_cases(scenario);
    else
        fuzz_require_refusal(&err);
    return 0;
}
