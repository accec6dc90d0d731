/* The figures as one table (RFC 4180), in the units of the JSON. An absent figure is empty. */
#include "render/plain.h"
#include "render/summary/summary.h"

#include "model/load.h"

#include <string.h>

static void put_text(FILE *out, const char *text)
{
    AUTO_FREE char *plain = plain_text(text);
    const char first = plain[strspn(plain, " ")];
    /* A spreadsheet would run these as formulas, quoted or not. Some split at a semicolon. */
    const bool formula = first && strchr("=+-@", first);
    const bool quoted = formula || strpbrk(plain, ",\";");
    fprintf(out, "%s%s", quoted ? "\"" : "", formula ? "'" : "");
    for (const char *at = plain; *at; at++)
        fprintf(out, "%s%c", *at == '"' ? "\"" : "", *at);
    fputs(quoted ? "\"" : "", out);
}

static void put_value(FILE *out, const json_t *value)
{
    if (json_is_number(value)) {
        plain_write_number(out, json_number_value(value));
    } else if (json_is_string(value)) {
        put_text(out, json_string_value(value));
    } else if (value && !json_is_null(value)) {
        AUTO_FREE char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);
        put_text(out, text);
    }
}

/* Sets row[column] from object[key]; a missing member still makes its column. */
static void take(json_t *row, const char *column, const json_t *object, const char *key)
{
    json_object_set(row, column, json_object_get(object, key) ?: json_null());
}

static void take_all(json_t *row, const json_t *object, const char *const *keys)
{
    for (; *keys; keys++)
        take(row, *keys, object, *keys);
}

static json_t *add_row(json_t *rows)
{
    json_t *row = json_object();
    json_array_append_new(rows, row);
    return row;
}

/* A sweep of `seed` or `name` must not overwrite a column of ours. */
static void take_settings(json_t *row, const json_t *one)
{
    json_object_update_missing(row, json_object_get(one, "settings"));
}

static void add_report_row(json_t *rows, const json_t *report, const json_t *one)
{
    json_t *row = add_row(rows);
    json_put_text(row, "scenario", document_subject(report));
    take(row, "case", one, "name");
    take(row, "variant", one, "variant");
    take_settings(row, one);
    json_object_set(row, "valid", json_boolean(is_valid(one)));
    json_put_figure(row, "runs", (double)json_array_size(json_object_get(one, "runs")));
    json_put_text(row, "cause", cause_of(one));
    json_object_update(row, json_object_get(one, "metrics"));
}

static void add_comparison_rows(json_t *rows, const json_t *comparison, const json_t *one)
{
    const char *name;
    const json_t *metric;
    json_object_foreach (json_object_get(one, "metrics"), name, metric) {
        json_t *row = add_row(rows);
        json_put_text(row, "scenario", document_subject(comparison));
        take(row, "case", one, "name");
        take_settings(row, one);
        json_put_text(row, "metric", name);
        take_all(row, metric,
                 (const char *[]){"before", "after", "change", "low", "high", "verdict", "decides",
                                  "threshold", "detectable", NULL});
    }
}

static void add_connection_row(json_t *rows, const json_t *connection)
{
    json_t *row = add_row(rows);
    take(row, "index", connection, "index");
    take(row, "sender", json_object_get(connection, "sender"), "address");
    take(row, "sender_port", json_object_get(connection, "sender"), "port");
    take(row, "receiver", json_object_get(connection, "receiver"), "address");
    take(row, "receiver_port", json_object_get(connection, "receiver"), "port");
    json_put_text(row, "cause", cause_of(connection));
    take_all(row, connection,
             (const char *[]){"start_s", "duration_s", "packets", "payload_bytes", "goodput_bps",
                              "rtt_min_s", "rtt_median_s", "retransmits", "zero_windows",
                              "window_max_bytes", NULL});
}

/* The titles if `row` is NULL. */
static void put_line(FILE *out, json_t *columns, const json_t *row)
{
    const char *separator = "";
    const char *column;
    const json_t *unused;
    json_object_foreach (columns, column, unused) {
        fputs(separator, out);
        if (row)
            put_value(out, json_object_get(row, column));
        else
            put_text(out, column);
        separator = ",";
    }
    fputs(*separator ? "\n" : "", out);
}

void render_csv(FILE *out, const json_t *document, const struct render_options *options)
{
    (void)options;
    const enum document_kind kind = document_kind(document);
    json_auto_t *rows = json_array();
    size_t i;
    json_t *one;
    json_array_foreach (
        json_object_get(document, kind == DOCUMENT_ANALYSIS ? "connections" : "cases"), i, one) {
        if (kind == DOCUMENT_REPORT)
            add_report_row(rows, document, one);
        else if (kind == DOCUMENT_COMPARISON)
            add_comparison_rows(rows, document, one);
        else
            add_connection_row(rows, one);
    }
    json_auto_t *columns = json_object();
    json_array_foreach (rows, i, one)
        json_object_update_missing(columns, one);
    put_line(out, columns, NULL);
    json_array_foreach (rows, i, one)
        put_line(out, columns, one);
}
