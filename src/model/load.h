/* Stored documents, read back. Failures are STATUS_USAGE and name the file. */
#pragma once

#include "base/json.h"
#include "model/analysis.h"
#include "model/comparison.h"

enum document_kind {
    DOCUMENT_REPORT,
    DOCUMENT_COMPARISON,
    DOCUMENT_ANALYSIS,
    DOCUMENT_UNKNOWN,
};

/* Whichever of the three a command writes or shows. */
struct document {
    enum document_kind kind;
    union {
        struct report *report;
        struct comparison *comparison;
        struct analysis *analysis;
        void *any;
    };
};

bool document_decode(struct arena *arena, const json_t *document, struct document *out,
                     struct error *err);
/* A new reference. */
json_t *document_encode(const struct document *document);

/* Reads a document of any kind; "-" is standard input. */
bool document_load(struct arena *arena, const char *path, struct document *out, struct error *err);
/* The same, and refuses anything but a report. */
struct report *report_load(struct arena *arena, const char *path, struct error *err);
