#include "capture/capture.h"

#include "base/json.h"
#include "base/text.h"
#include "capture/read/iperf3.h"
#include "capture/read/pcap.h"
#include "capture/read/tcpdump.h"

#define MAX_TEXT_BYTES (512 * 1024 * 1024)

static bool refuse_foreign(struct input *input, struct error *err)
{
    static const char unpack[] = "unpack it into a pipe, and give - as the file";
    static const char convert[] = "convert it with `editcap -F pcapng`";
    static const struct {
        const char *magic, *kind, *remedy;
    } formats[] = {
        {"\xfd\x37zXZ", "compressed with xz", unpack},
        {"\x28\xb5\x2f\xfd", "compressed with zstd", unpack},
        {"\x04\x22\x4d\x18", "compressed with lz4", unpack},
        {"BZh9", "compressed with bzip2", unpack},
        {"PK\x03\x04", "a zip archive", unpack},
        {"snoop", "a snoop capture", convert},
        {"GMBU", "a Network Monitor capture", convert},
        {"XCP", "a Sniffer capture", convert},
        {"TRSNIFF", "a Sniffer capture", convert},
        {"\x7fver", "a Peek capture", convert},
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const uint8_t *start = input_peek(input, strlen(formats[i].magic));
        if (start && memcmp(start, formats[i].magic, strlen(formats[i].magic)) == 0)
            return fail(err, STATUS_USAGE, "this is %s; %s", formats[i].kind, formats[i].remedy);
    }
    return true;
}

static char *read_text(struct input *input, struct error *err)
{
    /* A sample first, so that a large binary file or an endless device is refused at once. */
    const size_t sample = input_fill(input, 4096);
    if (!sample) {
        error_set(err, STATUS_USAGE, "%s", input->damage[0] ? input->damage : "it is empty");
        return NULL;
    }
    if (!refuse_foreign(input, err))
        return NULL;
    if (memmem(input->buffer, MIN(sample, 4096), "\0\0\0\0\0\0\0", 8)) {
        error_set(err, STATUS_USAGE, "this is neither pcap, pcapng nor text");
        return NULL;
    }
    const size_t length = input_fill(input, MAX_TEXT_BYTES + 1);
    if (length > MAX_TEXT_BYTES) {
        error_set(err, STATUS_USAGE, "text has a limit of 512 MiB; give the capture itself");
        return NULL;
    }
    if (length == input->capacity) { /* it could not grow */
        error_set(err, STATUS_USAGE, "%s", input->damage);
        return NULL;
    }
    char *text = text_adopt((char *)TAKE(input->buffer), length, err);
    if (text)
        text_make_plain(text);
    else
        error_prefix(err, "this is neither pcap, pcapng nor text");
    return text;
}

static json_t *analyze_input(struct input *input, const char *name,
                             const struct tracker_options *options, struct error *err)
{
    AUTO(tracker) *tracker = tracker_create(options);
    if (pcap_recognises(input)) {
        pcap_read_all(input, tracker);
        return tracker_finish(tracker, name, "pcap");
    }
    if (pcapng_recognises(input)) {
        pcapng_read_all(input, tracker);
        return tracker_finish(tracker, name, "pcapng");
    }
    AUTO_FREE char *text = read_text(input, err);
    if (!text)
        return NULL;
    if (iperf3_recognises(text))
        return iperf3_analyze(text, name, &options->filter, err);
    return tcpdump_read_all(text, tracker, err) ? tracker_finish(tracker, name, "tcpdump-text")
                                                : NULL;
}

json_t *capture_analyze(const char *path, const struct tracker_options *options, struct error *err)
{
    const char *name = strcmp(path, "-") == 0 ? "standard input" : path;
    AUTO(input) *input = input_open(path, err);
    json_t *analysis = input ? analyze_input(input, name, options, err) : NULL;
    if (!analysis)
        error_prefix(err, "%s", name);
    else if (input->damage[0])
        json_append_textf(json_object_get(analysis, "warnings"), "%s", input->damage);
    return analysis;
}
