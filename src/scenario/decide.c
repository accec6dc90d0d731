/* `decide`: the metrics and counters by which two runs of a case are compared. */
#include "base/units.h"
#include "scenario/resolve.h"

#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

bool decide_names_counter(const char *name)
{
    return strncmp(name, "Tcp", 3) == 0 && name[3] && !name[strspn(name, LETTERS "0123456789")];
}

bool decide_read_threshold(const json_t *value, double *share, struct error *err)
{
    if (!json_is_string(value) && !json_is_number(value))
        return fail(err, STATUS_USAGE,
                    "cannot be %s; give the least change that counts, like \"1%%\"",
                    value_type_name(value));
    AUTO_FREE char *written = value_to_text(value);
    AUTO_FREE char *word = text_word(written);
    return units_parse(QUANTITY_SHARE, word, share, err);
}

bool resolve_decide(const struct resolver *resolver, struct error *err)
{
    struct case_spec *spec = resolver->spec;
    const json_t *decide = resolver->keys.decide;
    if (decide && !json_object_size(decide))
        return fail(err, STATUS_USAGE, "decide: is empty; leave it out for the usual metrics");
    JSON_EACH (name, value, decide) {
        struct threshold *threshold = LIST_ADD(resolver->arena, &spec->decide);
        threshold->name = arena_strdup(resolver->arena, name);
        if (!decide_read_threshold(value, &threshold->share, err))
            return fail_in(err, "decide: %s", name);
    }
    return true;
}

bool decide_check_names(const struct scenario *scenario, const char *const *metrics,
                        struct error *err)
{
    for (size_t i = 0; i < scenario->case_count; i++) {
        LIST_EACH (threshold, &scenario->cases[i].spec->decide) {
            if (decide_names_counter(threshold->name))
                continue;
            const ptrdiff_t index = suggest_choose("metric", threshold->name, metrics, err);
            if (index < 0)
                return fail_in(err, "decide");
            threshold->name = metrics[index];
        }
    }
    return true;
}
