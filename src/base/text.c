#include "base/text.h"

#include "base/file.h"
#include "base/memory.h"

#include <stdint.h>
#include <string.h>

#define BYTE_ORDER_MARK 0xfeff
#define REPLACEMENT 0xfffd

/* iconv is no help here: it loads its converters at run time, and the guest has none. */
struct reader {
    const uint8_t *at, *end;
    size_t width; /* of a code unit */
    bool big_endian;
};

static uint32_t peek_unit(const struct reader *in, size_t index)
{
    const uint8_t *at = in->at + index * in->width;
    uint32_t unit = 0;
    for (size_t i = 0; i < in->width; i++)
        unit = unit << 8 | at[in->big_endian ? i : in->width - 1 - i];
    return unit;
}

static size_t units_left(const struct reader *in)
{
    return (size_t)(in->end - in->at) >> (in->width / 2); /* a width is 1, 2 or 4 */
}

/* Wide text starts with a mark, or else with two characters whose high bytes are zero. */
static bool starts_as_text(const struct reader *in)
{
    if (units_left(in) >= 1 && peek_unit(in, 0) == BYTE_ORDER_MARK)
        return true;
    return units_left(in) >= 2 && peek_unit(in, 0) - 1 < 0xff && peek_unit(in, 1) - 1 < 0xff;
}

static struct reader detect_encoding(const uint8_t *data, size_t length)
{
    for (size_t width = 4; width > 1; width /= 2)
        for (int order = 0; order < 2; order++) {
            const struct reader in = {data, data + length, width, order == 1};
            if (starts_as_text(&in))
                return in;
        }
    return (struct reader){data, data + length, 1, false};
}

static bool is_character(uint32_t code)
{
    return code < 0xd800 || (code >= 0xe000 && code <= 0x10ffff);
}

static uint32_t from_windows_1252(uint8_t byte)
{
    static const uint16_t unlike_latin_1[32] = {
        0x20ac, 0xfffd, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
        0x2039, 0x0152, 0xfffd, 0x017d, 0xfffd, 0xfffd, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
        0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0xfffd, 0x017e, 0x0178};
    return byte < 0xa0 ? unlike_latin_1[byte - 0x80] : byte;
}

static uint32_t read_narrow(struct reader *in)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    const uint8_t lead = *in->at++;
    if (lead < 0x80)
        return lead;
    const size_t more = (lead >= 0xc0) + (lead >= 0xe0) + (lead >= 0xf0);
    uint32_t code = lead & (0x7fU >> more);
    size_t got = 0;
    while (got < more && got < units_left(in) && (in->at[got] & 0xc0) == 0x80)
        code = code << 6 | (in->at[got++] & 0x3f);
    if (more == 0 || got < more || code < least[more] || !is_character(code))
        return from_windows_1252(lead);
    in->at += more;
    return code;
}

static uint32_t read_wide(struct reader *in)
{
    uint32_t code = peek_unit(in, 0);
    in->at += in->width;
    if ((code >> 10) == 0x36 && units_left(in) > 0 && (peek_unit(in, 0) >> 10) == 0x37) {
        code = 0x10000 + ((code & 0x3ff) << 10 | (peek_unit(in, 0) & 0x3ff));
        in->at += in->width;
    }
    return is_character(code) ? code : REPLACEMENT;
}

static char *put_utf8(char *out, uint32_t code)
{
    static const uint8_t lead[] = {0, 0xc0, 0xe0, 0xf0};
    const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(lead[more] | code >> (6 * more));
    for (int i = more - 1; i >= 0; i--)
        *out++ = (char)(0x80 | (code >> (6 * i) & 0x3f));
    return out;
}

static bool is_other_space(uint32_t code)
{
    return code == 0xa0 || (code >= 0x2000 && code <= 0x200a) || code == 0x202f || code == 0x3000;
}

/* A byte-order mark, a zero-width space, or the mark with which DOS ends a file. */
static bool is_invisible(uint32_t code)
{
    return code == BYTE_ORDER_MARK || code == 0x200b || code == 0x1a;
}

static bool is_utf8(struct reader in)
{
    while (in.at < in.end) {
        const uint8_t *start = in.at;
        if (read_narrow(&in) >= 0x80 && in.at == start + 1)
            return false;
    }
    return true;
}

/* `out` may be where `in` starts, if that is UTF-8 already. */
static bool convert(struct reader in, char *out, struct error *err)
{
    size_t returns = 0; /* carriage returns in a row, which a line feed may yet absorb */
    for (const char *start = out; units_left(&in) > 0;) {
        const uint32_t code = in.width == 1 ? read_narrow(&in) : read_wide(&in);
        if (code == 0)
            return fail(err, STATUS_USAGE, "this is binary data, not text");
        if (code == '\n')
            out -= returns;
        returns = code == '\r' ? returns + 1 : 0;
        if (code < 0x80)
            *out++ = (char)(code == '\r' ? '\n' : code);
        else if (code != BYTE_ORDER_MARK || out > start)
            out = put_utf8(out, code);
    }
    *out = '\0';
    return true;
}

char *text_decode(const char *data, size_t length, struct error *err)
{
    const struct reader in = detect_encoding((const uint8_t *)data, length);
    AUTO_FREE char *text = xcalloc(units_left(&in) + 1, MAX(in.width, 3));
    if (!convert(in, text, err))
        return NULL;
    const size_t size = strlen(text) + 1;
    return xreallocarray(TAKE(text), size, 1);
}

char *text_adopt(char *data, size_t length, struct error *err)
{
    AUTO_FREE char *owned = data;
    const struct reader in = detect_encoding((const uint8_t *)data, length);
    if (in.width > 1 || !is_utf8(in))
        return text_decode(data, length, err);
    return convert(in, data, err) ? TAKE(owned) : NULL;
}

size_t text_odd_space(const char *text, bool *visible)
{
    const uint8_t *start = (const uint8_t *)text;
    struct reader in = {start, start + strnlen(text, 3), 1, false};
    const uint32_t code = *text ? read_narrow(&in) : 0;
    *visible = is_other_space(code) && in.at > start + 1;
    return *visible || is_invisible(code) ? (size_t)(in.at - start) : 0;
}

void text_make_plain(char *text)
{
    for (const char *in = text; *in;) {
        bool visible = false;
        const size_t odd = text_is_ordinary(*in) ? 0 : text_odd_space(in, &visible);
        if (!odd)
            *text++ = *in++;
        else if (visible)
            *text++ = ' ';
        in += odd;
    }
    *text = '\0';
}

char *text_read(const char *path, size_t limit, struct error *err)
{
    size_t length = 0;
    char *data = file_read(path, limit, &length, err);
    if (!data)
        return NULL;
    char *text = text_adopt(data, length, err);
    if (!text)
        error_prefix(err, "%s", path);
    return text;
}

char *text_trim(const char *text)
{
    char *copy = xstrdup(text + strspn(text, TEXT_BLANKS));
    for (size_t length = strlen(copy); length > 0 && strchr(TEXT_BLANKS, copy[length - 1]);
         length--)
        copy[length - 1] = '\0';
    return copy;
}

char *text_word(const char *text)
{
    AUTO_FREE char *plain = xstrdup(text);
    text_make_plain(plain);
    return text_trim(plain);
}
