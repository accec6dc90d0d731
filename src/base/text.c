#include "base/text.h"

#include "base/file.h"
#include "base/memory.h"

#include <iconv.h>
#include <stdint.h>
#include <string.h>

#define BYTE_ORDER_MARK "\ufeff"

/*
 * A text starts with a byte-order mark, or with two characters of Latin-1 (here '0' is a zero byte
 * and 'x' any other). No library is asked: ICU and uchardet go by statistics, and take a paragraph
 * of English in UTF-8, with one accent, for Latin-1.
 */
static const struct charset {
    const char *name, *marked, *unmarked;
    size_t unit_bytes;
} charsets[] = {
    {"UTF-32LE", "\377\37600", "x000x000", 4},
    {"UTF-32BE", "00\376\377", "000x000x", 4},
    {"UTF-16LE", "\377\376", "x0x0", 2},
    {"UTF-16BE", "\376\377", "0x0x", 2},
    {"UTF-8", "", "", 1},
};

static bool starts_like(const char *data, size_t length, const char *pattern)
{
    for (; *pattern && length; pattern++, data++, length--)
        if (*pattern == 'x' ? !*data : *data != (*pattern == '0' ? 0 : *pattern))
            return false;
    return !*pattern;
}

/* Appends all that it can convert from `in`, and returns how many bytes that was. */
static size_t convert(iconv_t converter, const char *in, size_t length, char **out)
{
    size_t left = length, room = 3 * length;
    iconv(converter, (char **)&in, &left, out, &room);
    return length - left;
}

/* Returns the end of what it wrote, or NULL if the C library lacks a converter. */
static char *to_utf8(const struct charset *charset, const char *in, size_t length, char *out)
{
    iconv_t converter = iconv_open("UTF-8", charset->name), windows = NULL;
    if ((intptr_t)converter == -1)
        return NULL;
    for (size_t at = 0;; at += charset->unit_bytes) {
        at += convert(converter, in + at, length - at, &out);
        if (at + charset->unit_bytes > length)
            break;
        windows = windows ?: iconv_open("UTF-8", "WINDOWS-1252");
        if ((intptr_t)windows == -1)
            break;
        if (charset->unit_bytes > 1 || !convert(windows, in + at, 1, &out))
            out = stpcpy(out, "\ufffd");
    }
    iconv_close(converter);
    return windows && iconv_close(windows) != 0 ? NULL : out;
}

/* In place. Carriage returns end a line each, unless a line feed follows them. */
static char *normalize(char *text)
{
    const char *in = text;
    char *out = text;
    while (strncmp(in, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        in += strlen(BYTE_ORDER_MARK);
    while (*in) {
        const size_t line = strcspn(in, "\r"), returns = strspn(in + line, "\r");
        const size_t ends = in[line + returns] == '\n' ? 0 : returns;
        memmove(out, in, line);
        memset(out + line, '\n', ends);
        out += line + ends;
        in += line + returns;
    }
    *out = '\0';
    return text;
}

char *text_decode(const char *data, size_t length, struct error *err)
{
    const struct charset *charset = charsets;
    while (!starts_like(data, length, charset->marked) &&
           !starts_like(data, length, charset->unmarked))
        charset++;
    AUTO_FREE char *text = xcalloc(length + 1, 3);
    const char *end = to_utf8(charset, data, length, text);
    if (!end)
        return fail_null(err, STATUS_USAGE,
                         "this is not UTF-8, and iconv has no converter for it here");
    if (text + strlen(text) < end)
        return fail_null(err, STATUS_USAGE, "this is binary data, not text");
    return normalize(TAKE(text));
}

char *text_adopt(char *data, size_t length, struct error *err)
{
    AUTO_FREE char *owned = data;
    for (size_t i = 0; i < length; i++)
        if ((signed char)data[i] <= 0)
            return text_decode(data, length, err);
    data[length] = '\0';
    return normalize(TAKE(owned));
}

size_t text_odd_space(const char *text, bool *visible)
{
    /* The first three are invisible; \x1a is the mark with which DOS ends a file. */
    static const char *const spaces[] = {BYTE_ORDER_MARK, "\u200b", "\x1a",   "\u00a0", "\u2000",
                                         "\u2001",        "\u2002", "\u2003", "\u2004", "\u2005",
                                         "\u2006",        "\u2007", "\u2008", "\u2009", "\u200a",
                                         "\u202f",        "\u3000"};
    if ((unsigned char)*text < 0xc2 && *text != 0x1a) /* nearly always, and captures are long */
        return 0;
    for (size_t i = 0; i < COUNT_OF(spaces); i++)
        if (strncmp(text, spaces[i], strlen(spaces[i])) == 0) {
            *visible = i >= 3;
            return strlen(spaces[i]);
        }
    return 0;
}

void text_make_plain(char *text)
{
    for (const char *in = text; *in;) {
        bool visible = false;
        const size_t odd = text_odd_space(in, &visible);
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
    return text_adopt(data, length, err) ?: fail_null_in(err, "%s", path);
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

bool text_ends_with(const char *text, const char *ending)
{
    return strlen(text) >= strlen(ending) && !strcmp(text + strlen(text) - strlen(ending), ending);
}

void text_append(char **text, const char *separator, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *part = xvasprintf(format, args);
    va_end(args);
    AUTO_FREE char *before = *text;
    *text = before ? xasprintf("%s%s%s", before, separator, part) : TAKE(part);
}
