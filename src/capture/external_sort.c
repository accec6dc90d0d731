#include "capture/external_sort.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RUN_BYTES (4 * 1024 * 1024)

struct record_header {
    struct rank rank;
    uint64_t length;
};

struct record {
    struct record_header header;
    char text[];
};

struct run {
    off_t at, end;
    struct record_header next; /* of the record at `at` */
};

struct spill {
    FILE *file;
    int failure; /* an errno */
    struct record **records;
    size_t record_count, record_capacity, held_bytes;
    struct run *runs;
    size_t run_count, run_capacity;
};

int rank_compare(const struct rank *a, const struct rank *b)
{
    if (a->payload_bytes != b->payload_bytes)
        return a->payload_bytes > b->payload_bytes ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static int compare_records(const void *a, const void *b)
{
    return rank_compare(&(*(struct record *const *)a)->header.rank,
                        &(*(struct record *const *)b)->header.rank);
}

static const char *folder(void)
{
    const char *name = getenv("TMPDIR");
    return name && *name ? name : "/tmp";
}

static FILE *open_nameless(void)
{
    AUTO_FREE char *path = xasprintf("%s/tcpbench-XXXXXX", folder());
    const int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return NULL;
    unlink(path);
    return fdopen(fd, "w+");
}

struct spill *spill_create(void)
{
    return xcalloc(1, sizeof(struct spill));
}

static void drop_records(struct spill *spill)
{
    while (spill->record_count)
        free(spill->records[--spill->record_count]);
    spill->held_bytes = 0;
}

void spill_free(struct spill *spill)
{
    drop_records(spill);
    if (spill->file)
        fclose(spill->file);
    free(spill->records);
    free(spill->runs);
    free(spill);
}

static void sort_records(struct spill *spill)
{
    if (spill->record_count)
        qsort(spill->records, spill->record_count, sizeof(struct record *), compare_records);
}

static bool write_run(struct spill *spill)
{
    if (!spill->file && !(spill->file = open_nameless()))
        return false;
    sort_records(spill);
    struct run run = {.at = ftello(spill->file), .next = spill->records[0]->header};
    for (size_t i = 0; i < spill->record_count; i++) {
        const struct record *record = spill->records[i];
        if (fwrite(record, sizeof(*record) + record->header.length, 1, spill->file) != 1)
            return false;
    }
    run.end = ftello(spill->file);
    spill->runs = grow_array(spill->runs, spill->run_count, &spill->run_capacity, sizeof(run));
    spill->runs[spill->run_count++] = run;
    return fflush(spill->file) == 0;
}

void spill_add(struct spill *spill, struct rank rank, const char *text, size_t length)
{
    if (spill->held_bytes >= RUN_BYTES) {
        if (!spill->failure && !write_run(spill))
            spill->failure = errno;
        drop_records(spill);
    }
    struct record *record = xcalloc(1, sizeof(*record) + length);
    record->header = (struct record_header){rank, length};
    memcpy(record->text, text, length);
    spill->records = grow_array(spill->records, spill->record_count, &spill->record_capacity,
                                sizeof(struct record *));
    spill->records[spill->record_count++] = record;
    spill->held_bytes += sizeof(*record) + length;
}

bool spill_finish(struct spill *spill, struct error *err)
{
    sort_records(spill);
    errno = spill->failure;
    return !spill->failure ||
           fail_errno(err, STATUS_UNSUPPORTED,
                      "so many connections need a temporary file; set TMPDIR to a folder with "
                      "room, since %s failed",
                      folder());
}

/* Copies a run's first record, and reads the header that follows it. */
static bool advance(const struct spill *spill, struct run *run, FILE *out)
{
    const size_t length = run->next.length;
    AUTO_FREE char *bytes = xcalloc(length + sizeof(run->next), 1);
    run->at += sizeof(run->next);
    if (pread(fileno(spill->file), bytes, length + sizeof(run->next), run->at) < (ssize_t)length)
        return false;
    fwrite(bytes, 1, length, out);
    memcpy(&run->next, bytes + length, sizeof(run->next));
    run->at += length;
    return true;
}

/* The last records never went to the file, and are merged in from memory. */
bool spill_write(struct spill *spill, FILE *out, const char *separator, struct error *err)
{
    for (size_t held = 0; held < spill->record_count || spill->run_count;) {
        const struct record *record = held < spill->record_count ? spill->records[held] : NULL;
        struct run *best = NULL;
        for (size_t i = 0; i < spill->run_count; i++)
            if (!best || rank_compare(&spill->runs[i].next.rank, &best->next.rank) < 0)
                best = &spill->runs[i];
        fputs(separator, out);
        if (record && (!best || rank_compare(&record->header.rank, &best->next.rank) < 0)) {
            fwrite(record->text, 1, record->header.length, out);
            held++;
        } else if (!best || !advance(spill, best, out)) {
            return fail_errno(err, STATUS_UNSUPPORTED, "cannot read back a file in %s", folder());
        } else if (best->at == best->end) {
            *best = spill->runs[--spill->run_count];
        }
    }
    return true;
}
