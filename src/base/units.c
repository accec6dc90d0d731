#include "base/units.h"

#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

/* A fraction, so that 0.1ms and 100us are rounded alike. */
struct scale {
    double times, over;
};

struct unit {
    enum quantity quantity;
    const char *spellings; /* in lower case, each between spaces */
    struct scale scale;
};

static const struct unit plain_units[] = {
    {QUANTITY_TIME, " ns nsec nsecs nanosecond nanoseconds ", {1, 1e9}},
    {QUANTITY_TIME, " us usec usecs microsecond microseconds ", {1, 1e6}},
    {QUANTITY_TIME, " \u00b5s \u03bcs \u039cs \u00b5sec \u03bcsec ", {1, 1e6}},
    {QUANTITY_TIME, " ms msec msecs millisecond milliseconds ", {1, 1e3}},
    {QUANTITY_TIME, " s sec secs second seconds ", {1, 1}},
    {QUANTITY_TIME, " min mins minute minutes ", {60, 1}},
    {QUANTITY_TIME, " h hour hours ", {3600, 1}},
    {QUANTITY_SHARE, " % percent ", {1, 100}},
    {QUANTITY_FREQUENCY, " hz ", {1, 1}},
    {QUANTITY_FREQUENCY, " khz ", {1e3, 1}},
    {QUANTITY_FREQUENCY, " mhz ", {1e6, 1}},
    {QUANTITY_FREQUENCY, " ghz ", {1e9, 1}},
};

static const struct {
    const char *noun, *examples;
} quantities[] = {
    [QUANTITY_NUMBER] = {"a plain number", "10 or 0.5"},
    [QUANTITY_RATE] = {"a rate", "100Mbit or 12.5MB/s"},
    [QUANTITY_TIME] = {"a time", "50us, 10ms or 2s"},
    [QUANTITY_SIZE] = {"a size", "1500, 32KiB or 4MiB"},
    [QUANTITY_SHARE] = {"a percentage", "0.1% or 5%"},
    [QUANTITY_FREQUENCY] = {"a frequency", "1GHz or 250MHz"},
};

static bool is_one_of(const char *word, const char *spellings)
{
    AUTO_FREE char *spaced = xasprintf(" %s ", word);
    return strcasestr(spellings, spaced);
}

static size_t number_length(const char *text)
{
    size_t length = strspn(text, DIGITS);
    if (text[length] == '.')
        length += 1 + strspn(text + length + 1, DIGITS);
    if (length == 0 || (length == 1 && text[0] == '.'))
        return 0;
    if (text[length] != 'e' && text[length] != 'E')
        return length;
    const size_t exponent = length + 1 + (text[length + 1] == '+' || text[length + 1] == '-');
    const size_t digits = strspn(text + exponent, DIGITS);
    return digits ? exponent + digits : length;
}

bool units_split(const char *text, struct number_and_unit *out, struct error *err)
{
    AUTO_FREE char *plain = text_adopt(xstrdup(text), strlen(text), err);
    if (!plain)
        return false;
    text_make_plain(plain);
    const char *at = plain + strspn(plain, " \t\n");
    if (*at == '-' && number_length(at + 1))
        return fail(err, STATUS_USAGE, "\"%.60s\" is negative", text);
    at += *at == '+';
    const size_t length = number_length(at);
    if (length == 0)
        return fail(err, STATUS_USAGE, "\"%.60s\" does not start with a number", text);
    if (at[length] == ',' && strspn(at + length + 1, DIGITS))
        return fail(err, STATUS_USAGE,
                    "\"%.60s\" is ambiguous: a comma can mark thousands or decimals; "
                    "leave it out, or use a point for decimals",
                    text);

    AUTO_FREE char *number = xasprintf("%.*s", (int)length, at); /* or strtod would read 0x10 */
    *out = (struct number_and_unit){strtod(number, NULL)};
    size_t used = 0;
    for (at += length; *at && used < sizeof out->unit - 1; at++)
        if (!strchr(" \t\n", *at))
            out->unit[used++] = *at;
    return true;
}

/* Moves past K, M, G or T and any "i" after it, and gives what they multiply by. */
static double read_prefix(const char **unit, double base)
{
    static const char letters[] = "kKmMgGtT";
    const char *letter = **unit ? strchr(letters, **unit) : NULL;
    if (!letter)
        return 1;
    const bool binary = (*unit)[1] == 'i' || (*unit)[1] == 'I';
    *unit += 1 + binary;
    const ptrdiff_t power = (letter - letters) / 2 + 1;
    return pow(binary ? 1024 : base, (double)power);
}

/*
 * The next three leave scale->times 0 for a unit that they do not know, and give the reason when
 * they know it to have two meanings.
 */
static const char *scale_of_rate(const char *unit, struct scale *scale)
{
    const char *rest = unit;
    const double prefix = read_prefix(&rest, 1000);
    if (is_one_of(rest, " bit bits bit/s bits/s bit/sec bits/sec bitps ")) {
        scale->times = prefix;
    } else if (is_one_of(rest, " byte/s bytes/s byte/sec bytes/sec ")) {
        scale->times = 8 * prefix;
    } else if (is_one_of(rest, " bps b/s b/sec ")) {
        /* Only the letter's case tells, so text all in one case does not. */
        const bool all_lower = !strpbrk(unit, "KMGTIBPS");
        const bool all_upper = !strpbrk(unit, "kmgtibps");
        if (all_lower && rest[1] == 'p')
            return "tc reads it as bytes a second, and most people as bits";
        if (all_upper || (all_lower && unit[0] != 'k'))
            return "b means bits and B bytes, and here the letter case does not tell";
        scale->times = rest[0] == 'B' ? 8 * prefix : prefix;
    } else if (is_one_of(rest, "  b ")) {
        return "it could be bits or bytes a second";
    }
    return NULL;
}

static const char *scale_of_size(const char *unit, struct scale *scale)
{
    const char *rest = unit;
    const double prefix = read_prefix(&rest, 1024);
    if (strcmp(rest, "b") == 0 && rest == unit + 1 && strchr("KMGT", unit[0]))
        return "b means bits and B bytes";
    if (is_one_of(rest, "  b byte bytes "))
        scale->times = prefix;
    return NULL;
}

static const char *scale_of(enum quantity quantity, const char *unit, struct scale *scale)
{
    if (quantity == QUANTITY_SIZE)
        return scale_of_size(unit, scale);
    if (!*unit && quantity != QUANTITY_NUMBER)
        return "it has no unit";
    if (!*unit)
        scale->times = 1;
    if (quantity == QUANTITY_RATE)
        return scale_of_rate(unit, scale);
    for (size_t i = 0; i < COUNT_OF(plain_units); i++)
        if (plain_units[i].quantity == quantity && is_one_of(unit, plain_units[i].spellings))
            *scale = plain_units[i].scale;
    return NULL;
}

bool units_parse(enum quantity quantity, const char *text, double *value, struct error *err)
{
    const char *noun = quantities[quantity].noun;
    const char *examples = quantities[quantity].examples;
    struct number_and_unit written;
    if (!units_split(text, &written, err))
        return false;
    *value = 0;
    if (written.number == 0 && !written.unit[0])
        return true;

    struct scale scale = {0, 1};
    const char *ambiguity = scale_of(quantity, written.unit, &scale);
    if (ambiguity)
        return fail(err, STATUS_USAGE, "\"%.60s\" is ambiguous: %s; write %s like %s", text,
                    ambiguity, noun, examples);
    if (scale.times == 0)
        return fail(err, STATUS_USAGE, "\"%.60s\" is not %s; write one like %s", text, noun,
                    examples);
    *value = written.number * scale.times / scale.over;
    return isfinite(*value) || fail(err, STATUS_USAGE, "\"%.60s\" is too large", text);
}
