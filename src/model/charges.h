/*
 * How the CPU accounting in a guest tells QEMU's plugin whose instructions it has just counted. The
 * accounting's memory begins with this struct, and the host finds it in the guest's by its stamp.
 */
#pragma once

#include <linux/types.h>

#define CHARGES_STAMP 0x736567726168639cULL
#define MAX_ACCOUNTS 1000

/* The first two are enum side. A host that both sends and receives counts as a sender. */
enum party {
    PARTY_SENDER,
    PARTY_RECEIVER,
    PARTY_OTHER, /* the links, the sampler and the rest of the kernel */
    PARTY_COUNT,
};

/* Begins each CPU's accounts. */
struct charge {
    __s64 at_ns;
    __u64 account; /* that got the time up to then; it is written first */
};

struct charges {
    __u64 stamp;
    __u8 parties[MAX_ACCOUNTS + 16]; /* of each account; the first CPU's struct charge follows */
};
