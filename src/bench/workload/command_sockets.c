#include "base/clock.h"
#include "bench/tcpinfo.h"
#include "bench/workload/command_parts.h"
#include "topo/network.h"

#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The kernel prints an address as 32-bit words, each as the processor reads it. */
static bool is_loopback(const char *hex)
{
    uint32_t words[4] = {0};
    size_t count = 0;
    for (; count < COUNT_OF(words) && strlen(hex) >= 8; count++, hex += 8) {
        char digits[9] = "";
        memcpy(digits, hex, 8);
        words[count] = ntohl(strtoul(digits, NULL, 16));
    }
    if (count == 1)
        return words[0] >> 24 == IN_LOOPBACKNET;
    return !words[0] && !words[1] &&
           (words[2] ? words[2] == 0xffff && words[3] >> 24 == IN_LOOPBACKNET : words[3] == 1);
}

static enum listeners scan(const char *table, bool tcp)
{
    AUTO_FREE char *path = xasprintf("/proc/thread-self/net/%s", table);
    FILE *file = fopen(path, "re");
    if (!file)
        return LISTENERS_NONE;
    enum listeners best = LISTENERS_NONE;
    char line[256], address[33], state[3];
    while (fgets(line, sizeof(line), file)) {
        if (sscanf(line, "%*s %32[0-9A-F]:%*s %*s %2s", address, state) != 2 ||
            strtol(state, NULL, 16) != (tcp ? TCP_LISTEN : TCP_CLOSE))
            continue;
        if (!is_loopback(address))
            best = tcp ? LISTENERS_TCP : LISTENERS_UDP;
        else if (tcp && best == LISTENERS_NONE)
            best = LISTENERS_LOOPBACK;
    }
    fclose(file);
    return best;
}

enum listeners command_find_listeners(void)
{
    static const char *const tables[] = {"tcp", "tcp6", "udp", "udp6"};
    enum listeners best = LISTENERS_NONE;
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const enum listeners found = scan(tables[i], tables[i][0] == 't');
        best = MAX(best, found);
    }
    return best;
}

void command_sockets_notice(struct command_sockets *sockets, const struct flow *flow,
                            const struct captured_frame *packet)
{
    struct segment syn;
    if (sockets->count == MAX_SAMPLED_CONNECTIONS || decode_frame(packet, &syn) != DECODED_TCP ||
        (syn.flags & (SEGMENT_SYN | SEGMENT_ACK)) != SEGMENT_SYN)
        return;
    const bool reversed = network_is_address_of(syn.from.family, syn.from.address, flow->spec->to);
    if (!reversed && !network_is_address_of(syn.to.family, syn.to.address, flow->spec->to))
        return;
    for (size_t i = 0; i < sockets->count; i++) {
        const struct connection_sample *known = &sockets->open[i].sample;
        if (known->reversed == reversed && known->client_port == syn.from.port &&
            known->server_port == syn.to.port)
            return;
    }
    struct command_connection *connection = &sockets->open[sockets->count++];
    *connection = (struct command_connection){.sample = {.connection = ++sockets->serial,
                                                         .client_port = syn.from.port,
                                                         .server_port = syn.to.port,
                                                         .reversed = reversed,
                                                         .syn_ns = syn.time_ns}};
    for (enum side side = 0; side < SIDE_COUNT; side++)
        connection->addresses[side] =
            address_of_node(flow->ends[reversed ^ side].node, syn.from.family, syn.ends[side].port);
}

static bool sample_connection(struct command_connection *connection, const struct flow *flow,
                              struct error *err)
{
    struct connection_sample *sample = &connection->sample;
    sample->age_ns = clock_read_ns(CLOCK_REALTIME) - sample->syn_ns;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        if (!tcpinfo_look_up(flow->ends[sample->reversed ^ side].diag, &connection->addresses[side],
                             &connection->addresses[!side], &sample->ends[side], &(bool){false},
                             err))
            return false;
    const struct socket_sample *client = &sample->ends[SIDE_SENDER];
    const struct socket_sample *server = &sample->ends[SIDE_RECEIVER];
    sample->one_end_closed = client->phase != SOCKET_CONNECTING &&
                             (!client->mss_bytes || (connection->accepted && !server->mss_bytes));
    connection->accepted |= server->mss_bytes != 0;
    return true;
}

bool command_sockets_sample(struct command_sockets *sockets, const struct flow *flow,
                            struct connection_list *out, bool *busy, struct error *err)
{
    out->count = 0;
    *busy = false;
    for (size_t i = 0; i < sockets->count; i++) {
        struct command_connection *connection = &sockets->open[i];
        if (!sample_connection(connection, flow, err))
            return false;
        const bool sending = connection_has_unacked_data(&connection->sample);
        *busy |= sending;
        if (connection->sample.one_end_closed && !sending)
            continue;
        out->items = grow_array(out->items, out->count, &out->capacity, sizeof *out->items);
        out->items[out->count] = connection->sample;
        sockets->open[out->count++] = *connection;
    }
    sockets->count = out->count;
    return true;
}
