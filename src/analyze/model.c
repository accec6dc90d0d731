#include "analyze/model.h"

#include "base/clock.h"
#include "base/format.h"
#include "base/json.h"
#include "scenario/route.h"

#include <math.h>
#include <string.h>

double model_mathis_bps(double mss_bytes, double rtt_s, double loss)
{
    return 8 * mss_bytes / rtt_s * sqrt(1.5 / loss);
}

double model_cubic_bps(double mss_bytes, double rtt_s, double loss)
{
    const double segments = 1.054 * pow(rtt_s / loss, 0.75);
    return fmax(8 * mss_bytes * segments / rtt_s, model_mathis_bps(mss_bytes, rtt_s, loss));
}

static json_t *add_model(json_t *models, const char *name, double goodput_bps, const char *formula)
{
    if (!isfinite(goodput_bps) || goodput_bps <= 0)
        return NULL;
    json_t *model = json_pack("{ss so ss}", "name", name, "goodput_bps", json_figure(goodput_bps),
                              "formula", formula);
    json_array_append_new(models, model);
    return model;
}

/* Over a stream's part of the measured time, each state of the schedule by its length. */
struct means {
    double up, round_trips_per_s, mathis_bps, cubic_bps;
};

static struct means take_means(const struct case_spec *spec, const json_t *run, double mss_bytes)
{
    const struct flow_spec *flow = &spec->flows[0];
    const int64_t begin_ns = spec->finite ? flow->start_ns : spec->warmup_ns;
    const int64_t from_ns = MAX(flow->start_ns, begin_ns);
    const int64_t to_ns = MIN(
        flow->stop_ns, begin_ns + (int64_t)(1e9 * fmin(fmax(json_get_figure(run, "measured_s"), 0),
                                                       seconds_of(case_spec_end_ns(spec)))));
    const double real_rtt_s = json_get_figure(json_object_get(run, "metrics"), "rtt_min_s");
    AUTO(routes) *routes = routes_create(spec);
    struct means means = {0};
    for (int64_t at_ns = from_ns; at_ns < to_ns;) {
        const struct route_state state = routes_state(routes, flow->from, flow->to, at_ns);
        const double share =
            (double)(MIN(state.until_ns, to_ns) - at_ns) / (double)(to_ns - from_ns);
        const double rtt_s = json_object_get(run, "remote") ? real_rtt_s : seconds_of(state.rtt_ns);
        at_ns = state.until_ns;
        if (state.down)
            continue;
        means.up += share;
        means.round_trips_per_s += share / rtt_s;
        means.mathis_bps += share * model_mathis_bps(mss_bytes, rtt_s, state.loss);
        means.cubic_bps += share * model_cubic_bps(mss_bytes, rtt_s, state.loss);
    }
    return means;
}

static void add_window_model(json_t *models, double window_bytes, const struct means *means)
{
    const double rtt_s = means->up / means->round_trips_per_s;
    AUTO_FREE char *outages = xasprintf(", for %s of the time", format_percent(means->up).text);
    AUTO_FREE char *formula =
        xasprintf("%s / %s%s", format_bytes(window_bytes).text, format_seconds(rtt_s).text,
                  means->up < 0.995 ? outages : "");
    json_t *model =
        add_model(models, "window/RTT", 8 * window_bytes * means->round_trips_per_s, formula);
    if (model)
        json_object_set_new(model, "evidence",
                            json_pack("{sf sf sf}", "window_bytes", window_bytes, "rtt_s", rtt_s,
                                      "uptime", means->up));
}

json_t *models_for(const struct case_spec *spec, const json_t *run)
{
    json_t *models = json_array();
    add_model(models, "path", json_get_figure(json_object_get(run, "metrics"), "ceiling_bps"),
              "the rate, less headers");

    /* The others are of one stream in its steady state. */
    const struct flow_spec *flow = &spec->flows[0];
    if (spec->flow_count != 1 || !flow_traits(flow)->stream)
        return models;
    const json_t *sender =
        json_object_get(json_array_get(json_object_get(run, "flows"), 0), "sender");
    const struct means means = take_means(spec, run, json_get_figure(sender, "mss_bytes"));
    add_window_model(models, json_get_figure(sender, "window_bytes"), &means);
    const bool cubic = strcmp(flow->cc, "cubic") == 0;
    if (cubic || strcmp(flow->cc, "reno") == 0)
        add_model(models, "Mathis", means.mathis_bps, "MSS / RTT * sqrt(1.5 / loss)");
    if (cubic)
        add_model(models, "CUBIC", means.cubic_bps,
                  "1.054 * (RTT / loss)^0.75 segments each RTT, or Reno's if more");
    return models;
}
