#include "unit.h"

#include "base/error.h"
#include "base/format.h"
#include "base/histogram.h"
#include "base/json.h"
#include "base/random.h"

#include <math.h>

START_TEST(errors_gain_context_outwards)
{
    struct error err;
    error_set(&err, STATUS_USAGE, "no unit in \"%s\"", "100");
    error_prefix(&err, "path.rate");
    error_prefix(&err, "a.json");
    ck_assert_str_eq(err.text, "a.json: path.rate: no unit in \"100\"");
    ck_assert_int_eq(err.status, STATUS_USAGE);
}

START_TEST(quantities_read_well)
{
    ck_assert_str_eq(format_rate(95.64e6).text, "95.64 Mbit/s");
    ck_assert_str_eq(format_rate(999.99e6).text, "1 Gbit/s");
    ck_assert_str_eq(format_seconds(0.107508).text, "107.5 ms");
    ck_assert_str_eq(format_seconds(86400).text, "86400 s");
    ck_assert_str_eq(format_bytes(32768).text, "32 KiB");
    ck_assert_str_eq(format_percent(0.001).text, "0.1%");
    ck_assert_str_eq(format_count(-1234567).text, "-1,234,567");
    ck_assert_str_eq(format_rate(NAN).text, "-");
}

START_TEST(absent_is_null_and_any_bytes_are_text)
{
    json_auto_t *object = json_object();
    json_object_set_new(object, "absent", json_double(NAN));
    json_object_set_new(object, "name", json_text("\xc3\xa9\xff!"));
    ck_assert(json_is_null(json_object_get(object, "absent")));
    ck_assert(isnan(json_as_double(json_object_get(object, "absent"))));
    ck_assert_str_eq(json_get_text(object, "name"), "\xc3\xa9\xef\xbf\xbd!");
}

START_TEST(quantiles_are_within_half_a_percent)
{
    struct histogram low = {0};
    struct histogram high = {0};
    ck_assert(isnan(histogram_quantile(&low, 0.5)));
    for (int i = 1; i <= 10000; i++)
        histogram_add(i <= 4000 ? &low : &high, i);
    histogram_merge(&high, &low);
    ck_assert_double_eq_tol(histogram_quantile(&high, 0.5), 5000, 25);
    ck_assert_double_eq_tol(histogram_quantile(&high, 0.99), 9900, 50);
    ck_assert_double_eq(high.min, 1);
    ck_assert_double_eq(high.max, 10000);
    histogram_clear(&low);
    histogram_clear(&high);
}

START_TEST(the_generator_is_splitmix64)
{
    struct random random = {0};
    ck_assert_uint_eq(random_next(&random), UINT64_C(0xe220a8397b1dcdaf));
}

UNIT_SUITE("base")
{
    tcase_add_test(tests, errors_gain_context_outwards);
    tcase_add_test(tests, quantities_read_well);
    tcase_add_test(tests, absent_is_null_and_any_bytes_are_text);
    tcase_add_test(tests, quantiles_are_within_half_a_percent);
    tcase_add_test(tests, the_generator_is_splitmix64);
}
