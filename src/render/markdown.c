/* A summary as GitHub's Markdown, for a pull request or a job's summary. */
#include "render/summary/summary.h"

#include <ctype.h>
#include <string.h>

/* Whether the character at `at` could be markup, or start a link, a mention or an emoji. */
static bool is_active(const char *text, const char *at)
{
    const char before = at > text ? at[-1] : ' ';
    switch (*at) {
    case '_':
        return !isalnum((unsigned char)before) || !isalnum((unsigned char)at[1]);
    case ':':
        return at[1] && at[1] != ' ';
    case '-':
    case '+':
    case '=':
        return at == text + strspn(text, " ") && !isdigit((unsigned char)at[1]);
    case '.':
    case ')':
        return at > text && at == text + strspn(text, "0123456789") && (at[1] == ' ' || !at[1]);
    default:
        return strchr("\\`*[]|~#$!", *at);
    }
}

static void put_text(FILE *out, const char *text)
{
    for (const char *at = text; *at; at++) {
        if (strchr("<>&", *at))
            fputs(*at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;", out);
        else if (*at == '@')
            fputs("@&#8203;", out); /* a backslash does not stop a mention */
        else
            fprintf(out, "%s%c", is_active(text, at) ? "\\" : "", *at);
    }
}

static void put_toned(FILE *out, enum tone tone, const char *text)
{
    const size_t length = strlen(text);
    const bool bold = (tone == TONE_STRONG || tone == TONE_BAD) && length && *text != ' ' &&
                      text[length - 1] != ' ';
    fputs(bold ? "**" : "", out);
    put_text(out, text);
    fputs(bold ? "**" : "", out);
}

static void title(struct writer *writer, const char *subject, enum tone tone, const char *verdict)
{
    (void)tone;
    fputs("## ", writer->out);
    put_text(writer->out, subject);
    fprintf(writer->out, "%s%s\n", *verdict ? ": " : "", verdict);
}

static void heading(struct writer *writer, const char *text)
{
    fputs("\n### ", writer->out);
    put_text(writer->out, text);
    fputc('\n', writer->out);
}

static void paragraph(struct writer *writer, enum tone tone, const char *text)
{
    fputc('\n', writer->out);
    put_toned(writer->out, tone, text);
    fputc('\n', writer->out);
}

static void item(struct writer *writer, int depth, enum tone tone, const char *label,
                 const char *text)
{
    fprintf(writer->out, "%s%*s- ", writer->previous == BLOCK_ITEM ? "" : "\n", 2 * depth, "");
    put_toned(writer->out, tone, label);
    fputs(*label ? ": " : "", writer->out);
    put_text(writer->out, text);
    fputc('\n', writer->out);
}

static void table(struct writer *writer, const struct table *rows)
{
    FILE *out = writer->out;
    fputc('\n', out);
    for (size_t c = 0; c < rows->column_count; c++) {
        const struct table_column *column = &rows->columns[c];
        fprintf(out, "| %s%s%s ", column->above, *column->above ? " " : "", column->title);
    }
    fputs("|\n", out);
    for (size_t c = 0; c < rows->column_count; c++)
        fputs(rows->columns[c].numeric ? "|--:" : "|---", out);
    fputs("|\n", out);
    for (size_t r = 0; r < rows->row_count; r++) {
        for (size_t c = 0; c < rows->column_count; c++) {
            const struct table_cell *cell = table_at(rows, r, c);
            fputs("| ", out);
            put_toned(out, cell->tone == TONE_STRONG ? TONE_PLAIN : cell->tone, cell->text);
            fputc(' ', out);
        }
        fputs("|\n", out);
    }
}

void render_markdown(FILE *out, const struct document *document,
                     const struct render_options *options)
{
    static const struct writer_ops ops = {title, heading, paragraph, item, table};
    summarize_document(&ops, out, document, options);
}
