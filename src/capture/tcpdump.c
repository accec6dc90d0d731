#include "capture/tcpdump.h"

#include "base/format.h"
#include "base/json.h"
#include "capture/address.h"
#include "capture/printed.h"
#include "capture/repeats.h"
#include "capture/stamp.h"
#include "capture/wrapping.h"

#include <ctype.h>
#include <string.h>

/* Twice what the longest text holds of real packets. Each line takes its time, however short. */
#define MAX_LINES 12000000

/* What has been read of a packet, up to its addresses. */
struct preamble {
    bool stamped, icmp;
    bool repeated, after_prose;
    int64_t time_ns;
    uint32_t vantage;
    uint16_t ip_id;
    struct word hosts[2]; /* where extension headers stand between them and the ports */
};

struct reader {
    struct tracker *tracker; /* NULL during the survey of the timestamps */
    enum stamp_form form;    /* that of the TCP packets; other numbers are prose */
    struct stamp_clock clock;
    json_t *services; /* ports by name, as far as looked up */
    const char *text;
    size_t width; /* of the longest line */
    struct {
        uint64_t lines, cut, open; /* the last: of the old style, and as long as any */
        bool cropped;              /* one of the longest lines is cut */
        const char *line_end;      /* of the latest that is cut, which may hold many packets */
    } survey;
    struct repeats repeats;
    size_t stamps; /* read since the survey */
    uint64_t segments, unreadable, terse, repeated;
};

static bool fills_width(const struct reader *reader, const char *end)
{
    const char *newline = memrchr(reader->text, '\n', end - reader->text);
    return (size_t)(end - (newline ? newline + 1 : reader->text)) >= reader->width;
}

/* A number that ends one of the longest lines is cut, if the style or other lines say so. */
static bool read_whole(struct reader *reader, struct words *words, struct segment *segment)
{
    const char *start = words->now.text, *end;
    const enum printed printed = printed_read(words, segment, &end);
    const bool cut =
        printed == PRINTED_CUT || (printed == PRINTED_UNCLOSED && fills_width(reader, end));
    const bool open = printed == PRINTED_OPEN && fills_width(reader, end);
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

static void read_segment(struct reader *reader, struct words *words, struct word from,
                         struct word to, const struct preamble *preamble)
{
    struct segment segment = {
        .time_ns = preamble->time_ns, .vantage = preamble->vantage, .ip_id = preamble->ip_id};
    const bool readable = read_whole(reader, words, &segment);
    if (!reader->tracker && preamble->stamped) {
        repeats_digest(&reader->repeats, (uint64_t)segment.seq << 32 | segment.ack);
        repeats_digest(&reader->repeats, (uint64_t)segment.tsval << 32 | segment.payload_bytes);
        repeats_digest(&reader->repeats, (uint64_t)segment.sack_end << 32 |
                                             (uint32_t)segment.window << 8 | segment.flags);
    }
    if (!reader->tracker || preamble->repeated)
        return;
    if (preamble->icmp) { /* it quotes the packet that caused it */
        tracker_add_segment(reader->tracker, NULL);
    } else if (!readable || (reader->form != STAMP_NONE && !preamble->stamped)) {
        reader->unreadable++;
    } else {
        address_read(reader->tracker, reader->services, preamble->hosts[0], from, &segment.from);
        address_read(reader->tracker, reader->services, preamble->hosts[1], to, &segment.to);
        tracker_add_segment(reader->tracker, &segment);
        reader->segments++;
    }
}

/* -v and "-i any" tell the copies of a forwarded packet apart. */
static void read_preamble(struct preamble *preamble, struct word before, struct word word)
{
    const char *at = word.text;
    uint64_t number;
    if (word_is(word, "ICMP") || word_is(word, "ICMP6") || word_is(word, "icmp"))
        preamble->icmp = preamble->stamped;
    else if (word_is(word, "Out"))
        preamble->vantage |= 1 << 8;
    else if (word_is(before, "id") && word_digits(&at, &number))
        preamble->ip_id = number;
    else if ((word_is(before, "ttl") || word_is(before, "hlim")) && word_digits(&at, &number))
        preamble->vantage |= number & 0xff;
}

/* A time that no segment followed was that of another protocol's packet. */
static void end_other_packet(struct reader *reader, const struct preamble *preamble)
{
    if (reader->tracker && preamble->stamped && !preamble->repeated)
        tracker_add_segment(reader->tracker, NULL);
}

static void begin_packet(struct reader *reader, struct preamble *preamble,
                         const struct stamp *stamp)
{
    end_other_packet(reader, preamble);
    const bool after_prose = preamble->after_prose;
    *preamble = (struct preamble){.stamped = true};
    if (!reader->tracker) {
        repeats_add_line(&reader->repeats, after_prose, stamp->ns < reader->clock.previous_ns);
        repeats_digest(&reader->repeats, stamp->ns);
        stamp_clock_survey(&reader->clock, stamp);
    } else if (reader->repeats.lines[reader->stamps++].dropped) {
        preamble->repeated = true;
        reader->repeated++;
    } else {
        preamble->time_ns = stamp_clock_time_ns(&reader->clock, stamp);
    }
}

static void survey_word(struct reader *reader, struct preamble *preamble, struct word word)
{
    if (preamble->stamped) { /* its last bytes, which in an address differ most */
        uint64_t tail = 0;
        const size_t length = MIN(word.length, sizeof(tail));
        memcpy(&tail, word.text + word.length - length, length);
        repeats_digest(&reader->repeats, tail);
    } else if (word.starts_line && !word_is(word, "length") &&
               !isdigit((unsigned char)word.text[0])) {
        preamble->after_prose = true;
    }
}

static void read_text(struct reader *reader, const char *text)
{
    struct preamble preamble = {0};
    struct word before = {""};
    for (struct words words = words_begin(text); words.now.length;) {
        struct words ahead = words;
        struct stamp stamp;
        if (stamp_take(&ahead, &stamp) && stamp.form == reader->form) {
            begin_packet(reader, &preamble, &stamp);
            words = ahead;
            continue;
        }
        const struct word word = words_take(&words);
        if (!reader->tracker)
            survey_word(reader, &preamble, word);
        const bool pair = word_ends_with_colon(word) && before.length;
        if (pair && address_is_extension_header(words.now)) {
            preamble.hosts[0] = before;
            preamble.hosts[1] = (struct word){word.text, word.length - 1};
        } else if (preamble.hosts[0].length && word_is(word, "frag")) {
            preamble.hosts[0].length = preamble.hosts[1].length = 0;
        } else if (!pair || !(preamble.hosts[0].length ||
                              (address_has_port(word, true) && address_has_port(before, false)))) {
            if (reader->tracker)
                read_preamble(&preamble, before, word);
        } else if (printed_has_flags(&words)) {
            read_segment(reader, &words, before, word, &preamble);
            preamble = (struct preamble){0};
        } else {
            reader->terse += word_is(words.now, "tcp");
        }
        before = word;
    }
    end_other_packet(reader, &preamble);
}

/* The form that most often comes last before each of the first packets. */
static enum stamp_form find_form(const char *text)
{
    enum stamp_form form = STAMP_NONE, latest = STAMP_NONE;
    int votes[STAMP_MICROS + 1] = {0};
    struct words words = words_begin(text);
    for (int packets = 0; words.now.length && packets < 16;) {
        struct stamp stamp;
        if (stamp_take(&words, &stamp)) {
            latest = stamp.form;
        } else if (word_ends_with_colon(words_take(&words)) && printed_has_flags(&words)) {
            printed_read(&words, &(struct segment){0}, &(const char *){NULL});
            form = ++votes[latest] >= votes[form] ? latest : form;
            latest = STAMP_NONE;
            packets++;
        }
    }
    return form;
}

static struct flaws flaws_of(const struct reader *reader)
{
    const uint64_t lost = reader->survey.cut + (reader->survey.cropped ? reader->survey.open : 0);
    return (struct flaws){.many_lost = lost > 1 && lost * 10 > reader->survey.lines,
                          .intervals = stamp_clock_has_intervals(&reader->clock, reader->form),
                          .untimed = reader->form == STAMP_NONE};
}

static void warn(const struct reader *reader, json_t *warnings)
{
    if (reader->unreadable)
        json_append_textf(
            warnings, "packets left out because their lines are incomplete: %s",
            format_count(tracker_quote(reader->tracker, "incomplete_packets", reader->unreadable))
                .text);
    if (reader->repeated)
        json_append_textf(
            warnings, "packets left out because the text gives them twice: %s",
            format_count(tracker_quote(reader->tracker, "repeated_packets", reader->repeated))
                .text);
    if (reader->form == STAMP_CLOCK && stamp_clock_is_ambiguous(&reader->clock))
        json_append_textf(warnings,
                          "the times may be a running clock or the intervals of tcpdump -ttt, and "
                          "were read as %s; give more lines or use -tt",
                          stamp_clock_has_intervals(&reader->clock, reader->form) ? "intervals"
                                                                                  : "a clock");
    if (reader->form == STAMP_NONE)
        json_append_textf(warnings,
                          "no times were found before the packets, so only counts can be given; "
                          "run tcpdump without -t, and leave each time as it prints it");
}

bool tcpdump_read_all(char *text, struct tracker *tracker, struct error *err)
{
    size_t lines = 0;
    for (const char *end = text; *(end += strcspn(end, "\r\n")); end++)
        if ((end[0] == '\n' || end[1] != '\n') && ++lines > MAX_LINES)
            return fail(err, STATUS_USAGE, "the text passes the limit of %s lines",
                        format_count(MAX_LINES).text);
    words_clean(text);
    const size_t width = wrapping_undo(text);
    json_auto_t *services = json_object();
    struct reader reader = {.form = find_form(text),
                            .services = services,
                            .text = text,
                            .width = width,
                            .survey.line_end = text};
    read_text(&reader, text);
    const struct flaws flaws = flaws_of(&reader);
    tracker_set_flaws(tracker, flaws);
    repeats_find(&reader.repeats, flaws.intervals);
    reader.tracker = tracker;
    read_text(&reader, text);
    repeats_clear(&reader.repeats);
    if (!reader.segments && reader.terse)
        return fail(err, STATUS_USAGE, "tcpdump -q leaves out what is needed; run it without -q");
    if (!reader.segments && reader.unreadable)
        return fail(err, STATUS_USAGE,
                    "tcpdump's lines are all cut off before the end of the window");
    if (!reader.segments)
        return fail(err, STATUS_USAGE,
                    "this is not pcap, pcapng or iperf3's JSON, and holds no TCP packet as "
                    "tcpdump prints them");
    warn(&reader, tracker_warnings(tracker));
    return true;
}
