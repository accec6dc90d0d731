#include "fuzz.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "render/render.h"

#include <string.h>
#include <sys/mman.h>

char *fuzz_text(const uint8_t *data, size_t size)
{
    struct error err;
    char *text = text_decode((const char *)data, size, &err);
    json_auto_t *utf8 = json_string(text ?: "");
    REQUIRE(utf8);
    return text;
}

struct fuzz_file fuzz_file(const uint8_t *data, size_t size)
{
    struct fuzz_file file = {memfd_create("input", MFD_CLOEXEC)};
    REQUIRE(file.fd >= 0 && write_all(file.fd, data, size));
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.fd);
    return file;
}

void fuzz_require_refusal(const struct error *err)
{
    REQUIRE(err->status == STATUS_USAGE && err->text[0]);
}

void fuzz_render(const struct document *document)
{
    /* What is written can be read again. */
    AUTO(arena) *arena = arena_new();
    struct error err;
    json_auto_t *json = document_encode(document);
    REQUIRE(document_decode(arena, json, &(struct document){0}, &err));
    static renderer *const renderers[] = {
        render_json, render_terminal, render_html, render_junit,   render_markdown,
        render_csv,  render_tested,   render_tap,  render_bencher, render_github_benchmark};
    for (size_t i = 0; i < COUNT_OF(renderers); i++) {
        AUTO_FREE char *text = NULL;
        size_t length = 0;
        FILE *out = open_memstream(&text, &length);
        renderers[i](out, document, &(struct render_options){.columns = 80});
        fclose(out);
        REQUIRE(!memchr(text, '\033', length));
    }
}
