#include "vm/inbox.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct inbox {
    struct mailbox_page *memory;
    size_t memory_bytes;
    struct mailbox_page *pages[MAILBOX_PAGES];
};

/* Looks only at what the guest has touched: reading a hole would make the host allocate it. */
static size_t find_pages(struct inbox *inbox, int memory_fd)
{
    size_t found = 0;
    for (off_t at = 0; (at = lseek(memory_fd, at, SEEK_DATA)) >= 0;) {
        const off_t end = lseek(memory_fd, at, SEEK_HOLE);
        if (end <= at)
            break;
        for (; at < end; at += MAILBOX_PAGE_BYTES) {
            struct mailbox_page *page = &inbox->memory[at / MAILBOX_PAGE_BYTES];
            const uint64_t index = page->index;
            if (page->stamp == MAILBOX_STAMP && index < MAILBOX_PAGES && !inbox->pages[index]) {
                inbox->pages[index] = page;
                found++;
            }
        }
    }
    return found;
}

struct inbox *inbox_open(int memory_fd, size_t memory_bytes, struct error *err)
{
    void *memory = mmap(NULL, memory_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memory_fd, 0);
    if (memory == MAP_FAILED)
        return fail_null_errno(err, STATUS_UNSUPPORTED, "cannot map the guest's memory");
    AUTO(inbox) *inbox = xcalloc(1, sizeof *inbox);
    inbox->memory = memory;
    inbox->memory_bytes = memory_bytes;
    if (find_pages(inbox, memory_fd) == MAILBOX_PAGES)
        return TAKE(inbox);
    return fail_null(err, STATUS_UNSUPPORTED, "cannot find the mailbox in the guest's memory");
}

void inbox_free(struct inbox *inbox)
{
    munmap(inbox->memory, inbox->memory_bytes);
    free(inbox);
}

enum mail_kind inbox_take(struct inbox *inbox, struct blob *out)
{
    struct mailbox_page *first = inbox->pages[0];
    const enum mail_kind kind = first->kind;
    if (kind == MAIL_NONE)
        return kind;
    size_t left = first->length;
    for (size_t i = 0; i < MAILBOX_PAGES && left > 0; i++) {
        const size_t part = MIN(left, MAILBOX_PAGE_PAYLOAD);
        blob_append(out, inbox->pages[i]->payload, part);
        left -= part;
    }
    first->kind = MAIL_NONE;
    return kind;
}
