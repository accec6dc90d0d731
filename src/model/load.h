/* Stored documents, read back. Failures are STATUS_USAGE and name the file. */
#pragma once

#include "base/json.h"

enum document_kind {
    DOCUMENT_REPORT,
    DOCUMENT_COMPARISON,
    DOCUMENT_ANALYSIS,
    DOCUMENT_UNKNOWN,
};

/* By its "format". */
enum document_kind document_kind(const json_t *document);

/* Reads and validates a document of any kind; "-" is standard input. The caller owns it. */
json_t *document_load(const char *path, struct error *err);
/* The same, and refuses anything but a report. */
json_t *document_load_report(const char *path, struct error *err);
