#include "unit.h"

#include "base/json.h"
#include "base/memory.h"
#include "base/parse.h"
#include "base/suggest.h"
#include "base/text.h"
#include "base/units.h"

#define BYTES(literal) literal, sizeof(literal) - 1

static const struct {
    const char *data;
    size_t length;
    const char *text;
} encodings[] = {
    {BYTES(""), ""},
    {BYTES("\xef\xbb\xbf{}\r\n"), "{}\n"},
    {BYTES("a\rb\r\r\nc\n\nd"), "a\nb\nc\n\nd"},
    {BYTES("\xff\xfe{\0\xb5\0\r\0\n\0"), "{µ\n"},
    {BYTES("\xfe\xff\0{\xd8\x3d\xde\x80"), "{🚀"},
    {BYTES("{\0}\0"), "{}"},
    {BYTES("\0{\0}"), "{}"},
    {BYTES("\xff\xfe\0\0{\0\0\0"), "{"},
    {BYTES("\xff\xfex\0\x3d\xd8"), "x\ufffd"},
    {BYTES("5\xb5s \x80 \xe9"), "5µs € é"},
    {BYTES("\xc0\xaf \xed\xa0\xa1"), "À¯ í\u00a0¡"},
    {BYTES("µ \xb5 \x81"), "µ µ \ufffd"},
    {BYTES("The line to the café is slow in the evening."),
     "The line to the café is slow in the evening."},
    {BYTES("1\u00a0ms\u202f\u200b\u3000\ufeff"), "1\u00a0ms\u202f\u200b\u3000\ufeff"},
};

START_TEST(every_encoding_gives_the_same_text)
{
    struct error err;
    AUTO_FREE char *text = text_decode(encodings[_i].data, encodings[_i].length, &err);
    ck_assert_pstr_eq(text, encodings[_i].text);
    char *copy =
        memcpy(xmalloc(encodings[_i].length + 1), encodings[_i].data, encodings[_i].length);
    AUTO_FREE char *adopted = text_adopt(copy, encodings[_i].length, &err);
    ck_assert_pstr_eq(adopted, encodings[_i].text);
}

START_TEST(odd_spaces_go_from_words_and_stay_in_strings)
{
    struct error err;
    AUTO_FREE char *word = text_word("\u30001\u00a0m\u200bs à\u202f\x1a");
    ck_assert_str_eq(word, "1 ms à");
    json_auto_t *value = parse_lenient("[\u00a0\"a\u3000b\u200b\",\u200b]\x1a", 0, &err);
    ck_assert_pstr_eq(json_string_value(json_array_get(value, 0)), "a\u3000b\u200b");
}

START_TEST(binary_data_is_refused)
{
    struct error err;
    ck_assert_ptr_null(text_decode(BYTES("\177ELF\2\1\1\0\0\0"), &err));
    assert_contains(err.text, "binary");
}

START_TEST(comments_and_trailing_commas_pass_but_strings_stay)
{
    struct error err;
    json_auto_t *value = parse_lenient("```json\n// a \"\n{\"a\": \"x//y,]#\\\"/*\", # b\n"
                                       "\"b\": [1, /* 2, */ 3, /* ] */ ], }\n```",
                                       0, &err);
    AUTO_FREE char *text = json_dumps(value, JSON_COMPACT);
    ck_assert_str_eq(text, "{\"a\":\"x//y,]#\\\"/*\",\"b\":[1,3]}");
}

static const char *const bad_json[][2] = {
    {" // nothing\n", "empty"},
    {"[,]", "line 1, column 2"},
    {"[1,,]", "not valid JSON"},
    {"/*\n\n*/ {\"a\": 1,\n \"a\": 2}", "line 4"},
    {"{\"a\": 1 /* open", "not valid JSON"},
    {"{\"a\": [1", "cut short"},
    {"{'a': 1}", "straight double quotes"},
    {"{“a”: 1}", "straight double quotes"},
    {"{\"a\": 1 \"b\": 2}", "comma"},
    {"{\"a\": 10ms}", "double quotes"},
    {"[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]", "limit of 32"},
};

START_TEST(bad_json_names_the_cause)
{
    struct error err;
    ck_assert_ptr_null(parse_lenient(bad_json[_i][0], JSON_REJECT_DUPLICATES, &err));
    assert_contains(err.text, bad_json[_i][1]);
}

static const struct {
    enum quantity quantity;
    const char *text;
    double value;
    const char *refusal;
} quantities[] = {
    {QUANTITY_RATE, "100Mbit", 1e8},
    {QUANTITY_RATE, " 100 MBIT/S ", 1e8},
    {QUANTITY_RATE, "100\u00a0Mbps", 1e8},
    {QUANTITY_RATE, "100Mb/s", 1e8},
    {QUANTITY_RATE, "12.5MB/s", 1e8},
    {QUANTITY_RATE, "1e2 Mbits/sec", 1e8},
    {QUANTITY_RATE, "1MiB/s", 8388608},
    {QUANTITY_RATE, "56kb/s", 56000},
    {QUANTITY_RATE, ".5gbit", 5e8},
    {QUANTITY_RATE, "0", 0},
    {QUANTITY_RATE, "100", .refusal = "no unit"},
    {QUANTITY_RATE, "100M", .refusal = "bits or bytes"},
    {QUANTITY_RATE, "100MB", .refusal = "bits or bytes"},
    {QUANTITY_RATE, "100mbps", .refusal = "tc reads it as bytes"},
    {QUANTITY_RATE, "100MBPS", .refusal = "b means bits"},
    {QUANTITY_RATE, "100mb/s", .refusal = "b means bits"},
    {QUANTITY_RATE, "1,500Mbit", .refusal = "comma"},
    {QUANTITY_RATE, "1 500Mbit", .refusal = "not a rate"},
    {QUANTITY_RATE, "10ms", .refusal = "not a rate"},
    {QUANTITY_RATE, "1e999Mbit", .refusal = "too large"},
    {QUANTITY_RATE, "inf", .refusal = "number"},
    {QUANTITY_RATE, "0x10Mbit", .refusal = "not a rate"},
    {QUANTITY_TIME, "250µs", 250e-6},
    {QUANTITY_TIME, "250 μS", 250e-6},
    {QUANTITY_TIME, "250\xb5s", 250e-6},
    {QUANTITY_TIME, "20 MS", 0.02},
    {QUANTITY_TIME, "2 minutes", 120},
    {QUANTITY_TIME, "2m", .refusal = "not a time"},
    {QUANTITY_TIME, "-1ms", .refusal = "negative"},
    {QUANTITY_TIME, "20", .refusal = "no unit"},
    {QUANTITY_SIZE, "1500", 1500},
    {QUANTITY_SIZE, "32K", 32768},
    {QUANTITY_SIZE, "32 kb", 32768},
    {QUANTITY_SIZE, "32KB", 32768},
    {QUANTITY_SIZE, "1.5 MIB", 1572864},
    {QUANTITY_SIZE, "32Kb", .refusal = "b means bits"},
    {QUANTITY_SIZE, "32kbit", .refusal = "not a size"},
    {QUANTITY_SHARE, "0.1 %", 0.001},
    {QUANTITY_SHARE, "0.1", .refusal = "no unit"},
    {QUANTITY_FREQUENCY, "250 mhz", 25e7},
    {QUANTITY_NUMBER, "3x", .refusal = "not a plain number"},
};

START_TEST(a_quantity_has_one_meaning_or_is_refused)
{
    struct error err = {0};
    double value = -1;
    const bool read = units_parse(quantities[_i].quantity, quantities[_i].text, &value, &err);
    ck_assert_msg(read == !quantities[_i].refusal, "%s: %s", quantities[_i].text, err.text);
    if (read)
        ck_assert_double_eq(value, quantities[_i].value);
    else
        assert_contains(err.text, quantities[_i].refusal);
}

START_TEST(names_are_matched_and_suggested)
{
    static const char *const names[] = {"rate", "rtt", "write_size", "goodput_bps", "Rate", NULL};
    ck_assert_int_eq(suggest_find("Write-Size ", names), 2);
    ck_assert_int_eq(suggest_find("Rate", names), 4);
    ck_assert_int_eq(suggest_find("rat", names), -1);
    ck_assert_pstr_eq(suggest_nearest("raet", names), "rate");
    ck_assert_pstr_eq(suggest_nearest("goodput", names), "goodput_bps");
    ck_assert_ptr_null(suggest_nearest("colour", names));

    struct error err;
    ck_assert_int_eq(suggest_choose("key", "colour", names, &err), -1);
    assert_contains(err.text, "unknown key \"colour\"; the choices are rate, rtt, write_size");
}

UNIT_SUITE("text")
{
    tcase_add_loop_test(tests, every_encoding_gives_the_same_text, 0, COUNT_OF(encodings));
    tcase_add_test(tests, odd_spaces_go_from_words_and_stay_in_strings);
    tcase_add_test(tests, binary_data_is_refused);
    tcase_add_test(tests, comments_and_trailing_commas_pass_but_strings_stay);
    tcase_add_loop_test(tests, bad_json_names_the_cause, 0, COUNT_OF(bad_json));
    tcase_add_loop_test(tests, a_quantity_has_one_meaning_or_is_refused, 0, COUNT_OF(quantities));
    tcase_add_test(tests, names_are_matched_and_suggested);
}
