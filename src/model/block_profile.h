/* The instructions of a run's measured time by address, as QEMU's plugin counted them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A straight run of kernel code, as QEMU translated it. One address may have several. */
struct block_count {
    uint64_t address;
    uint64_t instructions;
    uint64_t executions;
};

struct block_profile {
    struct block_count *blocks; /* those that ran */
    size_t block_count;
    uint64_t user_instructions;
};
