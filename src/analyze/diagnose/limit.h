/* The rules that name the limit on one direction of a connection. Private to the classifier. */
#pragma once

#include "analyze/diagnose/classify.h"

/* Against a window that could fill the link, only a link that is all but full is the limit. */
#define LINK_FULL 0.96

struct direction {
    const struct observation *now;
    int64_t elapsed_ns;
    uint64_t client_segments; /* in that time */
    enum side side;           /* that writes */
    const struct socket_sample *writer, *reader, *writer_before;
    struct direction_memory *memory;
};

/* Updates what is remembered of windows and losses. Call it at every sample. */
void limit_remember(const struct direction *direction);
/* Whether the writer's program could write now and has not, although it had more to send. */
bool limit_writer_is_late(const struct direction *direction);
/* Sent, and not yet at the reader in order. */
uint64_t limit_bytes_on_the_way(const struct direction *direction);
/* Whether exchanges follow so closely that a pause is only the time to turn around. */
bool limit_turns_are_quick(const struct direction *direction);
enum cause limit_find(const struct direction *direction);
