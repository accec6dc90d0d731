#include "capture/read/tcpdump_address.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <string.h>

#define MAX_NAME 320

bool address_has_port(struct token token, bool destination)
{
    if (token.length < 3 || token.length >= MAX_NAME ||
        (token.text[token.length - 1] == ':') != destination)
        return false;
    const char *dot = memrchr(token.text, '.', token.length);
    return dot && dot > token.text && dot < token.text + token.length - 1 - destination;
}

bool address_is_extension_header(struct token token)
{
    return token_is(token, "HBH") || token_is(token, "DSTOPT") || token_is(token, "RT6") ||
           token_is(token, "srcrt") || strncmp(token.text, "AH(", 3) == 0;
}

static uint32_t port_of(json_t *services, const char *text)
{
    const char *at = text;
    uint64_t number;
    if (parse_digits(&at, &number) && !*at && number <= UINT16_MAX)
        return number;
    if (!json_object_get(services, text)) {
        const struct servent *service = getservbyname(text, "tcp");
        const json_int_t made_up = UINT16_MAX + 1 + json_object_size(services);
        json_object_set_new_nocheck(services, text,
                                    json_integer(service ? ntohs(service->s_port) : made_up));
    }
    return json_integer_value(json_object_get(services, text));
}

void address_read(struct tracker *tracker, json_t *services, struct token host, struct token token,
                  struct tcp_endpoint *end)
{
    char text[2 * MAX_NAME];
    size_t used = MIN(host.length, MAX_NAME - 1);
    if (used) {
        memcpy(text, host.text, used);
        text[used++] = '.';
    }
    const size_t length = MIN(token.length - token_ends_with_colon(token), MAX_NAME - 1);
    memcpy(text + used, token.text, length);
    text[used + length] = '\0';
    char *dot = strrchr(text, '.');
    end->port = port_of(services, dot + 1);
    if (end->port <= UINT16_MAX) /* else the service's name stays with the host's */
        *dot = '\0';
    end->family = strchr(text, ':') ? AF_INET6 : AF_INET;
    if (inet_pton(end->family, text, end->address) != 1)
        tracker_name(tracker, text, end);
}
