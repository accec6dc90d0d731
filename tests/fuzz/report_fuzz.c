/* A stored document, through every renderer, and a report compared with itself. */
#include "fuzz.h"

#include "analyze/compare/compare.h"
#include "model/load.h"

#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err = {0};
    const struct fuzz_file file = fuzz_file(data, size);
    AUTO(arena) *arena = arena_new();
    struct document document;
    const bool loaded = document_load(arena, file.path, &document, &err);
    close(file.fd);
    if (!loaded) {
        fuzz_require_refusal(&err);
        return 0;
    }
    fuzz_render(&document);
    if (document.kind != DOCUMENT_REPORT)
        return 0;
    const struct compare_side side = {document.report, "input"};
    document.kind = DOCUMENT_COMPARISON;
    document.comparison = compare_reports(arena, &side, &side, &(struct compare_options){0}, &err);
    if (document.comparison)
        fuzz_render(&document);
    return 0;
}
