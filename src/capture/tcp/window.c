#include "capture/tcp/stream.h"

#include <stdlib.h>

static void apply_scale(struct receive_window *window)
{
    window->bytes = (int64_t)window->field << window->scale;
    window->largest_bytes = (int64_t)window->largest_field << window->scale;
}

void window_take_syn(struct receive_window *window, struct receive_window *other,
                     const struct segment *syn)
{
    if (!window->seen) /* a SYN's window is never scaled */
        window->bytes = window->largest_bytes = window->syn_field = syn->window;
    window->seen = true;
    /* Scaling needs the option from both ends, and a SYN-ACK has it only if the SYN did. */
    if (syn->has_window_scale) {
        window->scale = MIN(syn->window_scale, WINDOW_MAX_SCALE);
        window->basis = SCALE_NEGOTIATED;
    } else if (!syn->options_cut) {
        window->scale = other->scale = 0;
        window->unscaled = other->unscaled = true;
        window->basis = other->basis = SCALE_NEGOTIATED;
    }
}

static void infer_scale(struct receive_window *window, int64_t fall, int64_t acked_bytes)
{
    /* A smaller fall would fit by chance, given that the field is rounded. */
    if (fall < 8)
        return;
    for (int scale = window->scale; scale <= WINDOW_MAX_SCALE; scale++) {
        if (llabs((fall << scale) - acked_bytes) < 1 << scale) {
            window->scale = scale;
            window->basis = SCALE_INFERRED;
            return;
        }
    }
}

void window_advertise(struct receive_window *window, uint16_t field, int64_t acked_bytes)
{
    if (window->basis == SCALE_AT_LEAST)
        infer_scale(window, window->field - field, acked_bytes);
    window->seen = true;
    window->field = field;
    window->largest_field = MAX(window->largest_field, field);
    apply_scale(window);
}

void window_fit_scale(struct receive_window *window, int64_t outstanding_bytes)
{
    /* Against the largest window, since the capture may lack the ACK that reopened this one. */
    while (window->largest_field && window->scale < WINDOW_MAX_SCALE &&
           outstanding_bytes > window->largest_bytes * (window->basis == SCALE_INFERRED ? 2 : 1)) {
        window->scale++;
        window->basis = SCALE_AT_LEAST;
        apply_scale(window);
    }
}
