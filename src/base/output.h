/*
 * A file that is written whole or not at all. Open it before the work, so that a bad path is found
 * first; it gets its name only at output_commit, so a crash or a full disk harms no earlier file.
 * Devices and pipes are written in place, and "-" is standard output. Under sudo, whatever is
 * created belongs to the user who called sudo. Failures are STATUS_USAGE and name the path.
 */
#pragma once

#include "base/memory.h"

#include <stdio.h>
#include <sys/stat.h>

struct output {
    FILE *stream; /* write errors may be left for output_commit to report */
    char *path;   /* as given; after the commit of a fresh output, the name that it got */

    char *name; /* within `folder`, with symbolic links followed; NULL when written in place */
    int folder, fd;
    int write_errno; /* of the first write that failed */
    bool fresh, exists;
    struct stat target; /* of what is there now, or of the folder if nothing is */
};

/* If `fresh`, it makes the path's folder and replaces nothing: a.json becomes a-2.json if taken. */
struct output *output_open(const char *path, bool fresh, struct error *err);

/* Whether it goes where descriptor 1 does, under whatever name. */
bool output_is_stdout(const struct output *output);
/* Whether writing both would corrupt one. Any number may share /dev/null. */
bool output_collides(const struct output *output, const struct output *other);
/* Whether committing it would replace a file. */
bool output_is_taken(const struct output *output);
/* Whether it would replace the file that is read as `input` ("-" is standard input). */
bool output_replaces(const struct output *output, const char *input);

/* Call it once. */
bool output_commit(struct output *output, struct error *err);
/* Discards what was not committed. */
void output_free(struct output *output);
DEFINE_AUTO(output)
