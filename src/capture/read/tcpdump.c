#include "capture/read/tcpdump.h"
#include "base/format.h"
#include "capture/read/formats.h"

#include <ctype.h>
#include <string.h>

/* Twice what the longest text holds of real packets. Each line takes its time, however short. */
#define MAX_LINES 12000000

/* What has been read of a packet, up to its addresses. */
struct preamble {
    bool timed, icmp;
    bool too_big; /* the ICMP error is one of "need to frag" and "packet too big" */
    uint32_t mtu_bytes;
    bool repeated, after_prose;
    int64_t time_ns;
    uint32_t capture_point;
    uint16_t ip_id;
    struct token hosts[2]; /* where extension headers stand between them and the ports */
};

struct tcpdump_reader {
    struct tracker *tracker;  /* NULL during the survey of the timestamps */
    enum timestamp_form form; /* that of the TCP packets; other numbers are prose */
    struct text_clock clock;
    struct arena *arena;
    struct map *names;
    const char *text;
    size_t width; /* of the longest line */
    struct {
        uint64_t lines, cut, open; /* the last: of the old style, and as long as any */
        bool cropped;              /* one of the longest lines is cut */
        const char *line_end;      /* of the latest that is cut, which may hold many packets */
    } survey;
    struct dedup dedup;
    size_t timestamps; /* read since the survey */
    uint64_t segments, unreadable, terse, repeated;
};

static bool fills_width(const struct tcpdump_reader *reader, const char *end)
{
    const char *newline = memrchr(reader->text, '\n', end - reader->text);
    return (size_t)(end - (newline ? newline + 1 : reader->text)) >= reader->width;
}

/* A number that ends one of the longest lines is cut, if the style or other lines say so. */
static bool read_whole(struct tcpdump_reader *reader, struct tokens *tokens,
                       struct segment *segment)
{
    const char *start = tokens->now.text, *end;
    const enum header_state state = header_parse(tokens, segment, &end);
    const bool cut = state == HEADER_CUT || (state == HEADER_UNCLOSED && fills_width(reader, end));
    const bool open = state == HEADER_OPEN && fills_width(reader, end);
    if (!reader->tracker) {
        reader->survey.lines++;
        reader->survey.cut += cut;
        reader->survey.open += open;
        if (cut && start > reader->survey.line_end) {
            reader->survey.line_end = strchrnul(start, '\n');
            reader->survey.cropped |= fills_width(reader, reader->survey.line_end);
        }
    }
    return !cut && !(open && reader->survey.cropped);
}

/* A time that no segment followed was that of another protocol's packet. */
static void end_other_packet(struct tcpdump_reader *reader, const struct preamble *preamble)
{
    if (!reader->tracker || !preamble->timed || preamble->repeated)
        return;
    tracker_add_segment(reader->tracker, NULL);
    if (preamble->mtu_bytes)
        tracker_add_too_big(reader->tracker, NULL, preamble->mtu_bytes);
}

static void read_segment(struct tcpdump_reader *reader, struct tokens *tokens, struct token from,
                         struct token to, const struct preamble *preamble)
{
    struct segment segment = {.time_ns = preamble->time_ns,
                              .capture_point = preamble->capture_point,
                              .ip_id = preamble->ip_id};
    const bool readable = read_whole(reader, tokens, &segment);
    if (!reader->tracker && preamble->timed) {
        dedup_digest(&reader->dedup, (uint64_t)segment.seq << 32 | segment.ack);
        dedup_digest(&reader->dedup, (uint64_t)segment.tsval << 32 | segment.payload_bytes);
        dedup_digest(&reader->dedup, (uint64_t)segment.sack_end << 32 |
                                         (uint32_t)segment.window << 8 | segment.flags);
    }
    if (!reader->tracker || preamble->repeated)
        return;
    if (preamble->icmp) { /* it quotes the packet that caused it */
        end_other_packet(reader, preamble);
    } else if (!readable || (reader->form != TIMESTAMP_NONE && !preamble->timed)) {
        reader->unreadable++;
    } else {
        address_read(reader->arena, &reader->names, preamble->hosts[0], from, &segment.from);
        address_read(reader->arena, &reader->names, preamble->hosts[1], to, &segment.to);
        tracker_add_segment(reader->tracker, &segment);
        reader->segments++;
    }
}

/* -v and "-i any" tell the duplicates of a forwarded packet apart. */
static void read_preamble(struct preamble *preamble, struct token before, struct token token)
{
    const char *at = token.text;
    uint64_t number;
    if (token_is(token, "ICMP") || token_is(token, "ICMP6") || token_is(token, "icmp"))
        preamble->icmp = preamble->timed;
    else if (preamble->icmp && (token_is(token, "frag") || token_is(token, "big")))
        preamble->too_big = true;
    else if (preamble->too_big && (token_is(before, "mtu") || token_is(before, "(mtu")) &&
             parse_digits(&at, &number))
        preamble->mtu_bytes = MIN(number, UINT16_MAX);
    else if (token_is(token, "Out"))
        preamble->capture_point |= 1 << 8;
    else if (token_is(before, "id") && parse_digits(&at, &number))
        preamble->ip_id = number;
    else if ((token_is(before, "ttl") || token_is(before, "hlim")) && parse_digits(&at, &number))
        preamble->capture_point |= number & 0xff;
}

static void begin_packet(struct tcpdump_reader *reader, struct preamble *preamble,
                         const struct timestamp *stamp)
{
    end_other_packet(reader, preamble);
    const bool after_prose = preamble->after_prose;
    *preamble = (struct preamble){.timed = true};
    if (!reader->tracker) {
        dedup_add_line(&reader->dedup, after_prose, stamp->ns < reader->clock.previous_ns);
        dedup_digest(&reader->dedup, stamp->ns);
        text_clock_survey(&reader->clock, stamp);
    } else if (reader->dedup.lines[reader->timestamps++].dropped) {
        preamble->repeated = true;
        reader->repeated++;
    } else {
        preamble->time_ns = text_clock_time_ns(&reader->clock, stamp);
    }
}

static void survey_token(struct tcpdump_reader *reader, struct preamble *preamble,
                         struct token token)
{
    if (preamble->timed) { /* its last bytes, which in an address differ most */
        uint64_t tail = 0;
        const size_t length = MIN(token.length, sizeof(tail));
        memcpy(&tail, token.text + token.length - length, length);
        dedup_digest(&reader->dedup, tail);
    } else if (token.starts_line && !token_is(token, "length") &&
               !isdigit((unsigned char)token.text[0])) {
        preamble->after_prose = true;
    }
}

static void read_text(struct tcpdump_reader *reader)
{
    struct preamble preamble = {0};
    struct token before = {""};
    for (struct tokens tokens = tokens_begin(reader->text); tokens.now.length;) {
        struct tokens ahead = tokens;
        struct timestamp stamp;
        if (timestamp_take(&ahead, &stamp) && stamp.form == reader->form) {
            begin_packet(reader, &preamble, &stamp);
            tokens = ahead;
            continue;
        }
        const struct token token = tokens_take(&tokens);
        if (!reader->tracker)
            survey_token(reader, &preamble, token);
        const bool pair = token_ends_with_colon(token) && before.length;
        if (pair && address_is_extension_header(tokens.now)) {
            preamble.hosts[0] = before;
            preamble.hosts[1] = (struct token){token.text, token.length - 1};
        } else if (preamble.hosts[0].length && token_is(token, "frag")) {
            preamble.hosts[0].length = preamble.hosts[1].length = 0;
        } else if (!pair || !(preamble.hosts[0].length ||
                              (address_has_port(token, true) && address_has_port(before, false)))) {
            if (reader->tracker)
                read_preamble(&preamble, before, token);
        } else if (header_has_flags(&tokens)) {
            read_segment(reader, &tokens, before, token, &preamble);
            preamble = (struct preamble){0};
        } else {
            reader->terse += token_is(tokens.now, "tcp");
        }
        before = token;
    }
    end_other_packet(reader, &preamble);
}

/* The form that most often comes last before each of the first packets. */
static enum timestamp_form find_form(const char *text)
{
    enum timestamp_form form = TIMESTAMP_NONE, latest = TIMESTAMP_NONE;
    int votes[TIMESTAMP_MICROS + 1] = {0};
    struct tokens tokens = tokens_begin(text);
    for (int packets = 0; tokens.now.length && packets < 16;) {
        struct timestamp stamp;
        if (timestamp_take(&tokens, &stamp)) {
            latest = stamp.form;
        } else if (token_ends_with_colon(tokens_take(&tokens)) && header_has_flags(&tokens)) {
            header_parse(&tokens, &(struct segment){0}, &(const char *){NULL});
            form = ++votes[latest] >= votes[form] ? latest : form;
            latest = TIMESTAMP_NONE;
            packets++;
        }
    }
    return form;
}

static struct text_defects defects_of(const struct tcpdump_reader *reader)
{
    const uint64_t lost = reader->survey.cut + (reader->survey.cropped ? reader->survey.open : 0);
    return (struct text_defects){
        .many_cut = lost > 1 && lost * 10 > reader->survey.lines,
        .intervals = text_clock_has_intervals(&reader->clock, reader->form),
        .untimed = reader->form == TIMESTAMP_NONE,
    };
}

static void warn(const struct tcpdump_reader *reader, struct texts *warnings)
{
    tracker_warn(reader->tracker, "packets left out because their lines are incomplete",
                 "incomplete_packets", reader->unreadable);
    tracker_warn(reader->tracker, "packets left out because the text gives them twice",
                 "repeated_packets", reader->repeated);
    if (reader->form == TIMESTAMP_CLOCK && text_clock_is_ambiguous(&reader->clock))
        texts_addf(reader->arena, warnings,
                   "the times may be a running clock or the intervals of tcpdump -ttt, and "
                   "were read as %s; give more lines or use -tt",
                   text_clock_has_intervals(&reader->clock, reader->form) ? "intervals"
                                                                          : "a clock");
    if (reader->form == TIMESTAMP_NONE)
        texts_addf(reader->arena, warnings,
                   "no times were found before the packets, so only counts can be given; "
                   "run tcpdump without -t, and leave each time as it prints it");
}

bool tcpdump_recognises(const char *text)
{
    for (struct tokens tokens = tokens_begin(text); tokens.now.length;) {
        const struct token token = tokens_take(&tokens);
        if (token_ends_with_colon(token) && address_has_port(token, true) &&
            header_has_flags(&tokens))
            return true;
    }
    return false;
}

bool tcpdump_read(struct arena *arena, struct analysis *analysis, char *text,
                  const struct tracker_options *options, struct error *err)
{
    size_t lines = 0;
    for (const char *end = text; (end = strchr(end, '\n')); end++)
        if (++lines > MAX_LINES)
            return fail(err, STATUS_USAGE, "the text passes the limit of %s lines",
                        format_count(MAX_LINES).text);
    tokens_clean(text);
    struct tcpdump_reader reader = {.arena = arena, .text = text, .survey.line_end = text};
    reader.width = unwrap_lines(text);
    reader.form = find_form(text);
    read_text(&reader);
    struct tracker_options tracking = *options;
    tracking.defects = defects_of(&reader);
    dedup_find(&reader.dedup, tracking.defects.intervals);
    AUTO(tracker) *tracker = reader.tracker = tracker_create(arena, analysis, &tracking);
    read_text(&reader);
    free(reader.dedup.lines);
    map_free(reader.names);
    if (!reader.segments && reader.terse)
        return fail(err, STATUS_USAGE, "tcpdump -q leaves out what is needed; run it without -q");
    if (!reader.segments && reader.unreadable)
        return fail(err, STATUS_USAGE,
                    "tcpdump's lines are all cut off before the end of the window");
    if (!reader.segments)
        return fail(err, STATUS_USAGE,
                    "this is not pcap, pcapng or the output of iperf, ss or tshark, and holds no "
                    "TCP packet as "
                    "tcpdump prints them");
    analysis->source.kind = INPUT_TCPDUMP_TEXT;
    warn(&reader, &analysis->warnings);
    tracker_finish(tracker);
    return true;
}
