#include "base/format.h"
#include "capture/describe.h"

#define NOTE(when, ...) ((when) ? texts_addf(arena, &out->notes, __VA_ARGS__) : (void)0)
/* A number reaches a note only through this, which puts it in the `evidence`. */
#define QUOTE(as, name, value) \
    format_##as(named_numbers_set(arena, &out->evidence, name, value)).text

void connection_describe_notes(struct arena *arena, const struct tcp_connection *connection,
                               int sender, struct analysis_connection *out)
{
    const struct stream *stream = &connection->streams[sender],
                        *back = &connection->streams[!sender];
    const struct packet_classifier *pc = &connection->classifier;
    const uint64_t spurious = connection_spurious(connection);
    const uint64_t reordered = stream->reordered + back->reordered;
    const int64_t idle_ns = connection->now_ns - pc->cursor_ns;
    NOTE(!streams_both_seen(connection->streams),
         stream->has_syn && !stream->sent && !stream->window.seen
             ? "the capture holds no answer to the SYN"
             : "only one direction was captured, which hides most causes");
    NOTE(stream->window.seen && stream->window.basis != SCALE_NEGOTIATED,
         "the capture does not show the window scale being agreed; %s",
         stream->window.basis == SCALE_INFERRED ? "it was inferred from the ACKs"
                                                : "the size of the window is unknown");
    NOTE(stream_has_rtt(stream) && !stream_has_rtt(back) && connection->now_ns,
         "from the point of capture to the receiver and back took %s; the sender's part of the RTT "
         "does not show",
         QUOTE(seconds, "receiver_rtt_s", seconds_of(stream->partial_rtt_ns)));
    NOTE(connection->duplicates, "segments captured twice, and not taken as retransmissions: %s",
         QUOTE(count, "duplicates", connection->duplicates));
    NOTE(connection->backward_steps, "the capture's clock runs backwards at times");
    NOTE(connection->defects.many_cut,
         "too many lines are incomplete to give a cause, goodput, RTT or window");
    NOTE(out->absent.duration_s && !connection->defects.untimed,
         "%s, so goodput and duration are unknown", out->absent.duration_s);
    NOTE(stream_lacks_data(stream), "the capture lacks %s of the data",
         QUOTE(bytes, "missing_bytes", stream->unseen_bytes));

    NOTE(spurious, "spurious retransmissions: %s", QUOTE(count, "spurious_retransmits", spurious));
    NOTE(reordered, "segments out of order: %s", QUOTE(count, "reordered", reordered));
    NOTE(connection->oow.count, "out-of-window packets, left out: %s",
         QUOTE(count, "strays", connection->oow.count));
    NOTE(pc->active >= 0 && idle_ns > MAX(NS_PER_S, connection->now_ns / 10),
         "the %s after the last data count towards neither goodput nor shares",
         QUOTE(seconds, "idle_s", seconds_of(idle_ns)));
    NOTE(connection->reset, "the connection was %s",
         pc->ending == ENDING_REFUSED ? "refused" : "reset");
}
