#include "render/writer.h"

#include "render/plain.h"

#include <string.h>

#define MAX_TEXTS 8

/* Fills an array from a function's own `format, ...`. */
#define FORMAT_ARGUMENTS(array, format)                 \
    do {                                                \
        va_list args_;                                  \
        va_start(args_, format);                        \
        vsnprintf(array, sizeof(array), format, args_); \
        va_end(args_);                                  \
    } while (0)

static const char *plain(struct arena *arena, const char *text)
{
    AUTO_FREE char *copy = plain_text(text);
    return arena_strdup(arena, copy);
}

static size_t count_columns(const struct table *table)
{
    size_t count = 0;
    while (table->columns[count].title)
        count++;
    return count;
}

void table_add_column(struct table *table, struct table_column column)
{
    table->columns[count_columns(table)] = column;
}

void table_add(struct table *table, enum tone tone, const char *text)
{
    *LIST_ADD(table->arena, &table->cells) = (struct table_cell){plain(table->arena, text), tone};
}

const struct table_cell *table_at(const struct table *table, size_t row, size_t column)
{
    return &table->cells.items[row * table->column_count + column];
}

static void drop_empty_columns(struct table *table)
{
    bool used[TABLE_MAX_COLUMNS] = {false};
    struct table_cell *cells = table->cells.items;
    const size_t columns = MAX(count_columns(table), 1);
    for (size_t i = 0; i < table->cells.count; i++)
        used[i % columns] |= *cells[i].text != '\0';
    for (size_t i = 0, kept = 0; i < table->cells.count; i++)
        if (used[i % columns])
            cells[kept++] = cells[i];
    table->row_count = table->cells.count / columns;
    for (size_t i = 0; i < columns; i++) {
        table->columns[i].above = table->columns[i].above ?: "";
        if (used[i])
            table->columns[table->column_count++] = table->columns[i];
    }
}

void write_title(struct writer *writer, const char *subject, enum tone tone, const char *verdict)
{
    writer->ops->title(writer, plain(writer->arena, subject), tone, verdict);
    writer->previous = BLOCK_HEADING;
}

void write_section(struct writer *writer, const char *heading)
{
    writer->pending_heading = heading ? plain(writer->arena, heading) : NULL;
}

static void begin_block(struct writer *writer)
{
    if (!writer->pending_heading)
        return;
    writer->ops->heading(writer, TAKE(writer->pending_heading));
    writer->previous = BLOCK_HEADING;
}

void write_paragraph(struct writer *writer, enum tone tone, const char *text)
{
    if (!*text)
        return;
    begin_block(writer);
    writer->ops->paragraph(writer, tone, plain(writer->arena, text));
    writer->previous = BLOCK_PARAGRAPH;
}

static void write_labelled(struct writer *writer, int depth, enum tone tone, const char *label,
                           const char *text)
{
    if (!*text)
        return;
    begin_block(writer);
    writer->ops->item(writer, depth, tone, plain(writer->arena, label), plain(writer->arena, text));
    writer->previous = BLOCK_ITEM;
}

void write_item(struct writer *writer, enum tone tone, const char *label, const char *format, ...)
{
    char text[8192];
    FORMAT_ARGUMENTS(text, format);
    write_labelled(writer, 0, tone, label, text);
}

void write_detail(struct writer *writer, const char *label, const char *text)
{
    write_labelled(writer, 1, TONE_FAINT, label, text);
}

void write_texts(struct writer *writer, enum tone tone, const char *label,
                 const struct texts *texts)
{
    const size_t count = writer_limit(writer, texts->count, MAX_TEXTS);
    for (size_t i = 0; i < count; i++)
        write_item(writer, tone, label, "%s", texts->items[i]);
    write_rest(writer, count, texts->count, "of these");
}

void write_table(struct writer *writer, struct table *table, size_t total, const char *things)
{
    drop_empty_columns(table);
    if (table->column_count) {
        begin_block(writer);
        writer->ops->table(writer, table);
        writer->previous = BLOCK_TABLE;
    }
    write_rest(writer, table->row_count, total, things);
}

size_t writer_limit(const struct writer *writer, size_t count, size_t limit)
{
    /* The line that says so would take the room of one more. */
    return writer->options->all || count <= limit + 1 ? count : limit;
}

void write_rest(struct writer *writer, size_t shown, size_t count, const char *things)
{
    if (shown < count)
        write_paragraph(
            writer, TONE_FAINT,
            phrase_of("Showing %zu of %zu %s; --all shows the rest.", shown, count, things).text);
}

struct phrase phrase_of(const char *format, ...)
{
    struct phrase phrase;
    FORMAT_ARGUMENTS(phrase.text, format);
    return phrase;
}

void phrase_add(struct phrase *phrase, const char *separator, const char *format, ...)
{
    struct phrase part;
    FORMAT_ARGUMENTS(part.text, format);
    const size_t used = strlen(phrase->text);
    if (*part.text)
        snprintf(phrase->text + used, sizeof phrase->text - used, "%s%s", used ? separator : "",
                 part.text);
}

struct phrase phrase_of_list(const struct texts *texts, const char *separator)
{
    struct phrase phrase = {""};
    LIST_EACH (text, texts)
        phrase_add(&phrase, separator, "%s", *text);
    return phrase;
}

struct phrase phrase_of_count(double count, const char *noun)
{
    return phrase_of("%s %s%s", format_count(count).text, noun, count == 1 ? "" : "s");
}
