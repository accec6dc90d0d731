/* The instruction counts that the plugin keeps, in memory that it shares with the host. */
#pragma once

#include "model/block_profile.h"

#include <stdbool.h>

#define COUNTS_MAX_BLOCKS (1U << 23)

struct counts {
    bool syncs_clock;           /* QEMU exports what the plugin needs to make runs repeat exactly */
    uint64_t user_instructions; /* never reset, so it also shows that the guest is alive */
    uint64_t block_count;       /* beyond COUNTS_MAX_BLOCKS when blocks were missed */
    struct block_count blocks[COUNTS_MAX_BLOCKS];
};
