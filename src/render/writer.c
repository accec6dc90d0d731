#include "render/writer.h"

#include "model/cause.h"
#include "render/plain.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define MAX_TEXTS 8

enum tone tone_of_verdict(const char *verdict)
{
    static const struct {
        const char *verdict;
        enum tone tone;
    } tones[] = {
        {"pass", TONE_GOOD},        {"improvement", TONE_GOOD},      {"flat", TONE_GOOD},
        {"fail", TONE_BAD},         {"regression", TONE_BAD},        {"linear", TONE_BAD},
        {"superlinear", TONE_BAD},  {"inconclusive", TONE_DOUBTFUL}, {"invalid", TONE_DOUBTFUL},
        {"skipped", TONE_DOUBTFUL}, {"unclear", TONE_DOUBTFUL},
    };
    for (size_t i = 0; i < COUNT_OF(tones); i++)
        if (strcmp(tones[i].verdict, verdict) == 0)
            return tones[i].tone;
    return TONE_PLAIN;
}

enum tone tone_of_cause(const char *cause)
{
    const enum cause found = cause_find(cause);
    if (found == CAUSE_UNKNOWN || found == CAUSE_THINK_TIME)
        return TONE_PLAIN;
    return cause_info(found)->healthy ? TONE_GOOD : TONE_DOUBTFUL;
}

static PRINTF_LIKE(1, 0) char *plain_format(const char *format, va_list args)
{
    char text[8192];
    vsnprintf(text, sizeof text, format, args);
    return plain_text(text);
}

/* The text of a function's own `format, ...`. */
#define PLAIN_ARGUMENTS(format)                    \
    ({                                             \
        va_list args_;                             \
        va_start(args_, format);                   \
        char *text_ = plain_format(format, args_); \
        va_end(args_);                             \
        text_;                                     \
    })

void table_column(struct table *table, const char *above, const char *title, bool numeric)
{
    table->columns[table->column_count++] = (struct table_column){above, title, numeric};
}

void table_cell(struct table *table, enum tone tone, const char *format, ...)
{
    table->cells =
        grow_array(table->cells, table->cell_count, &table->capacity, sizeof *table->cells);
    table->cells[table->cell_count++] = (struct table_cell){PLAIN_ARGUMENTS(format), tone};
}

size_t table_rows(const struct table *table)
{
    return table->column_count ? table->cell_count / table->column_count : 0;
}

const struct table_cell *table_at(const struct table *table, size_t row, size_t column)
{
    return &table->cells[row * table->column_count + column];
}

static void drop_empty_columns(struct table *table)
{
    bool used[TABLE_MAX_COLUMNS] = {false};
    const size_t columns = MAX(table->column_count, 1);
    for (size_t i = 0; i < table->cell_count; i++)
        used[i % columns] |= *table->cells[i].text != '\0';
    size_t kept = 0;
    for (size_t i = 0; i < table->cell_count; i++) {
        if (used[i % columns])
            table->cells[kept++] = table->cells[i];
        else
            free(table->cells[i].text);
    }
    table->cell_count = kept;
    table->column_count = 0;
    for (size_t i = 0; i < columns; i++)
        if (used[i])
            table->columns[table->column_count++] = table->columns[i];
}

void write_title(struct writer *writer, const char *subject, const char *verdict)
{
    AUTO_FREE char *plain_subject = plain_text(subject);
    AUTO_FREE char *plain_verdict = plain_text(verdict);
    writer->ops->title(writer, plain_subject, plain_verdict);
    writer->previous = BLOCK_HEADING;
}

void write_section(struct writer *writer, const char *heading)
{
    writer->pending_heading = heading;
}

static void begin_block(struct writer *writer)
{
    if (!writer->pending_heading)
        return;
    AUTO_FREE char *heading = plain_text(TAKE(writer->pending_heading));
    writer->ops->heading(writer, heading);
    writer->previous = BLOCK_HEADING;
}

void write_paragraph(struct writer *writer, enum tone tone, const char *format, ...)
{
    AUTO_FREE char *text = PLAIN_ARGUMENTS(format);
    if (!*text)
        return;
    begin_block(writer);
    writer->ops->paragraph(writer, tone, text);
    writer->previous = BLOCK_PARAGRAPH;
}

static void write_labelled(struct writer *writer, int depth, enum tone tone, const char *label,
                           const char *text)
{
    if (!*text)
        return;
    AUTO_FREE char *plain_label = plain_text(label);
    begin_block(writer);
    writer->ops->item(writer, depth, tone, plain_label, text);
    writer->previous = BLOCK_ITEM;
}

void write_item(struct writer *writer, enum tone tone, const char *label, const char *format, ...)
{
    AUTO_FREE char *text = PLAIN_ARGUMENTS(format);
    write_labelled(writer, 0, tone, label, text);
}

void write_detail(struct writer *writer, const char *label, const char *format, ...)
{
    AUTO_FREE char *text = PLAIN_ARGUMENTS(format);
    write_labelled(writer, 1, TONE_FAINT, label, text);
}

void write_texts(struct writer *writer, enum tone tone, const char *label, const json_t *texts)
{
    const size_t count = writer_limit(writer, json_array_size(texts), MAX_TEXTS);
    for (size_t i = 0; i < count; i++)
        write_item(writer, tone, label, "%s", json_string_value(json_array_get(texts, i)) ?: "");
    write_rest(writer, count, json_array_size(texts), "of these");
}

void write_table(struct writer *writer, struct table *table)
{
    drop_empty_columns(table);
    if (table->cell_count) {
        begin_block(writer);
        writer->ops->table(writer, table);
        writer->previous = BLOCK_TABLE;
    }
    for (size_t i = 0; i < table->cell_count; i++)
        free(table->cells[i].text);
    free(table->cells);
    *table = (struct table){0};
}

size_t writer_limit(const struct writer *writer, size_t count, size_t limit)
{
    /* The line that says so would take the room of one more. */
    return writer->options->all || count <= limit + 1 ? count : limit;
}

void write_rest(struct writer *writer, size_t shown, size_t count, const char *things)
{
    if (shown < count)
        write_paragraph(writer, TONE_FAINT, "Showing %zu of %zu %s; --all shows the rest.", shown,
                        count, things);
}

void phrase_add(struct phrase *phrase, const char *separator, const char *format, ...)
{
    AUTO_FREE char *part = PLAIN_ARGUMENTS(format);
    const size_t used = strlen(phrase->text);
    if (*part)
        snprintf(phrase->text + used, sizeof phrase->text - used, "%s%s", used ? separator : "",
                 part);
}

struct phrase phrase_of_list(const json_t *texts, const char *separator)
{
    struct phrase phrase = {""};
    for (size_t i = 0; i < json_array_size(texts); i++)
        phrase_add(&phrase, separator, "%s", json_string_value(json_array_get(texts, i)) ?: "");
    return phrase;
}
