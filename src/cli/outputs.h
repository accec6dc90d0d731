/* Where a command's document goes: the terminal, and the files that its options name. */
#pragma once

#include "base/output.h"
#include "cli/cli.h"
#include "model/load.h"

#include <jansson.h>

/* What an analysis keeps unless an output lists them all: more than any summary shows. */
#define HELD_CONNECTIONS 50

/* Each is a path, "-" for standard output, or NULL. */
struct output_options {
    const char *json, *html, *junit, *markdown, *csv, *tested;
    bool all; /* --all: long lists are not cut */
};

extern const struct option_row output_option_rows[];

struct outputs;

/*
 * Opens every output, so call it before the work. `default_json`, which may be NULL, is used when
 * there is no -o: its folder is made, and a name that is taken gets a number. `inputs` ends with
 * NULL and may be NULL; an output onto one of them is refused, as are two to one place.
 */
struct outputs *outputs_open(const struct output_options *options, const char *default_json,
                             const char *const *inputs, struct error *err);

/* Refuses `other`, a file of the command's own such as a capture, if it collides with these. */
bool outputs_admit(const struct outputs *outputs, const struct output *other, struct error *err);

/* Sends the terminal's rendering to standard error. Says whether an output takes standard output.
 */
bool outputs_leave_stdout(struct outputs *outputs);

/* Writes -o in place of render_json, for a document of which only part is in memory. */
typedef bool json_writer(FILE *out, const struct document *document, void *context,
                         struct error *err);
void outputs_set_json_writer(struct outputs *outputs, json_writer *writer, void *context);

/*
 * Writes each output, prints the terminal's rendering (on standard error when an output took
 * standard output) and says where the files went. One that fails does not stop the others.
 */
bool outputs_write(struct outputs *outputs, const struct document *document, struct error *err);

/* Makes outputs_write pass over those that would replace a file, and say so. */
void outputs_spare_files(struct outputs *outputs);

/* Outputs that were not written leave nothing behind. */
void outputs_free(struct outputs *outputs);
DEFINE_AUTO(outputs)
