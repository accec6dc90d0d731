/* Sorts any number of texts in bounded memory, through runs in an unlinked file under $TMPDIR. */
#pragma once

#include "base/memory.h"

#include <stdint.h>
#include <stdio.h>

struct sort_key {
    uint64_t payload_bytes, index;
};

/* As for qsort: more payload first, then the earlier. */
static inline int sort_key_compare(struct sort_key a, struct sort_key b)
{
    if (a.payload_bytes != b.payload_bytes)
        return a.payload_bytes > b.payload_bytes ? -1 : 1;
    return (a.index > b.index) - (a.index < b.index);
}

struct external_sort *external_sort_create(void);
void external_sort_free(struct external_sort *sort);
DEFINE_AUTO(external_sort)

/* Takes `text`. A failure is kept for external_sort_finish. */
void external_sort_add(struct external_sort *sort, struct sort_key key, char *text);
/* After the last text. */
bool external_sort_finish(struct external_sort *sort, struct error *err);
/* Writes each text after `separator`. Call it once. */
bool external_sort_write(struct external_sort *sort, FILE *out, const char *separator,
                         struct error *err);
