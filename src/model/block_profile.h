/* The instructions of one run by address, as QEMU's plugin counted them. */
#pragma once

#include "model/charges.h"

#include <stddef.h>
#include <stdint.h>

/* A straight run of kernel code, as QEMU translated it. One address may have several. */
struct block_count {
    uint64_t address;
    uint32_t instructions;
    uint32_t first_length;            /* where its instructions are in `lengths` */
    uint64_t executions[PARTY_COUNT]; /* in the measured time */
};

struct block_profile {
    struct block_count *blocks; /* all that ran, from setting up to taking down */
    size_t block_count;
    uint8_t *lengths; /* of instructions, in bytes */
    size_t length_count;
    uint64_t user_instructions[PARTY_COUNT];
};

/* What a profile comes to. */
struct counted_cost {
    double all_ns;
    double kernel_ns[PARTY_OTHER]; /* of the hosts, less tcpbench's own; 0 if they are not known */
};
