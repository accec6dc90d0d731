#include "render/plain.h"

#include "base/memory.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

struct code_range {
    uint32_t first, last;
};

/* Controls, direction overrides, line separators, surrogates and non-characters. */
static const struct code_range unsafe[] = {
    {0x00, 0x1f},     {0x7f, 0x9f},     {0x061c, 0x061c}, {0x200e, 0x200f},      {0x2028, 0x202e},
    {0x2066, 0x2069}, {0xd800, 0xdfff}, {0xfffe, 0xffff}, {0x110000, UINT32_MAX}};

/* wcwidth would depend on the locale. These are the large blocks of Unicode's UAX #11. */
static const struct code_range combining[] = {{0x0300, 0x036f}, {0x200b, 0x200d}, {0xfe00, 0xfe0f}};
static const struct code_range wide[] = {{0x1100, 0x115f},   {0x2e80, 0xa4cf},  {0xac00, 0xd7a3},
                                         {0xf900, 0xfaff},   {0xff00, 0xff60},  {0xffe0, 0xffe6},
                                         {0x1f300, 0x1faff}, {0x20000, 0x3fffd}};

static bool within(const struct code_range *ranges, size_t count, uint32_t code)
{
    for (size_t i = 0; i < count; i++)
        if (code >= ranges[i].first && code <= ranges[i].last)
            return true;
    return false;
}

/* Returns the character's length. A byte that starts no character is UINT32_MAX. */
static size_t decode(const char *text, uint32_t *code)
{
    const uint8_t lead = (uint8_t)*text;
    *code = lead < 0x80 ? lead : UINT32_MAX;
    if (lead < 0xc2 || lead > 0xf4)
        return 1;
    const size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    uint32_t value = lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 1;
        value = value << 6 | (text[i] & 0x3f);
    }
    if (value < (length == 4 ? 0x10000 : length == 3 ? 0x800 : 0x80))
        return 1; /* an overlong form */
    *code = value;
    return length;
}

char *plain_text(const char *text)
{
    char *copy = xcalloc(strlen(text) + 1, 4);
    for (char *end = copy; *text;) {
        uint32_t code;
        const size_t length = decode(text, &code);
        if (code == '\n' || code == '\t')
            *end++ = ' ';
        else if (!within(unsafe, COUNT_OF(unsafe), code))
            end = mempcpy(end, text, length);
        else if (length == 1)
            end += sprintf(end, "\\x%02x", (uint8_t)*text);
        else
            end += sprintf(end, "\\u%04x", code);
        text += length;
    }
    return copy;
}

static size_t width_of(uint32_t code)
{
    return within(combining, COUNT_OF(combining), code) ? 0
                                                        : 1 + within(wide, COUNT_OF(wide), code);
}

size_t plain_width(const char *text, size_t length)
{
    size_t width = 0;
    for (size_t at = 0; at < length;) {
        uint32_t code;
        at += decode(text + at, &code);
        width += width_of(code);
    }
    return width;
}

size_t plain_fit(const char *text, size_t columns)
{
    size_t at = 0;
    for (size_t width = 0; text[at];) {
        uint32_t code;
        const size_t length = decode(text + at, &code);
        width += width_of(code);
        if (width > columns && at > 0)
            break;
        at += length;
    }
    return at;
}

struct formatted plain_number(double number)
{
    struct formatted out;
    snprintf(out.text, sizeof out.text, "%.*g", fabs(number) < 1e9 ? 9 : 16, number);
    return out;
}

void plain_write_xml(FILE *out, const char *before, const char *text, const char *after)
{
    static const char special[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    AUTO_FREE char *plain = plain_text(text);
    fputs(before, out);
    for (const char *at = plain; *at; at++) {
        const char *found = strchr(special, *at);
        if (found)
            fputs(entities[found - special], out);
        else
            fputc(*at, out);
    }
    fputs(after, out);
}
