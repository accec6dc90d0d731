/* Reads a guest's console: whether the guest is up, and whether its kernel has misbehaved. */
#pragma once

#include "base/error.h"

#include <stddef.h>

#define CONSOLE_LINE_SIZE 200
#define CONSOLE_LINES 48

enum console_fault {
    CONSOLE_NO_FAULT,
    CONSOLE_WARNING,
    CONSOLE_OOPS,
    CONSOLE_PANIC,
    CONSOLE_LOCKUP,
    CONSOLE_OUT_OF_MEMORY,
};

/* A zeroed struct is ready. */
struct console {
    bool guest_up;
    bool lacks_instructions;  /* init was built for a CPU with more of them */
    enum console_fault fault; /* the first since the guest came up */
    char fault_line[CONSOLE_LINE_SIZE];
    bool fault_told; /* the kernel's account of it is over, and later lines are ignored */
    char boot_fault_line[CONSOLE_LINE_SIZE]; /* the first before the guest came up, or "" */

    char lines[CONSOLE_LINES][CONSOLE_LINE_SIZE]; /* a ring; line_count picks the unfinished one */
    size_t line_count, column, lines_since_fault, bytes_since_fault;
};

void console_feed(struct console *console, const char *data, size_t length);

/* Sets `err` to the fault, which there must be, with the last lines. Returns false. */
bool console_fail(const struct console *console, struct error *err);
/* Appends the last lines to an error that is set. Returns false. */
bool console_quote(const struct console *console, struct error *err);
