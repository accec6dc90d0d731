#include "analyze/published.h"
#include "base/suggest.h"
#include "cli/cli.h"
#include "render/render.h"
#include "scenario/describe.h"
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

static void add(struct glossary *glossary, const char *name, const char *meaning)
{
    *LIST_ADD(glossary->arena, &glossary->entries) = (struct glossary_entry){name, meaning};
}

static void list_metrics(struct glossary *glossary)
{
    for (enum metric_id id = 0; id < METRIC_COUNT; id++)
        add(glossary, metric_name(id), metric_at(id)->meaning);
}

static void list_causes(struct glossary *glossary)
{
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        add(glossary, cause_name(cause), cause_info(cause)->meaning);
}

static void list_publications(struct glossary *glossary)
{
    const struct publications publications = publications_load(glossary->arena);
    LIST_EACH (one, &publications)
        add(glossary, one->id,
            arena_printf(glossary->arena, "%s: %s", one->source, one->conditions));
}

static void list_sysctls(struct glossary *glossary)
{
    for (const char *const *name = sysctl_names; *name; name++)
        add(glossary, *name, "");
}

static const struct topic {
    const char *name, *headings;
    void (*list)(struct glossary *glossary);
} topics[] = {
    {"scenarios", "Scenario | What it shows", describe_shipped},
    {"keys", "Key | Takes | Default | Meaning", describe_keys},
    {"metrics", "Metric | Meaning", list_metrics},
    {"causes", "Cause | Meaning", list_causes},
    {"figures", "Published reference | Source and conditions", list_publications},
    {"sysctls", "Sysctl | ", list_sysctls},
    {"schema"},
};

static void print_markdown(const struct topic *topic, const struct glossary *glossary)
{
    printf("| %s |\n|---|---|%s\n", topic->headings,
           topic->list == describe_keys ? "---|---|" : "");
    LIST_EACH (entry, &glossary->entries) {
        printf("| `%s` | ", entry->name);
        if (entry->takes)
            printf("%s | %s | ", entry->takes, entry->fallback);
        printf("%s |\n", entry->meaning);
    }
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

static void print_plain(const struct glossary *glossary, bool names_only)
{
    int margin = 0;
    LIST_EACH (entry, &glossary->entries)
        margin = MAX(margin, (int)strlen(entry->name) + 2);
    LIST_EACH (entry, &glossary->entries) {
        const char *text = entry->meaning;
        if (entry->takes)
            text = arena_printf(glossary->arena, "%s [%s%s%s]", text, entry->takes,
                                *entry->fallback ? "; default: " : "", entry->fallback);
        const bool alone = names_only || !*text;
        printf("%-*s", alone ? 0 : margin, entry->name);
        print_wrapped(alone ? "" : text, margin);
    }
}

static bool run(struct invocation *call, struct error *err)
{
    const struct list_options *options = call->options;
    const char *names[COUNT_OF(topics) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(topics); i++)
        names[i] = topics[i].name;
    const ptrdiff_t index = suggest_choose("list", call->operands[0] ?: names[0], names, err);
    if (index < 0)
        return false;
    const struct topic *topic = &topics[index];
    if (options->names + options->markdown + !topic->list > 1)
        return fail(err, STATUS_USAGE, "give only one of --names, --table and \"schema\"");
    if (!topic->list) {
        const struct scenario_vocabulary vocabulary = vocabulary_new(call->arena);
        json_auto_t *schema = describe_schema(&vocabulary);
        render_json_value(stdout, schema);
        return true;
    }
    struct glossary glossary = {call->arena};
    topic->list(&glossary);
    if (options->markdown)
        print_markdown(topic, &glossary);
    else
        print_plain(&glossary, options->names);
    return true;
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
