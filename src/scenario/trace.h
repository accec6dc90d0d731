/* mahimahi's traces: a time in milliseconds on each line, at which 1500 bytes may leave. */
#pragma once

#include "base/error.h"

#include <jansson.h>

/* As a trace_folder: the files built into the program. */
#define TRACE_FOLDER_SHIPPED "(shipped)"
/* As a folder, for cases that will not be run: no file is read, and every trace is a stand-in. */
#define TRACE_FOLDER_NONE ""

/* Whether a list of times can be replayed. */
bool trace_check(const json_t *times, struct error *err);

/* The times in decoded text. No error quotes the text: a scenario can name any file as a trace. */
json_t *trace_parse(const char *text, struct error *err);

struct trace_files {
    const char *folder;
    json_t *times; /* of each file that was read, under its name */
};

/* Replaces the name of each trace file in a case's document with its times. */
bool trace_read_all(json_t *document, struct trace_files *files, struct error *err);
