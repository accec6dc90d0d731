/*
 * Any number of texts, given back in order of rank, in bounded memory. They wait in sorted runs in
 * a nameless file under $TMPDIR.
 */
#pragma once

#include "base/memory.h"

#include <stdint.h>
#include <stdio.h>

struct rank {
    uint64_t payload_bytes, index;
};

/* As for qsort: more payload first, then the earlier. */
int rank_compare(const struct rank *a, const struct rank *b);

struct spill *spill_create(void);
void spill_free(struct spill *spill);
DEFINE_AUTO(spill)

/* A failure is kept for spill_finish to report. */
void spill_add(struct spill *spill, struct rank rank, const char *text, size_t length);
/* After the last spill_add. */
bool spill_finish(struct spill *spill, struct error *err);
/* Writes each text after `separator`. Call it once. */
bool spill_write(struct spill *spill, FILE *out, const char *separator, struct error *err);
