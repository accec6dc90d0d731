/* pcap, pcapng and compression. */
#include "expect.h"

#include "base/blob.h"

#include <archive.h>
#include <archive_entry.h>

#define TRANSFER OPEN "21 c P. 1:1001 1; 41.5 s . - 1001"

struct capture_file {
    struct blob bytes;
    bool big_endian;
};

static void put(struct capture_file *file, int size, size_t count, const uint64_t *numbers)
{
    for (size_t i = 0; i < count; i++)
        for (int at = 0; at < size; at++)
            blob_append(&file->bytes,
                        &(uint8_t){numbers[i] >> 8 * (file->big_endian ? size - 1 - at : at)}, 1);
}

#define PUT(file, size, ...) \
    put(file, size, COUNT_OF(((uint64_t[]){__VA_ARGS__})), (uint64_t[]){__VA_ARGS__})

/* Also empties the file. */
static void expect_file(struct capture_file *file, const char *expected, const char *label)
{
    AUTO(arena) *arena = arena_new();
    struct error err = {0};
    const struct analysis *analysis =
        analyze_bytes(arena, file->bytes.data, file->bytes.length, &err);
    ck_assert_msg(analysis, "%s: %s", label, err.text);
    expect(analysis, expected, label);
    blob_clear(&file->bytes);
}

#define WHOLE "/warnings.# = 0; packets = 5; payload_bytes = 1000; duration_s = 0.0415;"

/* Of raw IP. A `minor` version under 4 has the two lengths swapped. */
static void write_pcap(struct capture_file *file, uint32_t magic, int minor, uint32_t link_type)
{
    AUTO(arena) *arena = arena_new();
    const struct packets trace = packets_parse(arena, TRANSFER);
    PUT(file, 4, magic);
    PUT(file, 2, 2, minor);
    PUT(file, 4, 0, 0, 128, link_type);
    LIST_EACH (segment, &trace) {
        uint8_t packet[PACKET_MAX_BYTES];
        const size_t length = packet_build(segment, packet), wire = length + segment->payload_bytes;
        const int64_t time_ns = segment->time_ns + 990 * NS_PER_MS;
        packet[2] = packet[3] = 0; /* so that the length on the wire counts */
        PUT(file, 4, time_ns / NS_PER_S, time_ns % NS_PER_S / (magic == 0xa1b23c4d ? 1 : 1000),
            minor < 4 ? wire : length, minor < 4 ? length : wire);
        if (magic == 0xa1b2cd34)
            PUT(file, 8, 0);
        blob_append(&file->bytes, packet, length);
    }
}

START_TEST(test_every_form_of_pcap)
{
    static const uint32_t magics[] = {0xa1b2c3d4, 0xa1b23c4d, 0xa1b2cd34};
    for (int i = 0; i < 12; i++) {
        struct capture_file file = {.big_endian = i & 1};
        write_pcap(&file, magics[i / 4], i & 2 ? 3 : 4, 0x10000000 | 101);
        expect_file(&file, WHOLE "/source.kind = pcap", "pcap");
    }
}
END_TEST

START_TEST(test_a_pcap_that_is_cut_off_or_damaged_gives_what_it_has)
{
    struct capture_file file = {0};
    write_pcap(&file, 0xa1b2c3d4, 4, 101);
    file.bytes.length--;
    expect_file(&file,
                "packets = 4; /warnings.0 has cut off in mid-packet at byte 264; "
                "/source.evidence.read_bytes = 264",
                "cut");
    write_pcap(&file, 0xa1b2c3d4, 4, 101);
    PUT(&file, 1, 0);
    expect_file(&file, "packets = 5; /warnings.0 has cut off", "a byte more");
    write_pcap(&file, 0xa1b2c3d4, 4, 101);
    file.bytes.length = 23;
    expect_file(&file, "/source.packets = 0; /warnings.0 has cut off in mid-packet at byte 0",
                "header");
    for (int more = 0; more < 2; more++) {
        write_pcap(&file, 0xa1b2c3d4, 4, 101);
        PUT(&file, 4, 0, 0, (16 << 20) + more, 40);
        expect_file(&file, more ? "/warnings.0 has damaged at byte 320" : "/warnings.0 has cut off",
                    "long");
    }
}
END_TEST

START_TEST(test_packets_that_cannot_be_read_are_counted)
{
    struct capture_file file = {0};
    write_pcap(&file, 0xa1b2c3d4, 4, 189);
    expect_file(
        &file,
        "/source.packets = 5; /source.tcp_packets = 0; /warnings.# = 1; /warnings.0 has such as "
        "189, is not one that tcpbench reads: 5; /source.evidence.unknown_link_packets = 5",
        "USB");
    write_pcap(&file, 0xa1b2c3d4, 4, 101);
    file.bytes.data[24 + 16 + 9] = 17;    /* the first is UDP */
    file.bytes.data[88 + 16 + 32] = 0x40; /* the second's header is too short */
    expect_file(&file,
                "/source.packets = 5; /source.tcp_packets = 3; start_s = 0.02; /warnings.# = 1; "
                "/source.evidence.damaged_packets = 1; /warnings.0 has -s 128",
                "broken");
}
END_TEST

static void put_section(struct capture_file *file)
{
    PUT(file, 4, 0x0a0d0d0a, 28, 0x1a2b3c4d, 1, UINT32_MAX, UINT32_MAX, 28);
}

/* With the offset and the resolution, then options of other kinds or of the wrong length. */
static void put_interface(struct capture_file *file, int link_type, int resolution,
                          int64_t offset_s)
{
    PUT(file, 4, 1, 72);
    PUT(file, 2, link_type, 0, 0, 0, 14, 8);
    PUT(file, 8, offset_s);
    PUT(file, 2, 9, 1);
    PUT(file, 1, resolution, 0, 0, 0);
    PUT(file, 2, 3, 8, 1, 1, 1, 1, 13, 1, 1, 1, 9, 2, 1, 1, 14, 0);
    PUT(file, 4, 72);
}

/* A block of type 6, 2 or 3, with the next ten bytes of data. */
static void put_packet(struct capture_file *file, int type, int interface, uint64_t ticks)
{
    struct segment segment = segment_between(true);
    segment.flags = SEGMENT_ACK;
    segment.payload_bytes = 10;
    segment.seq = file->bytes.length;
    uint8_t packet[PACKET_MAX_BYTES];
    packet_build(&segment, packet);
    packet[3] = 0;
    PUT(file, 4, type, type == 3 ? 56 : 72);
    if (type == 6)
        PUT(file, 4, interface);
    if (type == 2)
        PUT(file, 2, interface, 7);
    if (type != 3)
        PUT(file, 4, ticks >> 32, ticks, 40);
    PUT(file, 4, 50);
    blob_append(&file->bytes, packet, 40);
    PUT(file, 4, type == 3 ? 56 : 72);
}

static void start_pcapng(struct capture_file *file)
{
    put_section(file);
    PUT(file, 4, 1, 20);
    PUT(file, 2, 101, 0, 0, 0);
    PUT(file, 4, 20);
    put_packet(file, 6, 0, 5000000000);
}

START_TEST(test_every_form_of_pcapng)
{
    static const struct {
        int type, resolution;
        int64_t offset_s;
        uint64_t ticks;
    } later[] = {{6, 9, 0, 5001500000000},
                 {2, 3, 0, 5001500},
                 {6, 0x81, 0, 10003},
                 {6, 0x8a, 5000, 1536},
                 {6, 12, 4000, 1001500000000000},
                 {6, 3, -1000, 6001500},
                 {6, 19, 5001, 5000000000000000000},
                 {6, 20, 5001, 5000000000000000000}};
    for (size_t i = 0; i < 2 * COUNT_OF(later); i++) {
        struct capture_file file = {.big_endian = i & 1};
        start_pcapng(&file);
        PUT(&file, 4, 0xbad, 12, 12);
        put_interface(&file, 101, later[i / 2].resolution, later[i / 2].offset_s);
        put_packet(&file, later[i / 2].type, 1, later[i / 2].ticks);
        put_packet(&file, 3, 0, 0);
        expect_file(&file,
                    "/source.kind = pcapng; /warnings.# = 0; payload_bytes = 30; duration_s = 1.5; "
                    "notes lacks backwards",
                    "pcapng");
    }
    struct capture_file file = {0};
    start_pcapng(&file);
    file.big_endian = true;
    put_section(&file);
    put_interface(&file, 189, 6, 0);
    put_packet(&file, 6, 0, 0);
    expect_file(&file, "packets = 1; /source.evidence.unknown_link_type = 189", "two sections");
}
END_TEST

START_TEST(test_a_pcapng_that_is_cut_off_or_damaged_gives_what_it_has)
{
    static const struct {
        size_t count;
        uint64_t words[10];
        const char *warning;
    } ends[] = {
        {2, {6, 32}, "cut off"},
        {4, {6, 32, 0, 0}, "cut off"},
        {3, {6, 16 << 20}, "cut off"},
        {3, {6, (16 << 20) + 1}, "damaged"},
        {3, {0xbad, 8, 8}, "damaged"},
        {4, {0xbad, 16, 0, 12}, "damaged"},
        {4, {1, 16, 1, 16}, "damaged"},
        {7, {6, 28, [6] = 28}, "damaged"},
        {8, {6, 32, 1, [7] = 32}, "damaged"},
        {8, {6, 32, [5] = 1, [7] = 32}, "damaged"},
        {8, {6, 32, [7] = 32}, NULL},
        {4, {3, 16, 900, 16}, NULL},
        {6, {1, 24, 1, 0, 8 << 16 | 14, 24}, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        struct capture_file file = {0};
        start_pcapng(&file);
        put(&file, 4, ends[i].count, ends[i].words);
        AUTO_FREE char *expected =
            xasprintf("/warnings.0 has %s; /source.evidence.read_bytes = 120; packets = 1",
                      ends[i].warning ?: "");
        expect_file(&file, ends[i].warning ? expected : "/warnings.# = 0", "pcapng");
    }
}
END_TEST

static const char *const compressions[] = {"gzip", "xz", "zstd", "lz4", "bzip2"};

static struct blob pack(const char *compression, const char *bytes, size_t length)
{
    struct blob packed = {xmalloc(length + 4096), 0, length + 4096};
    struct archive *writer = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_filetype(entry, AE_IFREG);
    ck_assert_int_eq(archive_write_add_filter_by_name(writer, compression), ARCHIVE_OK);
    archive_write_set_filter_option(writer, NULL, "compression-level", "1");
    archive_write_set_filter_option(writer, "lz4", "block-size", "4");
    archive_write_set_format_raw(writer);
    archive_write_set_bytes_in_last_block(writer, 1);
    archive_write_open_memory(writer, packed.data, packed.capacity, &packed.length);
    archive_write_header(writer, entry);
    ck_assert_int_eq(archive_write_data(writer, bytes, length), length);
    archive_entry_free(entry);
    ck_assert_int_eq(archive_write_free(writer), ARCHIVE_OK);
    return packed;
}

static struct blob pcap_of(const char *script)
{
    AUTO(arena) *arena = arena_new();
    const struct packets trace = packets_parse(arena, script);
    struct blob file = {0};
    FILE *out = open_memstream(&file.data, &file.length);
    packets_write_pcap(&trace, out);
    fclose(out);
    return file;
}

START_TEST(test_a_compressed_capture_is_read_as_far_as_it_goes)
{
    AUTO_BLOB plain = pcap_of("0 c . 1:1001 1 x4000/1"); /* over two buffers */
    AUTO(arena) *arena = arena_new();
    struct error err;
    for (size_t i = 0; i < COUNT_OF(compressions); i++) {
        const char *name = compressions[i];
        AUTO_BLOB packed = pack(name, plain.data, plain.length);
        expect(analyze_bytes(arena, packed.data, packed.length, &err),
               "/warnings.# = 0; payload_bytes = 4e6; retransmits = 0", name);
        expect(analyze_bytes(arena, packed.data, packed.length * 9 / 10, &err),
               arena_printf(arena, "packets > 1800; /warnings.-1 = the %s stream is cut off", name),
               name);
    }
}
END_TEST

START_TEST(test_no_cut_or_damage_of_a_compressed_file_goes_unnoticed)
{
    AUTO_BLOB plain = pcap_of(TRANSFER);
    for (size_t i = 0; i < COUNT_OF(compressions); i++) {
        AUTO(arena) *arena = arena_new();
        AUTO_BLOB packed = pack(compressions[i], plain.data, plain.length);
        for (size_t length = 16; length <= packed.length; length++) {
            struct error err = {0};
            const bool cut = length < packed.length;
            packed.data[length * 2 / 3] ^= !cut;
            const struct analysis *got = analyze_bytes(arena, packed.data, length, &err);
            ck_assert_msg(!got || got->warnings.count, "%s, %zu bytes", compressions[i], length);
            const char *said = got ? got->warnings.items[got->warnings.count - 1] : err.text;
            assert_contains(said, cut ? "stream is cut off" : "stream is damaged");
        }
    }
}
END_TEST

START_TEST(test_text_and_json_may_be_compressed_and_in_several_parts)
{
    static const struct example texts[] = {
        {"1.000000 IP a.1 > b.2: Flags [P.], seq 1:11, ack 1, win 99, length 10\n",
         "/source.kind = tcpdump-text; /source.packets = 2"},
        {"{\"start\": {\"connected\": [{\"socket\": 5}]}, \"intervals\": [{}]}\n",
         "/source.kind = iperf3; /connections.# = 2"}};
    for (size_t i = 0; i < 2 * COUNT_OF(compressions); i++) {
        struct capture_file file = {0};
        AUTO_BLOB part = pack(compressions[i / 2], texts[i % 2].input, strlen(texts[i % 2].input));
        blob_append(&file.bytes, part.data, part.length);
        blob_append(&file.bytes, part.data, part.length);
        expect_file(&file, texts[i % 2].expected, compressions[i / 2]);
    }
}
END_TEST

EXAMPLES(test_what_is_no_capture_is_named, expect_text, {"", "error it is empty"},
         {"PK\x03\x04", "error a zip archive"}, {"snoop", "error editcap"},
         {"\x7fver", "error a Peek capture"},
         {"\x28\xb5\x2f\xfd....", "error the zstd stream is damaged"},
         {"\n\r\r\n12345678", "error this is not pcap, pcapng or the output of"},
         {"12345678\x1a\x2b\x3c\x4d", "error this is not pcap"},
         {"Dear list,\n", "error this is not pcap, pcapng or the output of"})

START_TEST(test_a_file_that_cannot_be_read)
{
    static const struct example files[] = {{"/absent", "/absent: cannot open it"},
                                           {"/", "/: reading failed: Is a directory"},
                                           {"/dev/zero", "/dev/zero: this is neither pcap"}};
    AUTO(arena) *arena = arena_new();
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct error err = {0};
        ck_assert_ptr_null(
            capture_analyze(arena, files[i].input, &(struct tracker_options){0}, &err));
        ck_assert_int_eq(err.status, STATUS_USAGE);
        assert_contains(err.text, files[i].expected);
    }
}
END_TEST

START_TEST(test_text_and_packets_may_be_longer_than_the_buffer)
{
    AUTO_FREE char *text = xasprintf("%300000s\n1.000000 a.1 > b.2: . ack 1 win 9 (DF)", "");
    expect_text(text, "packets = 1");
    struct capture_file file = {0};
    write_pcap(&file, 0xa1b2c3d4, 4, 101);
    PUT(&file, 4, 0, 0, 300000, 300000);
    blob_append(&file.bytes, text, 300000);
    expect_file(&file, WHOLE "/source.packets = 6", "long");
}
END_TEST

UNIT_SUITE("capture-files")
{
    tcase_add_test(tests, test_every_form_of_pcap);
    tcase_add_test(tests, test_a_pcap_that_is_cut_off_or_damaged_gives_what_it_has);
    tcase_add_test(tests, test_packets_that_cannot_be_read_are_counted);
    tcase_add_test(tests, test_every_form_of_pcapng);
    tcase_add_test(tests, test_a_pcapng_that_is_cut_off_or_damaged_gives_what_it_has);
    tcase_add_test(tests, test_a_compressed_capture_is_read_as_far_as_it_goes);
    tcase_add_test(tests, test_no_cut_or_damage_of_a_compressed_file_goes_unnoticed);
    tcase_add_test(tests, test_text_and_json_may_be_compressed_and_in_several_parts);
    tcase_add_test(tests, test_what_is_no_capture_is_named);
    tcase_add_test(tests, test_a_file_that_cannot_be_read);
    tcase_add_test(tests, test_text_and_packets_may_be_longer_than_the_buffer);
}
