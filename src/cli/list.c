#include "analyze/diagnose/vocabulary.h"
#include "analyze/published.h"
#include "base/json.h"
#include "base/parse.h"
#include "base/suggest.h"
#include "cli/cli.h"
#include "model/cause.h"
#include "model/metric.h"
#include "render/render.h"
#include "scenario/describe.h"
#include "scenario/shipped.h"
#include "scenario/sysctl.h"

#include <string.h>

#define LINE_COLUMNS 100

struct list_options {
    bool names, markdown;
};

static const struct option_row option_rows[] = {
    {"names", 0, OPTION_FLAG, offsetof(struct list_options, names), NULL,
     "print only the names, one a line"},
    {"table", 0, OPTION_FLAG, offsetof(struct list_options, markdown), NULL,
     "print a Markdown table"},
    {0},
};

static void add_row(json_t *rows, const char *name, const char *meaning)
{
    json_array_append_new(rows, json_pack("[ss]", name, meaning));
}

static json_t *list_scenarios(void)
{
    json_t *rows = json_array();
    AUTO_FREE const char **names = shipped_scenario_names();
    for (size_t i = 0; names[i]; i++) {
        struct error unused;
        AUTO_FREE char *file = xasprintf("%s.json", names[i]);
        json_auto_t *scenario = parse_lenient(shipped_find(file)->text, 0, &unused);
        add_row(rows, names[i], json_get_text(scenario, "description"));
    }
    return rows;
}

static json_t *list_metrics(void)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < METRIC_COUNT; i++)
        add_row(rows, metric_at(i)->name, metric_at(i)->meaning);
    return rows;
}

static json_t *list_causes(void)
{
    json_t *rows = json_array();
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        add_row(rows, cause_name(cause), cause_info(cause)->meaning);
    return rows;
}

static json_t *list_figures(void)
{
    json_t *rows = json_array();
    AUTO(arena) *arena = arena_new();
    const struct publications publications = publications_load(arena);
    LIST_EACH (one, &publications)
        add_row(rows, one->id, arena_printf(arena, "%s: %s", one->source, one->conditions));
    return rows;
}

static json_t *list_sysctls(void)
{
    json_t *rows = json_array();
    for (const char *const *name = sysctl_names(); *name; name++)
        add_row(rows, *name, "");
    return rows;
}

/* Each row is an array of texts: the name first, and its meaning last. */
static const struct topic {
    const char *name, *headings;
    json_t *(*rows)(void);
} topics[] = {
    {"scenarios", "Scenario | What it shows", list_scenarios},
    {"keys", "Key | Takes | Default | Meaning", describe_keys},
    {"metrics", "Metric | Meaning", list_metrics},
    {"causes", "Cause | Meaning", list_causes},
    {"figures", "Figure | Source and conditions", list_figures},
    {"sysctls", "Sysctl | ", list_sysctls},
    {"schema"},
};

static const char *cell(const json_t *row, size_t index)
{
    return json_string_value(json_array_get(row, index));
}

static void print_markdown(const struct topic *topic, const json_t *rows)
{
    const size_t columns = json_array_size(json_array_get(rows, 0));
    printf("| %s |\n|", topic->headings);
    for (size_t n = 0; n < columns; n++)
        fputs("---|", stdout);
    for (size_t i = 0; i < json_array_size(rows); i++)
        for (size_t n = 0; n < columns; n++)
            printf(n ? " %s |" : "\n| `%s` |", cell(json_array_get(rows, i), n));
    putchar('\n');
}

/* Goes on from the cursor, which stands at `margin`. */
static void print_wrapped(const char *text, int margin)
{
    for (int column = margin; *text; text += strspn(text, " \n")) {
        const int length = (int)strcspn(text, " \n");
        if (column > margin && column + 1 + length > LINE_COLUMNS)
            column = printf("\n%*s", margin, "") - 1;
        column += printf("%s%.*s", column > margin ? " " : "", length, text);
        text += length;
    }
    putchar('\n');
}

static void print_plain(const json_t *rows, bool names_only)
{
    int margin = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        margin = MAX(margin, (int)strlen(cell(json_array_get(rows, i), 0)) + 2);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        AUTO_FREE char *text = json_array_size(row) == 2
                                   ? xstrdup(cell(row, 1))
                                   : xasprintf("%s [%s%s%s]", cell(row, 3), cell(row, 1),
                                               *cell(row, 2) ? "; default: " : "", cell(row, 2));
        const bool alone = names_only || !*text;
        printf("%-*s", alone ? 0 : margin, cell(row, 0));
        print_wrapped(alone ? "" : text, margin);
    }
}

static void print_schema(void)
{
    struct scenario_vocabulary vocabulary = vocabulary_create();
    json_auto_t *schema = describe_schema(&vocabulary);
    render_json_value(stdout, schema);
    vocabulary_clear(&vocabulary);
}

static int run(const void *untyped, char *const *operands, struct error *err)
{
    const struct list_options *options = untyped;
    const char *names[COUNT_OF(topics) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(topics); i++)
        names[i] = topics[i].name;
    const ptrdiff_t index = suggest_choose("list", operands[0] ?: names[0], names, err);
    if (index < 0)
        return err->status;
    const struct topic *topic = &topics[index];
    if (options->names + options->markdown + !topic->rows > 1) {
        error_set(err, STATUS_USAGE, "give only one of --names, --table and \"schema\"");
        return err->status;
    }
    json_auto_t *rows = topic->rows ? topic->rows() : NULL;
    if (!rows)
        print_schema();
    else if (options->markdown)
        print_markdown(topic, rows);
    else
        print_plain(rows, options->names);
    return STATUS_OK;
}

const struct command command_list = {
    .name = "list",
    .summary = "describe the shipped scenarios, or the names that a scenario can use",
    .usage = "list [scenarios|keys|metrics|causes|figures|sysctls|schema] [OPTION]...",
    .examples = "tcpbench list\n"
                "tcpbench list keys\n"
                "tcpbench list schema >scenario.schema.json",
    .groups = {{option_rows, 0}},
    .options_size = sizeof(struct list_options),
    .max_operands = 1,
    .run = run,
};
