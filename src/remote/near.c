#include "remote/near.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/version.h"
#include "bench/machine.h"
#include "remote/address.h"
#include "remote/join.h"

#include <string.h>
#include <sys/random.h>

/* Beyond two round trips, for the far agent to hear of the start and be ready. */
#define START_LEAD_NS (100 * NS_PER_MS)

struct near {
    const struct request *request;
    const struct remote_options *options;
    struct channel channel;
    struct site site;
    bool reachable; /* the far machine can connect to this one */
    struct cpu_meter *meter;
    int output;
};

static json_t *greet(struct near *near, struct error *err)
{
    json_auto_t *hello = channel_hear(&near->channel, "hello", err);
    if (!hello)
        return NULL;
    const char *version = json_get_text(hello, "tcpbench");
    if (strcmp(version, TCPBENCH_VERSION) != 0)
        error_set(err, STATUS_UNSUPPORTED,
                  "%s has tcpbench %s and this machine " TCPBENCH_VERSION
                  "; install the same release on both",
                  near->channel.peer, version);
    else if (json_get_whole(hello, "layout") != tape_layout())
        error_set(err, STATUS_UNSUPPORTED,
                  "tcpbench on %s lays out its samples differently; both must be built from the "
                  "same source, for the same byte order and alignment",
                  near->channel.peer);
    else
        return TAKE(hello);
    return NULL;
}

/*
 * sshd's own address may be a private one behind a router, which from here would be somebody
 * else's, or the loopback at the end of a tunnel, which would be ours. It is trusted when nothing
 * was translated, or when it is the address of the name given.
 */
static bool find_far(struct near *near, const json_t *hello, const struct sockaddr_storage *client,
                     struct error *err)
{
    const struct sockaddr_storage server = address_parse(json_get_text(hello, "server"));
    struct sockaddr_storage *far = &near->site.peer;
    if (near->options->far_address)
        return address_resolve(near->options->far_address, &server, far, err) ||
               fail_in(err, "--remote-address");
    const struct sockaddr_storage own = address_towards(&server);
    AUTO_FREE char *stack = address_stack_name();
    const bool tunnelled =
        address_is_ours(&server) && strcmp(stack, json_get_text(hello, "stack")) != 0;
    *far = server;
    if (!tunnelled &&
        (gate_same_host(&own, client) ||
         (address_resolve(near->channel.peer, &server, far, err) && gate_same_host(far, &server))))
        return true;
    return fail(
        err, STATUS_UNSUPPORTED,
        "ssh reaches %s through a tunnel, a proxy or a translated address, so its address for the "
        "flows is not known; give that with --remote-address",
        near->channel.peer);
}

static bool settle_addresses(struct near *near, const json_t *hello, struct error *err)
{
    struct site *site = &near->site;
    const struct sockaddr_storage client = address_parse(json_get_text(hello, "client"));
    if (!find_far(near, hello, &client, err))
        return false;
    const struct sockaddr_storage source = address_towards(&site->peer);
    if (!source.ss_family)
        return fail(err, STATUS_UNSUPPORTED, "this machine has no route to %s",
                    address_format(&site->peer).text);
    struct sockaddr_storage known = source;
    const char *given = near->options->near_address;
    if (given && !address_resolve(given, &source, &known, err))
        return fail_in(err, "--local-address");
    if (known.ss_family != source.ss_family)
        return fail(err, STATUS_USAGE, "--local-address: %s and %s are not both IPv4 or both IPv6",
                    address_format(&known).text, address_format(&site->peer).text);
    near->reachable = given || gate_same_host(&source, &client);
    site->own = address_behind(&known, &site->peer);
    site->address_length = address_length(&source);

    json_t *ours = json_pack("{ss ss ss si}", "far", address_format(&site->peer).text, "near",
                             address_format(&known).text, "source", address_format(&source).text,
                             "first_port", site->first_port);
    if (!channel_say(&near->channel, "site", ours, err))
        return false;
    json_auto_t *theirs = channel_hear(&near->channel, "site", err);
    site->gate.peers[0] = site->peer;
    site->gate.peers[1] = address_parse(json_get_text(theirs, "source"));
    return theirs != NULL;
}

static bool check_case(const struct near *near, const json_t *document, struct error *err)
{
    AUTO(case_spec) *spec = case_spec_parse(document, err);
    if (!spec || !fit_machine(spec, NODE_NEAR, err))
        return fail_in(err, "on this machine");
    if (spec->ipv6 && near->site.peer.ss_family != AF_INET6)
        return fail(err, STATUS_UNSUPPORTED,
                    "the scenario asks for IPv6, but %s is reached at %s; give its IPv6 address "
                    "with --remote-address",
                    near->channel.peer, address_format(&near->site.peer).text);
    for (size_t i = 0; i < spec->flow_count; i++)
        if (spec->flows[i].to == NODE_NEAR && !near->reachable)
            return fail(err, STATUS_UNSUPPORTED,
                        "flow %s: %s must connect to this machine, but ssh does not come from the "
                        "address that the flows would; give the one to use with --local-address",
                        spec->flows[i].name, near->channel.peer);
    return true;
}

/* What can be refused before the first job is, on both machines. */
static bool check_cases(struct near *near, struct error *err)
{
    const struct request *request = near->request;
    json_auto_t *wanted = json_array();
    for (size_t i = 0; i < request->job_count; i++)
        if (request->jobs[i].seed == request->jobs->seed)
            json_array_append(wanted,
                              json_array_get(request->documents, request->jobs[i].case_index));
    for (size_t i = 0; i < json_array_size(wanted); i++)
        if (!check_case(near, json_array_get(wanted, i), err))
            return false;
    if (!channel_say(&near->channel, "cases", json_pack("{sO}", "cases", wanted), err))
        return false;
    json_auto_t *accepted = channel_hear(&near->channel, "cases", err);
    return accepted != NULL;
}

static bool say_hello(const struct near *near, const json_t *hello, struct error *err)
{
    json_auto_t *environment =
        json_pack("{ss so}", "engine", "none", "remote_host", json_text(near->channel.peer));
    machine_describe(environment);
    cpu_meter_describe(near->meter, environment);
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(hello, "environment"), key, value) {
        AUTO_FREE char *name = xasprintf("remote_%s", key);
        json_object_set(environment, name, value);
    }
    return frame_send_json(near->output, FRAME_HELLO, environment, err);
}

static bool announce(struct near *near, json_t *document, struct error *err)
{
    struct gate *gate = &near->site.gate;
    gate->refusals = 0;
    if (getrandom(gate->secret, sizeof gate->secret, 0) != sizeof gate->secret)
        return fail_errno(err, STATUS_UNSUPPORTED, "cannot draw a secret");
    json_t *secret = json_array();
    for (size_t i = 0; i < sizeof gate->secret; i++)
        json_array_append_new(secret, json_integer(gate->secret[i]));
    return channel_say(&near->channel, "job",
                       json_pack("{sO so}", "case", document, "secret", secret), err);
}

static bool run_halves(struct near *near, struct trial *trial, struct halves *halves,
                       struct error *err)
{
    struct channel *channel = &near->channel;
    if (!clocks_ask(channel, &halves->before, err))
        return false;
    const int64_t origin_ns = clock_now_ns() + 2 * halves->before.rtt_ns + START_LEAD_NS;
    json_t *start =
        json_pack("{sI}", "origin_ns", (json_int_t)origin_ns + halves->before.offset_ns);
    if (!channel_say(channel, "start", start, err) ||
        !half_run(trial, channel, origin_ns, &halves->records[NODE_NEAR], err))
        return false;
    struct record *far = &halves->records[NODE_FAR];
    far->totals = channel_hear(channel, "totals", err);
    far->tape = channel->tape;
    channel->tape = (struct tape){0};
    return far->totals && clocks_ask(channel, &halves->after, err);
}

static json_t *measure(struct near *near, const struct request_job *job, struct error *err)
{
    json_t *document = json_array_get(near->request->documents, job->case_index);
    AUTO(case_spec) *spec = case_spec_parse(document, err);
    if (!spec || !announce(near, document, err))
        return NULL;
    spec->ipv6 = near->site.peer.ss_family == AF_INET6;
    const struct trial_plan plan = {
        .spec = spec, .site = &near->site, .meter = near->meter, .output = near->output};
    AUTO(trial) *trial = half_create(&plan, &near->channel, err);
    struct halves halves = {0};
    json_t *run = trial && run_halves(near, trial, &halves, err)
                      ? join_halves(trial, spec, &halves, err)
                      : NULL;
    for (uint32_t node = 0; node < NODE_COUNT; node++)
        record_clear(&halves.records[node]);
    if (run)
        json_object_set_new(run, "seed", json_integer((json_int_t)job->seed));
    return run;
}

static bool serve(struct near *near, struct error *err)
{
    json_auto_t *hello = greet(near, err);
    if (!hello || !settle_addresses(near, hello, err) || !check_cases(near, err) ||
        !say_hello(near, hello, err))
        return false;
    for (size_t i = 0; i < near->request->job_count; i++) {
        json_auto_t *run = measure(near, &near->request->jobs[i], err);
        if (!run || !frame_send_json(near->output, FRAME_RESULT, run, err))
            return false;
    }
    return frame_send(near->output, FRAME_DONE, "", 0, err);
}

bool near_serve(const struct request *request, const struct remote_options *options, int ssh,
                int output)
{
    AUTO(cpu_meter) *meter = cpu_meter_create_blind(
        "most of a real host's work for TCP is in softirq, mixed with that for its other traffic; "
        "measure CPU cost without --remote");
    struct near near = {
        .request = request,
        .options = options,
        .channel = {ssh, ssh, remote_host(options)},
        .site = {.node = NODE_NEAR, .first_port = options->first_port},
        .meter = meter,
        .output = output,
    };
    half_prepare_process();
    struct error err;
    const bool done = serve(&near, &err);
    if (!done)
        frame_send_error(output, &err);
    channel_clear(&near.channel);
    return done;
}

const char *remote_host(const struct remote_options *options)
{
    const char *at = strrchr(options->destination, '@');
    return at ? at + 1 : options->destination;
}
