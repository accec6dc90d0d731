/* What the fuzzing harnesses share. Each of them is a file that defines the function below. */
#pragma once

#include "base/error.h"
#include "model/load.h"

#include <jansson.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A broken promise is a finding, as a crash is. */
#define REQUIRE(condition)                                                         \
    do {                                                                           \
        if (!(condition)) {                                                        \
            fprintf(stderr, "%s:%d: false: %s\n", __FILE__, __LINE__, #condition); \
            abort();                                                               \
        }                                                                          \
    } while (0)

/* The input as decoded text, or NULL. The caller frees. */
char *fuzz_text(const uint8_t *data, size_t size);

/* The input as a file in memory. The caller closes `fd`. */
struct fuzz_file {
    int fd;
    char path[32];
};

struct fuzz_file fuzz_file(const uint8_t *data, size_t size);

/* Bad input is the user's to mend, and the error must say something. */
void fuzz_require_refusal(const struct error *err);
/* Runs every renderer, and requires that none lets the document steer a terminal. */
void fuzz_render(const struct document *document);
