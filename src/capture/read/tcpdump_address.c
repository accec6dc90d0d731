/* Hosts and ports as tcpdump prints them, by number or by name. */
#include "capture/read/tcpdump.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <string.h>

#define MAX_NAME 320

bool address_has_port(struct token token, bool destination)
{
    if (!token.length || token.length >= MAX_NAME ||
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

/* A host's or a service's name that the text has used. */
struct interned_name {
    const char *text;
    uint32_t port; /* 0 until it has been looked up */
};

static struct interned_name *intern(struct arena *arena, struct map **names, const char *text)
{
    bool fresh;
    struct interned_name *name = map_at(names, text, sizeof(*name), &fresh);
    if (fresh)
        name->text = arena_strdup(arena, text);
    return name;
}

static uint32_t port_of(struct arena *arena, struct map **names, const char *text)
{
    const char *at = text;
    uint64_t number;
    if (parse_digits(&at, &number) && !*at && number <= UINT16_MAX)
        return number;
    struct interned_name *name = intern(arena, names, text);
    if (!name->port) {
        const struct servent *service = getservbyname(text, "tcp");
        name->port = service ? ntohs(service->s_port) : UINT16_MAX + map_count(*names);
    }
    return name->port;
}

void address_read(struct arena *arena, struct map **names, struct token host, struct token token,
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
    end->port = port_of(arena, names, dot + 1);
    if (end->port <= UINT16_MAX) /* else the service's name stays with the host's */
        *dot = '\0';
    end->family = strchr(text, ':') ? AF_INET6 : AF_INET;
    if (inet_pton(end->family, text, end->address) != 1) {
        end->family = AF_UNSPEC;
        end->name = intern(arena, names, text)->text;
    }
}
