#include "analyze/published.h"

#include "base/clock.h"
#include "base/embed.h"
#include "base/json.h"
#include "scenario/route.h"

#include <string.h>

EMBED_FILE(publications_text, "data/figures.json");

/* What the catalogue's conditions may speak of. */
struct case_terms {
    enum flow_type type;
    const char *cc;
    bool reconnect, split, nodelay, late;
    double flows, rate_bps, rtt_s, loss, queue_bytes;
};

static CODEC(case_terms, ENUM(case_terms, type, flow_type), FIELD(case_terms, cc),
             FIELD(case_terms, reconnect), FIELD(case_terms, split), FIELD(case_terms, nodelay),
             FIELD(case_terms, late), FIELD(case_terms, flows), FIELD(case_terms, rate_bps),
             FIELD(case_terms, rtt_s), FIELD(case_terms, loss), FIELD(case_terms, queue_bytes));

static CODEC(published_value, FIELD(published_value, metric), FIELD(published_value, label),
             FIELD(published_value, reported), FIELD(published_value, when),
             FIELD(published_value, depends_on_hardware));

static CODEC(publication, FIELD(publication, source), FIELD(publication, conditions),
             FIELD(publication, same_when), LIST(publication, values, published_value));

struct publications publications_load(struct arena *arena)
{
    json_t *catalogue =
        arena_adopt_json(arena, json_loads(publications_text, JSON_REJECT_DUPLICATES, NULL));
    struct publications all = {0};
    JSON_EACH (id, entry, catalogue) {
        struct publication *one = LIST_ADD(arena, &all);
        *one = *DECODE(arena, publication, entry, NULL);
        one->id = id;
    }
    return all;
}

struct scenario_vocabulary vocabulary_new(struct arena *arena)
{
    const char **causes = arena_alloc(arena, CAUSE_COUNT + 1, sizeof *causes);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        causes[cause] = cause_name(cause);
    const struct publications publications = publications_load(arena);
    const char **ids = arena_alloc(arena, publications.count + 1, sizeof *ids);
    for (size_t i = 0; i < publications.count; i++)
        ids[i] = publications.items[i].id;
    return (struct scenario_vocabulary){metric_names, causes, ids};
}

static json_t *describe(const struct case_spec *spec)
{
    const struct flow_spec *flow = &spec->flows[0];
    AUTO(routes) *routes = routes_create(spec);
    const struct route_summary path = routes_summarize(routes, flow->from, flow->to);
    const struct case_terms terms = {
        .type = flow->type,
        .cc = flow->cc,
        .reconnect = flow->reconnect,
        .split = flow->request.count > 1,
        .nodelay = flow->sender.nodelay,
        .late = flow->sender.wakeup_delay_ns || flow->receiver.wakeup_delay_ns,
        .flows = (double)spec->flow_count,
        .rate_bps = path.rate_bps,
        .rtt_s = seconds_of(path.rtt_ns),
        .loss = path.loss,
        .queue_bytes = flow->loopback ? 0 : (double)spec->links[path.bottleneck].queue_bytes,
    };
    return ENCODE(case_terms, &terms);
}

static bool term_holds(const json_t *wanted, const json_t *actual)
{
    for (size_t i = 0; i < json_array_size(wanted); i++)
        if (term_holds(json_array_get(wanted, i), actual))
            return true;
    if (!json_is_number(wanted) || !json_is_number(actual))
        return json_equal(wanted, actual);
    const double number = json_number_value(wanted);
    return fabs(json_number_value(actual) - number) <= 0.02 * number;
}

static bool terms_hold(json_t *wanted, const json_t *actual)
{
    JSON_EACH (name, value, wanted)
        if (!term_holds(value, json_object_get(actual, name)))
            return false;
    return true;
}

static void add_values(struct arena *arena, const struct publication *publication,
                       const json_t *terms, bool comparable, struct report_case *measured)
{
    const bool same =
        comparable && publication->same_when && terms_hold(publication->same_when, terms);
    LIST_EACH (value, &publication->values) {
        const enum metric_id metric = metric_find(value->metric)->id;
        if (terms_hold(value->when, terms) && measured->metrics.has[metric])
            *LIST_ADD(arena, &measured->references) = (struct published_reference){
                .id = publication->id,
                .label = value->label,
                .source = publication->source,
                .conditions = publication->conditions,
                .metric = value->metric,
                .reported = value->reported,
                .measured = metrics_get(&measured->metrics, metric),
                .same_conditions = same && !value->depends_on_hardware,
            };
    }
}

void publications_compare(struct arena *arena, struct publications publications, const json_t *ids,
                          const struct case_spec *spec, struct report_case *measured)
{
    if (!json_array_size(ids))
        return;
    json_auto_t *terms = describe(spec);
    /* A real path is only said to be what the scenario describes. */
    bool comparable = !measured->runs.count || !measured->runs.items[0].remote;
    /* The terms are of a link's first state, and no reference had a schedule. */
    for (size_t i = 0; i < spec->link_count; i++)
        comparable &= spec->links[i].step_count == 0;
    for (size_t i = 0; i < json_array_size(ids); i++)
        LIST_EACH (publication, &publications)
            if (strcmp(publication->id, json_string_value(json_array_get(ids, i))) == 0)
                add_values(arena, publication, terms, comparable, measured);
}
