#include "capture/notes.h"

#include "base/format.h"
#include "base/json.h"
#include "base/memory.h"

static void note_capture(json_t *notes, json_t *quoted, const struct tcp_connection *connection,
                         int sender)
{
    const struct stream *stream = &connection->streams[sender];
    const struct stream *back = &connection->streams[!sender];
    const bool both = stream->packets && back->packets;
    if (!both && stream->has_syn && !stream->sent && !stream->window.seen)
        json_append_textf(notes, "the capture holds no answer to the SYN");
    else if (!both)
        json_append_textf(notes, "only one direction was captured, which hides most causes");
    if (stream->window.seen && stream->window.basis != SCALE_NEGOTIATED)
        json_append_textf(notes, "the capture does not show the window scale being agreed; %s",
                          stream->window.basis == SCALE_INFERRED
                              ? "it was inferred from the ACKs"
                              : "the size of the window is unknown");
    if (stream_has_rtt(stream) && !stream_has_rtt(back) && connection->now_ns)
        json_append_textf(
            notes,
            "from the point of capture to the receiver and back took %s; the "
            "sender's part of the RTT does not show",
            format_seconds(json_quote(quoted, "receiver_rtt_s", seconds_of(stream->partial_rtt_ns)))
                .text);
    if (connection->duplicates)
        json_append_textf(
            notes, "segments captured twice, and not taken as retransmissions: %s",
            format_count(json_quote(quoted, "duplicates", connection->duplicates)).text);
    if (connection->backward_steps)
        json_append_textf(notes, "the capture's clock runs backwards at times");
    if (connection->defects.many_lost)
        json_append_textf(notes,
                          "too many lines are incomplete to give a cause, goodput, RTT or window");
    if (connection_lacks_time(connection))
        json_append_textf(
            notes,
            "the times are intervals and lines are missing, so goodput and duration are unknown");
    if (stream_lacks_data(stream))
        json_append_textf(
            notes, "the capture lacks %s of the data",
            format_bytes(json_quote(quoted, "missing_bytes", stream->unseen_bytes)).text);
}

static void note_traffic(json_t *notes, json_t *quoted, const struct tcp_connection *connection)
{
    const struct stream *streams = connection->streams;
    const double spurious = connection_spurious(connection);
    const double reordered = streams[0].reordered + streams[1].reordered;
    const int64_t idle_ns = connection->now_ns - connection->classifier.cursor_ns;
    if (spurious)
        json_append_textf(notes, "retransmissions of what had not been lost: %s",
                          format_count(json_quote(quoted, "spurious_retransmits", spurious)).text);
    if (reordered)
        json_append_textf(notes, "segments out of order: %s",
                          format_count(json_quote(quoted, "reordered", reordered)).text);
    if (connection->oow.count)
        json_append_textf(notes,
                          "packets left out because their numbers are not this connection's: %s",
                          format_count(json_quote(quoted, "strays", connection->oow.count)).text);
    if (connection->classifier.active >= 0 && idle_ns > MAX(NS_PER_S, connection->now_ns / 10))
        json_append_textf(notes,
                          "the %s after the last data count towards neither goodput nor shares",
                          format_seconds(json_quote(quoted, "idle_s", seconds_of(idle_ns))).text);
    if (connection->reset)
        json_append_textf(notes, "the connection was %s",
                          connection->classifier.ending == ENDING_REFUSED ? "refused" : "reset");
}

void notes_describe(const struct tcp_connection *connection, int sender, json_t *json)
{
    json_t *notes = json_array();
    json_auto_t *quoted = json_object();
    note_capture(notes, quoted, connection, sender);
    note_traffic(notes, quoted, connection);
    json_object_set_new(json, "notes", notes);
    if (json_object_size(quoted))
        json_object_set(json, "evidence", quoted);
}
