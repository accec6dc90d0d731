/*
 * The window that a receiver advertises. A capture that starts in mid-stream lacks the scale, so it
 * is worked out: data never passes the window's edge, which bounds the scale from below, and a
 * window that falls by just what was acknowledged gives it exactly.
 */
#pragma once

#include "capture/tcp/segment.h"

#define WINDOW_MAX_SCALE 14

enum scale_basis {
    SCALE_AT_LEAST,
    SCALE_INFERRED,
    SCALE_NEGOTIATED,
};

struct receive_window {
    bool seen;
    bool unscaled; /* a SYN lacked the option */
    enum scale_basis basis;
    uint8_t scale;
    uint16_t field, largest_field, syn_field; /* as in the header */
    int64_t bytes, largest_bytes;
};

/* `window` is that which the SYN advertises, and `other` that of the opposite direction. */
void window_take_syn(struct receive_window *window, struct receive_window *other,
                     const struct segment *syn);
/* From an ACK that acknowledged `acked_bytes` more than the one before it. */
void window_advertise(struct receive_window *window, uint16_t field, int64_t acked_bytes);
/* The sender had this much outstanding. Only for a scale that was not negotiated. */
void window_fit_scale(struct receive_window *window, int64_t outstanding_bytes);

/* Unread data has taken half of the receiver's buffer, or more. True at any scale. */
static inline bool window_is_reduced(const struct receive_window *window)
{
    return window->seen && window->bytes * 2 <= window->largest_bytes;
}
