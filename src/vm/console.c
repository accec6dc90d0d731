#include "vm/console.h"

#include "base/memory.h"
#include "vm/mailbox.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

/* Leaves room in a struct error for what the layers above put in front. */
#define QUOTE_BYTES 3000
/* An account of a fault is cut to fit the quote, for it says most in its first lines. */
#define MAX_FAULT_BYTES (QUOTE_BYTES - 3 * CONSOLE_LINE_SIZE)
#define MAX_FAULT_LINES (CONSOLE_LINES - 4)

/* The first match counts. */
static const struct {
    const char *pattern;
    enum console_fault fault;
} signs[] = {
    {"*BUG: soft lockup*", CONSOLE_LOCKUP},
    {"*hard LOCKUP*", CONSOLE_LOCKUP},
    {"*INFO: rcu_* stall*", CONSOLE_LOCKUP},
    {"INFO: task * blocked for more than*", CONSOLE_LOCKUP},
    {"*invoked oom-killer*", CONSOLE_OUT_OF_MEMORY},
    {"Kernel panic*", CONSOLE_PANIC},
    {"BUG: kernel NULL pointer*", CONSOLE_OOPS},
    {"BUG: unable to handle*", CONSOLE_OOPS},
    {"BUG: *stack guard page*", CONSOLE_OOPS},
    {"kernel BUG at*", CONSOLE_OOPS},
    {"*: [0-9a-f][0-9a-f][0-9a-f][0-9a-f] \\[#[0-9]*",
     CONSOLE_OOPS}, /* "divide error: 0000 [#1]" */
    {"WARNING: *", CONSOLE_WARNING},
    {"BUG: *", CONSOLE_WARNING},
    {"UBSAN: *", CONSOLE_WARNING},
};

static const char *const descriptions[] = {
    [CONSOLE_WARNING] = "the kernel warned",
    [CONSOLE_OOPS] = "the kernel oopsed",
    [CONSOLE_PANIC] = "the kernel panicked",
    [CONSOLE_LOCKUP] = "the kernel hung",
    [CONSOLE_OUT_OF_MEMORY] = "the guest ran out of memory, by a leak or by too large a case",
};

/* Skips the time and the caller's id, as in "[    1.234567][    T1] ". */
static const char *message_of(const char *line)
{
    for (const char *end; *line == '[' && (end = strchr(line, ']'));)
        line = end + 1;
    return line + strspn(line, " ");
}

static enum console_fault fault_in(const char *message)
{
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (fnmatch(signs[i].pattern, message, 0) == 0)
            return signs[i].fault;
    return CONSOLE_NO_FAULT;
}

/* The kernel's words for an init that died of SIGILL, and those of glibc's loader. */
static bool tells_of_missing_instructions(const char *message)
{
    return strstr(message, "kill init! exitcode=0x00000004") ||
           strstr(message, "CPU ISA level is lower than required") ||
           strstr(message, "CPU does not support x86-64-v");
}

static void judge_line(struct console *console, const char *line)
{
    const char *message = message_of(line);
    console->lacks_instructions |= !console->fault && tells_of_missing_instructions(message);
    if (console->fault) {
        console->bytes_since_fault += strlen(line) + strlen("\n  ");
        console->fault_told = strstr(message, "---[ end ") || strstr(message, "</TASK>") ||
                              console->bytes_since_fault >= MAX_FAULT_BYTES ||
                              ++console->lines_since_fault >= MAX_FAULT_LINES;
    } else if (console->guest_up) {
        console->fault = fault_in(message);
        snprintf(console->fault_line, sizeof console->fault_line, "%s", message);
    } else if (strstr(message, MAILBOX_READY_LINE)) {
        console->guest_up = true;
    } else if (!*console->boot_fault_line && fault_in(message)) {
        snprintf(console->boot_fault_line, sizeof console->boot_fault_line, "%s", message);
    }
}

void console_feed(struct console *console, const char *data, size_t length)
{
    for (size_t i = 0; i < length && !console->fault_told; i++) {
        char *line = console->lines[console->line_count % CONSOLE_LINES];
        if (data[i] == '\n' && console->column > 0) {
            judge_line(console, line);
            console->column = 0;
            console->lines[++console->line_count % CONSOLE_LINES][0] = '\0';
        } else if (data[i] >= ' ' && data[i] <= '~' && console->column < CONSOLE_LINE_SIZE - 1) {
            line[console->column++] = data[i];
            line[console->column] = '\0';
        }
    }
}

bool console_quote(const struct console *console, struct error *err)
{
    const size_t end = console->line_count + (console->column > 0);
    size_t first = end;
    for (size_t bytes = 0; first > 0 && end - first < CONSOLE_LINES - 1; first--) {
        bytes += strlen(console->lines[(first - 1) % CONSOLE_LINES]) + strlen("\n  ");
        if (bytes > QUOTE_BYTES)
            break;
    }
    size_t used = strlen(err->text);
    snprintf(err->text + used, sizeof err->text - used, "\n%s",
             first < end ? "The console's last lines:" : "The console showed nothing.");
    for (size_t i = first; i < end; i++) {
        used = strlen(err->text);
        snprintf(err->text + used, sizeof err->text - used, "\n  %s",
                 console->lines[i % CONSOLE_LINES]);
    }
    return false;
}

bool console_fail(const struct console *console, struct error *err)
{
    error_set(err, console->fault == CONSOLE_OUT_OF_MEMORY ? STATUS_UNSUPPORTED : STATUS_FAILED,
              "%s: %s", descriptions[console->fault], console->fault_line);
    return console_quote(console, err);
}
