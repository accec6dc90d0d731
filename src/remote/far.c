#include "base/clock.h"
#include "base/version.h"
#include "remote/peer.h"

#include <stdio.h>
#include <string.h>

static bool greet(struct peer *far, const char *connection, const char *agent, struct error *err)
{
    AUTO_FREE char *copy = xstrdup(connection ?: "");
    char *rest = copy;
    const union address client = address_parse(strsep(&rest, " "));
    strsep(&rest, " "); /* its port */
    const union address server = address_parse(strsep(&rest, " ") ?: "");
    far->site.auth.peers[0] = client;

    struct greeting greeting = {TCPBENCH_VERSION, peer_layout(), .client = address_format(&client),
                                .server = address_format(&server)};
    AUTO_FREE char *stack = peer_stack_name();
    snprintf(greeting.agent, sizeof greeting.agent, "%s", agent);
    snprintf(greeting.stack, sizeof greeting.stack, "%s", stack);
    return channel_send(&far->channel, FRAME_GREETING, &greeting, sizeof greeting, err);
}

static bool settle_addresses(struct peer *far, struct error *err)
{
    struct site *site = &far->site;
    struct site_addresses theirs;
    if (!channel_receive(&far->channel, FRAME_ADDRESSES, &theirs, sizeof theirs, err))
        return false;
    const union address known = address_parse(TERMINATED(theirs.far.text));
    site->peer = site->auth.peers[1] = address_parse(TERMINATED(theirs.near.text));
    site->auth.peers[2] = address_parse(TERMINATED(theirs.source.text));
    site->own = address_behind(&known, &site->peer);
    site->first_port = theirs.first_port;
    if (!site->own.any.sa_family)
        return fail(err, STATUS_UNSUPPORTED, "%s is not its address, and it has no route to %s",
                    theirs.far.text, theirs.near.text);
    const union address source = address_towards(&site->peer);
    const struct site_addresses ours = {.source = address_format(&source)};
    return channel_send(&far->channel, FRAME_ADDRESSES, &ours, sizeof ours, err);
}

static const struct request *take_request(struct peer *far, struct arena *arena, struct error *err)
{
    if (!channel_await(&far->channel, FRAME_REQUEST, err))
        return NULL;
    const struct request *request =
        request_decode(arena, far->channel.inbox[FRAME_REQUEST].data, err);
    for (size_t i = 0; request && i < request->cases.count; i++)
        if (request->specs[i]->node_count != PATH_NODES)
            return fail_null(err, STATUS_USAGE, "a case without a path arrived");
    return request && validate_machine(request, NODE_FAR, err) ? request : NULL;
}

static bool answer_clock(struct channel *channel, struct error *err)
{
    for (uint8_t last = 0; !last;)
        if (!channel_receive(channel, FRAME_CLOCK, &last, sizeof last, err) ||
            !channel_send(channel, FRAME_CLOCK, &(int64_t){clock_now_ns()}, sizeof(int64_t), err))
            return false;
    return true;
}

static bool follow_start(struct trial *trial, struct error *err)
{
    struct peer *far = (struct peer *)trial->site;
    struct auth *auth = &far->site.auth;
    return channel_receive(&far->channel, FRAME_COOKIE, auth->cookie, sizeof auth->cookie, err) &&
           peer_exchange_ports(trial, err) && answer_clock(&far->channel, err) &&
           channel_receive(&far->channel, FRAME_START, &trial->origin_ns, sizeof trial->origin_ns,
                           err);
}

static bool deliver(struct site *site, const struct case_spec *spec, const struct blob *recording,
                    struct error *err)
{
    (void)spec;
    struct channel *channel = &((struct peer *)site)->channel;
    return channel_send_recording(channel, recording, err) && answer_clock(channel, err);
}

void far_serve(int input, int output, const char *connection, const char *agent)
{
    static const struct site_ops ops = {NULL,         follow_start,   peer_sleep_until,
                                        peer_explain, peer_await_end, deliver};
    struct peer far = {
        {&ops, NODE_FAR},
        {input, output, "the machine that runs the scenario", .heard_ns = clock_now_ns()},
    };
    AUTO(arena) *arena = arena_new();
    const struct request *request;
    struct error err;
    if (greet(&far, connection, agent, &err) && settle_addresses(&far, &err) &&
        (request = take_request(&far, arena, &err)))
        agent_serve(request, output, &(struct agent_hooks){.site = &far.site});
    else
        frame_send_error(output, FRAME_ERROR, &err);
    channel_clear(&far.channel);
}
