#include "bench/counters.h"

#include "base/file.h"
#include "base/json.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#define MAX_FILE_BYTES (1 << 20)

char *counters_read(struct error *err)
{
    AUTO_FREE char *standard = file_read("/proc/thread-self/net/snmp", MAX_FILE_BYTES, NULL, err);
    AUTO_FREE char *extended =
        standard ? file_read("/proc/thread-self/net/netstat", MAX_FILE_BYTES, NULL, err) : NULL;
    if (extended)
        return xasprintf("%s%s", standard, extended);
    err->status = STATUS_UNSUPPORTED;
    return NULL;
}

bool counters_have_dsack(void)
{
    AUTO_FREE char *value = file_read("/proc/sys/net/ipv4/tcp_dsack", 16, NULL, &(struct error){0});
    return value && *value != '0';
}

static bool is_wanted(const char *name)
{
    if (strncmp(name, "Tcp", 3) == 0)
        return strcmp(name, "TcpCurrEstab") != 0; /* a level, not a count */
    return strcmp(name, "UdpRcvbufErrors") == 0;
}

/* The files are pairs of lines, "Tcp: Name Name ..." over "Tcp: 1 2 ...". */
static json_t *parse(const char *text)
{
    json_t *counters = json_object();
    AUTO_FREE char *copy = xstrdup(text);
    char *rest = copy;
    for (char *names, *values; (names = strsep(&rest, "\n")) && (values = strsep(&rest, "\n"));) {
        const char *group = strsep(&names, ":");
        strsep(&values, ":");
        for (char *name, *value; (name = strsep(&names, " ")) && (value = strsep(&values, " "));) {
            AUTO_FREE char *full_name = xasprintf("%s%s", group, name);
            if (name[0] && is_wanted(full_name))
                json_object_set_new(counters, full_name, json_integer(strtoll(value, NULL, 10)));
        }
    }
    return counters;
}

json_t *counters_between(const char *before, const char *after)
{
    json_auto_t *old = parse(before);
    json_auto_t *new = parse(after);
    json_t *moved = json_object();
    const char *name;
    const json_t *value;
    json_object_foreach (new, name, value) {
        const json_int_t change =
            json_integer_value(value) - json_integer_value(json_object_get(old, name));
        if (change)
            json_object_set_new(moved, name, json_integer(change));
    }
    return moved;
}

uint64_t counters_memory_pressures(const char *before, const char *after)
{
    json_auto_t *moved = counters_between(before, after);
    return (uint64_t)(json_get_whole(moved, "TcpExtTCPMemoryPressures") +
                      json_get_whole(moved, "TcpExtTCPMemoryPressuresChrono") +
                      json_get_whole(moved, "TcpExtTCPAbortOnMemory"));
}

bool counters_show_drops(const char *now)
{
    static const char *const names[] = {"TcpInErrs",
                                        "TcpExtListenDrops",
                                        "TcpExtTCPReqQFullDrop",
                                        "TcpExtTCPBacklogDrop",
                                        "TcpExtTCPRcvQDrop",
                                        "TcpExtTCPOFODrop",
                                        "TcpExtOfoPruned",
                                        "TcpExtRcvPruned",
                                        "TcpExtTCPZeroWindowDrop",
                                        "TcpExtPFMemallocDrop"};
    json_auto_t *counters = parse(now);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (json_get_whole(counters, names[i]))
            return true;
    return false;
}
