/* The host's end of a guest's mailbox. See mailbox.h. */
#pragma once

#include "base/blob.h"
#include "base/memory.h"
#include "vm/mailbox.h"

struct inbox;

/* Finds the mailbox in the file that is the guest's memory. */
struct inbox *inbox_open(int memory_fd, size_t memory_bytes, struct error *err);
void inbox_free(struct inbox *inbox);
DEFINE_AUTO(inbox)

/* Appends the waiting mail, if there is any, to `out`, and lets the guest send the next. */
enum mail_kind inbox_take(struct inbox *inbox, struct blob *out);
