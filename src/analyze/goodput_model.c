#include "analyze/parts.h"

#include "base/clock.h"
#include "base/format.h"
#include "scenario/route.h"

#include <string.h>

/* Mathis and others (1997), with an ACK for each segment. */
static double model_mathis_bps(double mss_bytes, double rtt_s, double loss)
{
    return 8 * mss_bytes / rtt_s * sqrt(1.5 / loss);
}

double model_cubic_bps(double mss_bytes, double rtt_s, double loss)
{
    const double segments = 1.054 * pow(rtt_s / loss, 0.75);
    return fmax(8 * mss_bytes * segments / rtt_s, model_mathis_bps(mss_bytes, rtt_s, loss));
}

static void add_model(struct arena *arena, struct report_case *one, struct goodput_model model)
{
    if (isfinite(model.goodput_bps) && model.goodput_bps > 0)
        *LIST_ADD(arena, &one->models) = model;
}

/* Over a stream's part of the measured time, each state of the schedule by its length. */
struct schedule_means {
    double up, round_trips_per_s, mathis_bps, cubic_bps;
};

static struct schedule_means take_means(const struct case_spec *spec, const struct run *run,
                                        double mss_bytes)
{
    const struct flow_spec *flow = &spec->flows[0];
    const int64_t begin_ns = spec->finite ? flow->start_ns : spec->warmup_ns;
    const int64_t from_ns = MAX(flow->start_ns, begin_ns);
    const int64_t to_ns =
        MIN(flow->stop_ns, begin_ns + (int64_t)(1e9 * fmin(fmax(run->measured_s, 0),
                                                           seconds_of(case_spec_end_ns(spec)))));
    const double real_rtt_s = metrics_get(&run->metrics, METRIC_RTT_MIN_S);
    AUTO(routes) *routes = routes_create(spec);
    struct schedule_means means = {0};
    for (int64_t at_ns = from_ns; at_ns < to_ns;) {
        const struct route_state state = routes_state(routes, flow->from, flow->to, at_ns);
        const double share =
            (double)(MIN(state.until_ns, to_ns) - at_ns) / (double)(to_ns - from_ns);
        const double rtt_s = run->remote ? real_rtt_s : seconds_of(state.rtt_ns);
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

static struct goodput_model window_model(struct arena *arena, double window_bytes,
                                         const struct schedule_means *means)
{
    struct goodput_model model = {"window/RTT", 8 * window_bytes * means->round_trips_per_s};
    const double rtt_s = means->up / means->round_trips_per_s;
    named_numbers_set(arena, &model.evidence, "window_bytes", window_bytes);
    named_numbers_set(arena, &model.evidence, "rtt_s", rtt_s);
    named_numbers_set(arena, &model.evidence, "uptime", means->up);
    const char *outages =
        arena_printf(arena, ", for %s of the time", format_percent(means->up).text);
    model.formula = arena_printf(arena, "%s / %s%s", format_bytes(window_bytes).text,
                                 format_seconds(rtt_s).text, means->up < 0.995 ? outages : "");
    return model;
}

void goodput_models_add(struct arena *arena, const struct case_spec *spec, const struct run *run,
                        struct report_case *one)
{
    add_model(arena, one,
              (struct goodput_model){"path", metrics_get(&run->metrics, METRIC_CEILING_BPS),
                                     "the rate, less headers"});

    /* The others are of one stream in its steady state. */
    const struct flow_spec *flow = &spec->flows[0];
    const struct run_socket *sender = run->flows.count ? run->flows.items[0].sender : NULL;
    if (spec->flow_count != 1 || !flow_traits(flow)->stream || !sender)
        return;
    const struct schedule_means means = take_means(spec, run, sender->mss_bytes);
    add_model(arena, one, window_model(arena, sender->window_bytes, &means));
    const bool cubic = strcmp(flow->cc, "cubic") == 0;
    if (cubic || strcmp(flow->cc, "reno") == 0)
        add_model(
            arena, one,
            (struct goodput_model){"Mathis", means.mathis_bps, "MSS / RTT * sqrt(1.5 / loss)"});
    if (cubic)
        add_model(arena, one,
                  (struct goodput_model){
                      "CUBIC", means.cubic_bps,
                      "1.054 * (RTT / loss)^0.75 segments each RTT, or Reno's if more"});
}
