#include "analyze/figure.h"

#include "base/clock.h"
#include "base/embed.h"
#include "base/json.h"
#include "scenario/route.h"

#include <math.h>
#include <string.h>

EMBED_FILE(figures_text, "data/figures.json");

json_t *figures_load(void)
{
    return json_loads(figures_text, JSON_REJECT_DUPLICATES, NULL);
}

/* The case in the terms that the catalogue's conditions use. */
static json_t *describe(const struct case_spec *spec)
{
    const struct flow_spec *flow = &spec->flows[0];
    AUTO(routes) *routes = routes_create(spec);
    const struct route_summary path = routes_summarize(routes, flow->from, flow->to);
    json_t *terms = json_pack("{ss ss sb sb sb}", "type", flow_traits(flow)->name, "cc", flow->cc,
                              "reconnect", flow->reconnect, "split", flow->request.count > 1,
                              "nodelay", flow->sender.nodelay);
    json_object_set_new(
        terms, "late",
        json_boolean(flow->sender.wakeup_delay_ns || flow->receiver.wakeup_delay_ns));
    json_put_figure(terms, "flows", (double)spec->flow_count);
    json_put_figure(terms, "rate_bps", path.rate_bps);
    json_put_figure(terms, "rtt_s", seconds_of(path.rtt_ns));
    json_put_figure(terms, "loss", path.loss);
    json_put_figure(terms, "queue_bytes", (double)spec->links[path.bottleneck].queue_bytes);
    return terms;
}

static bool term_holds(const json_t *wanted, const json_t *actual)
{
    for (size_t i = 0; i < json_array_size(wanted); i++)
        if (term_holds(json_array_get(wanted, i), actual))
            return true;
    if (!json_is_number(wanted))
        return json_equal(wanted, actual);
    return fabs(json_as_figure(actual) - json_as_figure(wanted)) <= 0.02 * json_as_figure(wanted);
}

static bool terms_hold(json_t *wanted, const json_t *actual)
{
    const char *name;
    const json_t *value;
    json_object_foreach (wanted, name, value)
        if (!term_holds(value, json_object_get(actual, name)))
            return false;
    return true;
}

json_t *figures_compare(const json_t *ids, const struct case_spec *spec, const json_t *metrics)
{
    json_t *rows = json_array();
    if (!json_array_size(ids))
        return rows;
    json_auto_t *catalogue = figures_load();
    json_auto_t *terms = describe(spec);
    bool scheduled = false; /* the terms are of its first state, and no reference had a schedule */
    for (size_t i = 0; i < spec->link_count; i++)
        scheduled |= spec->links[i].step_count > 0;
    for (size_t i = 0; i < json_array_size(ids); i++) {
        const char *id = json_string_value(json_array_get(ids, i));
        const json_t *entry = json_object_get(catalogue, id);
        const json_t *values = json_object_get(entry, "values");
        for (size_t v = 0; v < json_array_size(values); v++) {
            const json_t *value = json_array_get(values, v);
            const char *metric = json_get_text(value, "metric");
            if (!terms_hold(json_object_get(value, "when"), terms) ||
                !json_object_get(metrics, metric))
                continue;
            json_t *same = json_object_get(entry, "same_when");
            json_array_append_new(
                rows,
                json_pack("{ss ss ss ss ss sO sO sb}", "id", id, "label",
                          json_get_text(value, "label"), "source", json_get_text(entry, "source"),
                          "conditions", json_get_text(entry, "conditions"), "metric", metric,
                          "reported", json_object_get(value, "reported"), "measured",
                          json_object_get(metrics, metric), "same_conditions",
                          same && !scheduled && !json_get_flag(value, "depends_on_hardware") &&
                              terms_hold(same, terms)));
        }
    }
    return rows;
}
