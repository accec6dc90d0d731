/* The values as one table (RFC 4180), in the units of the JSON. An absent value is empty. */
#include "base/map.h"
#include "render/plain.h"
#include "render/summary/summary.h"

#include <math.h>
#include <string.h>

/* Rows may differ in their columns, which come in the order in which they were first used. */
struct csv {
    struct arena *arena;
    struct map *columns;
    struct texts titles;
    LIST_OF(struct texts) rows; /* cells as they are written, or NULL */
};

static const char *quote(struct arena *arena, const char *text)
{
    AUTO_FREE char *plain = plain_text(text);
    const char first = plain[strspn(plain, " ")];
    /* A spreadsheet would run these as formulas, quoted or not. Some split at a semicolon. */
    const bool formula = first && strchr("=+-@", first);
    if (!formula && !strpbrk(plain, ",\";"))
        return arena_strdup(arena, plain);
    char *quoted = arena_alloc(arena, strlen(plain) + 2, 2);
    char *end = stpcpy(quoted, formula ? "\"'" : "\"");
    for (const char *at = plain; *at; at++) {
        if (*at == '"')
            *end++ = '"';
        *end++ = *at;
    }
    *end = '"';
    return quoted;
}

/* In the last row. */
static const char **cell(struct csv *csv, const char *title)
{
    bool fresh;
    size_t *column = map_at(&csv->columns, title, sizeof *column, &fresh);
    if (fresh) {
        *column = csv->titles.count;
        *LIST_ADD(csv->arena, &csv->titles) = quote(csv->arena, title);
    }
    struct texts *row = &csv->rows.items[csv->rows.count - 1];
    while (row->count <= *column)
        *LIST_ADD(csv->arena, row) = NULL;
    return &row->items[*column];
}

static void put_text(struct csv *csv, const char *title, const char *text)
{
    *cell(csv, title) = quote(csv->arena, text ?: "");
}

static void put_number(struct csv *csv, const char *title, double value)
{
    *cell(csv, title) = isfinite(value) ? arena_strdup(csv->arena, plain_number(value).text) : "";
}

/* A column that is named as the member is. */
#define PUT_MEMBER(csv, object, member) put_number(csv, #member, (object)->member)

static void put_settings(struct csv *csv, json_t *settings)
{
    JSON_EACH (key, value, settings) {
        /* A sweep of `seed` or `name` must not overwrite a column of ours. */
        if (*cell(csv, key))
            continue;
        AUTO_FREE char *dumped = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);
        if (json_is_number(value))
            put_number(csv, key, json_number_value(value));
        else
            put_text(csv, key, json_is_null(value) ? "" : json_string_value(value) ?: dumped);
    }
}

static void begin_case_row(struct csv *csv, const struct document *document, const char *scenario,
                           const char *name)
{
    (void)LIST_ADD(csv->arena, &csv->rows);
    put_text(csv, "scenario", scenario ?: document_subject(document));
    put_text(csv, "case", name);
}

static void add_report(struct csv *csv, const struct document *document)
{
    LIST_EACH (one, &document->report->cases) {
        begin_case_row(csv, document, one->scenario, one->name);
        put_text(csv, "variant", one->variant);
        put_settings(csv, one->settings);
        put_text(csv, "valid", one->valid ? "true" : "false");
        put_number(csv, "runs", (double)one->runs.count);
        put_text(csv, "cause", describe_cause(one->diagnosis));
        LIST_EACH (each, case_metrics(csv->arena, one))
            put_number(csv, each->metric->name, each->value);
    }
}

static void add_comparison(struct csv *csv, const struct document *document)
{
    LIST_EACH (one, &document->comparison->cases) {
        LIST_EACH (each, compared_metrics(csv->arena, one)) {
            begin_case_row(csv, document, one->scenario, one->name);
            put_settings(csv, one->settings);
            put_text(csv, "metric", each->metric->name);
            PUT_MEMBER(csv, each->change, before);
            PUT_MEMBER(csv, each->change, after);
            PUT_MEMBER(csv, each->change, change);
            PUT_MEMBER(csv, each->change, low);
            PUT_MEMBER(csv, each->change, high);
            put_text(csv, "verdict", verdict_name(each->change->verdict));
            put_text(csv, "decides", each->change->decides ? "true" : "false");
            PUT_MEMBER(csv, each->change, threshold);
            PUT_MEMBER(csv, each->change, detectable);
        }
    }
}

static void add_analysis(struct csv *csv, const struct document *document)
{
    LIST_EACH (one, &document->analysis->connections) {
        (void)LIST_ADD(csv->arena, &csv->rows);
        PUT_MEMBER(csv, one, index);
        put_text(csv, "sender", one->sender.address);
        put_number(csv, "sender_port", one->sender.port);
        put_text(csv, "receiver", one->receiver.address);
        put_number(csv, "receiver_port", one->receiver.port);
        put_text(csv, "cause", describe_cause(one->diagnosis));
        PUT_MEMBER(csv, one, start_s);
        PUT_MEMBER(csv, one, duration_s);
        PUT_MEMBER(csv, one, packets);
        PUT_MEMBER(csv, one, payload_bytes);
        PUT_MEMBER(csv, one, goodput_bps);
        PUT_MEMBER(csv, one, rtt_min_s);
        PUT_MEMBER(csv, one, rtt_median_s);
        PUT_MEMBER(csv, one, retransmits);
        PUT_MEMBER(csv, one, zero_windows);
        PUT_MEMBER(csv, one, window_max_bytes);
    }
}

static void write_line(FILE *out, const struct texts *cells, size_t columns)
{
    for (size_t i = 0; i < columns; i++)
        fprintf(out, "%s%c", i < cells->count && cells->items[i] ? cells->items[i] : "",
                i + 1 < columns ? ',' : '\n');
}

void render_csv(FILE *out, const struct document *document, const struct render_options *options)
{
    (void)options;
    AUTO(arena) *arena = arena_new();
    struct csv csv = {arena};
    if (document->kind == DOCUMENT_REPORT)
        add_report(&csv, document);
    else if (document->kind == DOCUMENT_COMPARISON)
        add_comparison(&csv, document);
    else
        add_analysis(&csv, document);
    write_line(out, &csv.titles, csv.titles.count);
    LIST_EACH (row, &csv.rows)
        write_line(out, row, csv.titles.count);
    map_free(csv.columns);
}
