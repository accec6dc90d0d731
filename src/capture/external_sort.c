#include "capture/external_sort.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RUN_BYTES (4 * 1024 * 1024)

/* In the file, each is followed by its text. */
struct sort_item {
    struct sort_key key;
    size_t length;
    char *text;
};

struct sort_run {
    off_t at, end;
    struct sort_item next; /* that at `at` */
};

struct external_sort {
    const char *folder;
    FILE *file;
    int failure; /* an errno */
    struct sort_item *items;
    size_t count, capacity, held_bytes;
    struct sort_run *runs;
    size_t run_count, run_capacity;
};

struct external_sort *external_sort_create(void)
{
    struct external_sort *sort = xcalloc(1, sizeof(*sort));
    const char *folder = getenv("TMPDIR");
    sort->folder = folder && *folder ? folder : "/tmp";
    return sort;
}

static void drop_items(struct external_sort *sort)
{
    while (sort->count)
        free(sort->items[--sort->count].text);
    sort->held_bytes = 0;
}

void external_sort_free(struct external_sort *sort)
{
    drop_items(sort);
    if (sort->file)
        fclose(sort->file);
    free(sort->items);
    free(sort->runs);
    free(sort);
}

static int compare_items(const void *a, const void *b)
{
    return sort_key_compare(((const struct sort_item *)a)->key, ((const struct sort_item *)b)->key);
}

static bool write_run(struct external_sort *sort)
{
    if (!sort->file) {
        AUTO_FREE char *path = xasprintf("%s/tcpbench-XXXXXX", sort->folder);
        const int fd = mkostemp(path, O_CLOEXEC);
        if (fd < 0 || unlink(path) < 0 || !(sort->file = fdopen(fd, "w+")))
            return false;
    }
    qsort(sort->items, sort->count, sizeof(*sort->items), compare_items);
    const off_t start = ftello(sort->file);
    for (const struct sort_item *item = sort->items; item < sort->items + sort->count; item++)
        if (fwrite(item, sizeof(*item), 1, sort->file) != 1 || fputs(item->text, sort->file) < 0)
            return false;
    sort->runs = grow_array(sort->runs, sort->run_count, &sort->run_capacity, sizeof(*sort->runs));
    sort->runs[sort->run_count++] = (struct sort_run){start, ftello(sort->file), sort->items[0]};
    return fflush(sort->file) == 0;
}

void external_sort_add(struct external_sort *sort, struct sort_key key, char *text)
{
    if (sort->held_bytes >= RUN_BYTES) {
        if (!sort->failure && !write_run(sort))
            sort->failure = errno;
        drop_items(sort);
    }
    sort->items = grow_array(sort->items, sort->count, &sort->capacity, sizeof(*sort->items));
    sort->items[sort->count] = (struct sort_item){key, strlen(text), text};
    sort->held_bytes += sizeof(*sort->items) + sort->items[sort->count++].length;
}

bool external_sort_finish(struct external_sort *sort, struct error *err)
{
    if (sort->count)
        qsort(sort->items, sort->count, sizeof(*sort->items), compare_items);
    errno = sort->failure;
    return !sort->failure ||
           fail_errno(err, STATUS_UNSUPPORTED,
                      "so many connections need a temporary file; set TMPDIR to a folder with "
                      "room, since %s failed",
                      sort->folder);
}

/* Copies a run's first text, and reads the item that follows it. */
static bool advance(const struct external_sort *sort, struct sort_run *run, FILE *out)
{
    const size_t length = run->next.length;
    AUTO_FREE char *bytes = xcalloc(length + sizeof(run->next), 1);
    run->at += sizeof(run->next);
    if (pread(fileno(sort->file), bytes, length + sizeof(run->next), run->at) < (ssize_t)length)
        return false;
    fwrite(bytes, 1, length, out);
    memcpy(&run->next, bytes + length, sizeof(run->next));
    run->at += length;
    return true;
}

/* The last texts never went to the file, and are merged in from memory. */
bool external_sort_write(struct external_sort *sort, FILE *out, const char *separator,
                         struct error *err)
{
    for (size_t held = 0; held < sort->count || sort->run_count;) {
        struct sort_run *best = NULL;
        for (size_t i = 0; i < sort->run_count; i++)
            if (!best || compare_items(&sort->runs[i].next, &best->next) < 0)
                best = &sort->runs[i];
        fputs(separator, out);
        if (!best || (held < sort->count && compare_items(&sort->items[held], &best->next) < 0))
            fputs(sort->items[held++].text, out);
        else if (!advance(sort, best, out))
            return fail_errno(err, STATUS_UNSUPPORTED, "cannot read back a file in %s",
                              sort->folder);
        else if (best->at == best->end)
            *best = sort->runs[--sort->run_count];
    }
    return true;
}
