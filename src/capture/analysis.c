#include "capture/analysis.h"

#include "base/json.h"

json_t *analysis_create(const char *name, const char *kind)
{
    return json_pack("{ss s{so ss sn sn si} s[] s[]}", "format", "tcpbench-analysis/1", "source",
                     "name", json_text(name), "kind", kind, "packets", "tcp_packets", "connections",
                     0, "warnings", "connections");
}

void analysis_put(json_t *connection, const char *key, double value, const char *why_not)
{
    json_object_set_new_nocheck(connection, key, why_not ? json_null() : json_figure(value));
    if (!why_not)
        return;
    if (!json_object_get(connection, "absent"))
        json_object_set_new(connection, "absent", json_object());
    json_put_text(json_object_get(connection, "absent"), key, why_not);
}
