/* A stored document, through every renderer, and a report compared with itself. */
#include "fuzz.h"

#include "analyze/compare/compare.h"
#include "model/load.h"

#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err = {0};
    const struct fuzz_file file = fuzz_file(data, size);
    json_auto_t *document = document_load(file.path, &err);
    close(file.fd);
    if (!document) {
        fuzz_require_refusal(&err);
        return 0;
    }
    fuzz_render(document);
    if (document_kind(document) != DOCUMENT_REPORT)
        return 0;
    const struct compare_side side = {document, "input"};
    json_auto_t *comparison = compare_reports(&side, &side, &(struct compare_options){0}, &err);
    if (comparison)
        fuzz_render(comparison);
    return 0;
}
