/*
 * What a summary is made of: a title, headings, paragraphs, labelled items and tables. A summary
 * says each thing once, and the terminal, Markdown and HTML each lay it out in their own way.
 */
#pragma once

#include "base/memory.h"
#include "render/render.h"

enum tone {
    TONE_PLAIN,
    TONE_STRONG,
    TONE_FAINT,
    TONE_GOOD,
    TONE_DOUBTFUL,
    TONE_BAD,
};

/* Of a verdict, a check's status or a growth. */
enum tone tone_of_verdict(const char *verdict);
enum tone tone_of_cause(const char *cause);

#define TABLE_MAX_COLUMNS 24

struct table_column {
    const char *above, *title; /* two lines where room is short; `above` may be "" */
    bool numeric;
};

struct table_cell {
    char *text;
    enum tone tone;
};

/* A zeroed struct is empty. Add the columns, whose titles are borrowed, then the cells by rows. */
struct table {
    struct table_column columns[TABLE_MAX_COLUMNS];
    size_t column_count;
    struct table_cell *cells;
    size_t cell_count, capacity;
};

void table_column(struct table *table, const char *above, const char *title, bool numeric);
void table_cell(struct table *table, enum tone tone, const char *format, ...) PRINTF_LIKE(3, 4);
size_t table_rows(const struct table *table);
const struct table_cell *table_at(const struct table *table, size_t row, size_t column);

struct writer;

/* Every text has been through plain_text. */
struct writer_ops {
    void (*title)(struct writer *writer, const char *subject, const char *verdict);
    void (*heading)(struct writer *writer, const char *text);
    void (*paragraph)(struct writer *writer, enum tone tone, const char *text);
    /* An item at depth 1 belongs to the one at depth 0 before it. */
    void (*item)(struct writer *writer, int depth, enum tone tone, const char *label,
                 const char *text);
    void (*table)(struct writer *writer, const struct table *table);
};

enum writer_block {
    BLOCK_NONE,
    BLOCK_HEADING,
    BLOCK_PARAGRAPH,
    BLOCK_ITEM,
    BLOCK_TABLE,
};

struct writer {
    const struct writer_ops *ops;
    FILE *out;
    const struct render_options *options;
    enum writer_block previous;
    const char *pending_heading;
    size_t margin; /* of the terminal's lines */
};

extern const struct writer_ops terminal_ops;

/* `verdict` may be "". */
void write_title(struct writer *writer, const char *subject, const char *verdict);
/* Written only if something follows it before the next section. Borrows `heading` until then. */
void write_section(struct writer *writer, const char *heading);
void write_paragraph(struct writer *writer, enum tone tone, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* `tone` is the label's. An empty text writes nothing. */
void write_item(struct writer *writer, enum tone tone, const char *label, const char *format, ...)
    PRINTF_LIKE(4, 5);
void write_detail(struct writer *writer, const char *label, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* An item for each string of the array. */
void write_texts(struct writer *writer, enum tone tone, const char *label, const json_t *texts);
/* Leaves out columns in which every cell is empty, and frees the cells. */
void write_table(struct writer *writer, struct table *table);

/* How many of `count` things to show, given the usual limit. */
size_t writer_limit(const struct writer *writer, size_t count, size_t limit);
/* Says how many `things` were left out, if any. */
void write_rest(struct writer *writer, size_t shown, size_t count, const char *things);

/* A sentence built from parts, cut at its size. A zeroed struct is empty. */
struct phrase {
    char text[2048];
};

/* Puts `separator` first unless the phrase is empty. An empty part adds nothing. */
void phrase_add(struct phrase *phrase, const char *separator, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* The strings of an array, joined. */
struct phrase phrase_of_list(const json_t *texts, const char *separator);
