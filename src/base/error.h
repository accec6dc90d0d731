/*
 * The one error idiom. A function that can fail takes `struct error *err` last and returns false
 * (or NULL, or -1 for a descriptor). The layer that finds the fault says what it is; each layer
 * above adds where. Only src/cli prints the result.
 */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

/* The values are the exit codes. */
enum status {
    STATUS_OK = 0,
    STATUS_FAILED = 1,      /* an expectation failed, a regression, or the kernel misbehaved */
    STATUS_USAGE = 2,       /* bad usage or input */
    STATUS_UNSUPPORTED = 3, /* this machine or kernel cannot do it; the text names the remedy */
    STATUS_INVALID = 4,     /* the measurement is invalid, or a comparison inconclusive */
};

struct error {
    enum status status;
    char text[4096];
};

void error_set(struct error *err, enum status status, const char *format, ...) PRINTF_LIKE(3, 4);
void error_set_errno(struct error *err, enum status status, const char *format, ...)
    PRINTF_LIKE(3, 4);
void error_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

static inline bool error_result(void)
{
    return false;
}

/* Each of these is false, for `return fail(...)`. */
#define fail(...) (error_set(__VA_ARGS__), error_result())
/* Appends ": " and the meaning of errno, which it preserves. */
#define fail_errno(...) (error_set_errno(__VA_ARGS__), error_result())
/* Puts "CONTEXT: " before an error that is already set. */
#define fail_in(...) (error_prefix(__VA_ARGS__), error_result())
/* The same three, in a function that returns a pointer. */
#define fail_null(...) (error_set(__VA_ARGS__), NULL)
#define fail_null_errno(...) (error_set_errno(__VA_ARGS__), NULL)
#define fail_null_in(...) (error_prefix(__VA_ARGS__), NULL)
