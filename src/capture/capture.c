#include "capture/capture.h"

#include "base/text.h"
#include "capture/read/formats.h"

#define MAX_TEXT_BYTES (512 * 1024 * 1024)
#define SAMPLE_BYTES 4096

/* By a sample, so that a large binary file or an endless device is refused at once. */
static bool may_be_text(struct input *input, struct error *err)
{
    static const char convert[] = "convert it with `editcap -F pcapng`";
    static const struct {
        const char *magic, *kind, *remedy;
    } foreign[] = {
        {"PK\x03\x04", "a zip archive", "unpack it into a pipe, and give - as the file"},
        {"snoop", "a snoop capture", convert},
        {"GMBU", "a Network Monitor capture", convert},
        {"XCP", "a Sniffer capture", convert},
        {"TRSNIFF", "a Sniffer capture", convert},
        {"\x7fver", "a Peek capture", convert},
    };
    const size_t length = input_fill(input, SAMPLE_BYTES);
    if (!length)
        return fail(err, STATUS_USAGE, "%s", input->damage[0] ? input->damage : "it is empty");
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        if (input_starts_with(input, foreign[i].magic))
            return fail(err, STATUS_USAGE, "this is %s; %s", foreign[i].kind, foreign[i].remedy);
    return !memmem(input->buffer, MIN(length, SAMPLE_BYTES), "\0\0\0\0\0\0\0", 8) ||
           fail(err, STATUS_USAGE, "this is neither pcap, pcapng nor text");
}

static bool read_text(struct arena *arena, struct analysis *analysis, struct input *input,
                      const struct tracker_options *options, struct error *err)
{
    if (!may_be_text(input, err))
        return false;
    const size_t length = input_fill(input, MAX_TEXT_BYTES + 1);
    if (length > MAX_TEXT_BYTES)
        return fail(err, STATUS_USAGE, "text has a limit of 512 MiB; give the capture itself");
    if (length == input->capacity) /* it could not grow */
        return fail(err, STATUS_USAGE, "%s", input->damage);
    AUTO_FREE char *text = text_adopt((char *)TAKE(input->buffer), length, err);
    if (!text)
        return fail_in(err, "this is neither pcap, pcapng nor text");
    text_make_plain(text);
    /* A mail may hold several, and packets tell the most. */
    static const struct {
        text_recogniser *recognises;
        text_reader *read;
    } forms[] = {{iperf3_recognises, iperf3_read},
                 {tcpdump_recognises, tcpdump_read},
                 {wireshark_recognises, wireshark_read},
                 {ss_recognises, ss_read},
                 {iperf_text_recognises, iperf_text_read}};
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (forms[i].recognises(text))
            return forms[i].read(arena, analysis, text, options, err);
    if (strstr(text, "TcpInSegs") || strstr(text, "TcpExt") || strstr(text, "segments retransmit"))
        return fail(
            err, STATUS_USAGE,
            "these are the counters of a whole host, which cannot say why one connection is "
            "slow. While it is, run `ss -tim dst PEER` on the sender a few times, or "
            "`tcpdump -s 128 -w slow.pcap host PEER` there, and give that");
    return tcpdump_read(arena, analysis, text, options, err);
}

static bool read_input(struct arena *arena, struct analysis *analysis, struct input *input,
                       const struct tracker_options *options, struct error *err)
{
    AUTO(tracker) *tracker = tracker_create(arena, analysis, options);
    bool damaged = false;
    if (pcap_read(input, tracker, &damaged))
        analysis->source.kind = INPUT_PCAP;
    else if (pcapng_read(input, tracker, &damaged))
        analysis->source.kind = INPUT_PCAPNG;
    else
        return read_text(arena, analysis, input, options, err);
    if (input_peek(input, 1))
        texts_addf(
            arena, &analysis->warnings,
            "the file is %s at byte %.0f; the results cover the packets before it",
            damaged ? "damaged" : "cut off in mid-packet",
            named_numbers_set(arena, &analysis->source.evidence, "read_bytes", input->offset));
    tracker_finish(tracker);
    return true;
}

struct analysis *capture_analyze(struct arena *arena, const char *path,
                                 const struct tracker_options *options, struct error *err)
{
    struct analysis *analysis = NEW(arena, analysis);
    analysis->source.name = strcmp(path, "-") == 0 ? "standard input" : arena_strdup(arena, path);
    AUTO(input) *input = input_open(path, err);
    if (!input || !read_input(arena, analysis, input, options, err)) {
        error_prefix(err, "%s", analysis->source.name);
        return NULL;
    }
    if (input->damage[0])
        texts_addf(arena, &analysis->warnings, "%s", input->damage);
    return analysis;
}
