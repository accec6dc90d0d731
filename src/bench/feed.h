/* What the sampler sends to the parent while flows run: progress, and the recording as it grows. */
#pragma once

#include "model/recording.h"

/* Zeroed but for its first member, it is ready. */
struct feed {
    int output;        /* a pipe */
    struct blob bytes; /* whole parts of the recording */
    size_t *ends;      /* of the frames into which those have been divided */
    size_t count, capacity;
    size_t sent;         /* of those frames */
    int64_t progress_ns; /* of the last PROGRESS frame */
    uint64_t progress_bytes;
};

void feed_clear(struct feed *feed);
#define AUTO_FEED __attribute__((cleanup(feed_clear))) struct feed

/*
 * After each part that is added to `bytes`. It sends only large frames, so an ordinary run ends
 * before the first. It waits for the parent only once that is far behind.
 */
bool feed_send_samples(struct feed *feed, struct error *err);
/* Sends the rest as RESULT. */
bool feed_send_result(struct feed *feed, struct error *err);
/* Sends PROGRESS for the latest sample, if that is due. */
bool feed_send_progress(struct feed *feed, const struct recording *recording, struct error *err);
