/* Which of a flow's numbered datagrams have arrived, so that a duplicate makes up for no loss. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct datagram_log {
    uint64_t *seen;    /* a ring with a bit for each of the latest numbers */
    uint64_t capacity; /* a power of two */
    uint64_t highest, arrived;
};

/* For about that many datagrams in all, numbered from 1. */
struct datagram_log datagram_log_create(double count);
/* False for one that has come before. */
bool datagram_log_add(struct datagram_log *log, uint64_t number);
/* How many of the first `count` have not arrived. */
uint64_t datagram_log_missing(const struct datagram_log *log, uint64_t count);
void datagram_log_clear(struct datagram_log *log);
