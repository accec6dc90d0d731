/* One self-contained page: the frame, and the summary's blocks as HTML. */
#include "render/page/page.h"

#include "base/embed.h"
#include "model/load.h"
#include "render/plain.h"

EMBED_FILE(page_style, "src/render/page/page.css");
EMBED_FILE(page_script, "src/render/page/page.js");

static const char *const tone_classes[] = {
    [TONE_PLAIN] = "plain", [TONE_STRONG] = "strong",     [TONE_FAINT] = "faint",
    [TONE_GOOD] = "good",   [TONE_DOUBTFUL] = "doubtful", [TONE_BAD] = "bad",
};

static void put_element(FILE *out, const char *element, const char *class, const char *text)
{
    fprintf(out, "<%s class='%s'>", element, class);
    plain_write_xml(out, text);
    fprintf(out, "</%s>", element);
}

static void title(struct writer *writer, const char *subject, const char *verdict)
{
    fputs("<h1>", writer->out);
    plain_write_xml(writer->out, subject);
    AUTO_FREE char *class = xasprintf("verdict %s", tone_classes[tone_of_verdict(verdict)]);
    fputc(' ', writer->out);
    if (*verdict)
        put_element(writer->out, "span", class, verdict);
    fputs("</h1>\n", writer->out);
}

static void heading(struct writer *writer, const char *text)
{
    put_element(writer->out, "h2", "plain", text);
}

static void paragraph(struct writer *writer, enum tone tone, const char *text)
{
    put_element(writer->out, "p", tone_classes[tone], text);
}

static void item(struct writer *writer, int depth, enum tone tone, const char *label,
                 const char *text)
{
    fprintf(writer->out, "<p class='%s'>", depth ? "detail" : "item");
    if (*label) {
        AUTO_FREE char *lead = xasprintf("%s: ", label);
        put_element(writer->out, "b", tone_classes[tone], lead);
    }
    plain_write_xml(writer->out, text);
    fputs("</p>\n", writer->out);
}

static void table(struct writer *writer, const struct table *rows)
{
    FILE *out = writer->out;
    fputs("<div class='table' tabindex='0'><table cellpadding='4'>\n<tr>", out);
    for (size_t c = 0; c < rows->column_count; c++) {
        const struct table_column *column = &rows->columns[c];
        fprintf(out, "<th%s>%s%s", column->numeric ? " class='figure'" : "", column->above,
                *column->above ? " <br>" : "");
        plain_write_xml(out, column->title);
        fputs("</th>", out);
    }
    for (size_t r = 0; r < table_rows(rows); r++) {
        fputs("</tr>\n<tr>", out);
        for (size_t c = 0; c < rows->column_count; c++) {
            const struct table_cell *cell = table_at(rows, r, c);
            AUTO_FREE char *class = xasprintf("%s%s", tone_classes[cell->tone],
                                              rows->columns[c].numeric ? " figure" : "");
            put_element(out, "td", class, cell->text);
        }
    }
    fputs("</tr>\n</table></div>\n", out);
}

void page_begin_fold(FILE *out, bool open, const char *name, const char *tag, const char *color,
                     const char *remark)
{
    fprintf(out, "<details%s><summary>", open ? " open" : "");
    put_element(out, "b", "strong", name);
    fputc(' ', out);
    if (*tag)
        chart_write_key(out, LEGEND_DOT, color, tag);
    put_element(out, "span", "faint", remark);
    fputs("</summary>\n", out);
}

void page_end_fold(FILE *out)
{
    fputs("</details>\n", out);
}

void render_html(FILE *out, const json_t *document, const struct render_options *options)
{
    static const struct writer_ops ops = {title, heading, paragraph, item, table};
    static void (*const pages[DOCUMENT_UNKNOWN])(struct writer *, const json_t *) = {
        [DOCUMENT_REPORT] = page_report,
        [DOCUMENT_COMPARISON] = page_comparison,
        [DOCUMENT_ANALYSIS] = page_analysis};
    fputs("<!DOCTYPE html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'>\n"
          "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
          "<meta http-equiv='Content-Security-Policy' "
          "content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
          "<title>",
          out);
    plain_write_xml(out, document_subject(document));
    fprintf(out, " - tcpbench</title>\n<style>\n%s</style>\n</head>\n<body>\n<main>\n", page_style);
    struct writer writer = {&ops, out, options};
    write_title(&writer, document_subject(document), headline_verdict(document));
    if (document_kind(document) != DOCUMENT_UNKNOWN)
        pages[document_kind(document)](&writer, document);

    const json_t *measured = measured_part(document);
    struct phrase footer = {"tcpbench"};
    phrase_add(&footer, " ", "%s",
               json_get_text(json_object_get(measured, "environment"), "tcpbench"));
    phrase_add(&footer, ", measured ", "%s", json_get_text(measured, "created"));
    phrase_add(&footer, ", on ", "%s",
               json_get_text(json_object_get(measured, "environment"), "cpu_model"));
    put_element(out, "footer", "faint", footer.text);
    fprintf(out, "\n</main>\n<script>\n%s</script>\n</body>\n</html>\n", page_script);
}
