/* A terminal breaks a long line at its last column, even inside a number. */
#include "capture/read/tcpdump.h"

#include <string.h>

#define SAMPLE_BYTES 65536

struct line_wrap {
    size_t width;
    size_t margin;     /* of quotation marks, which every piece of a line has */
    const char *first; /* the first line that may be broken; NULL if none */
};

static size_t line_length(const char *line)
{
    return strchrnul(line, '\n') - line;
}

static const char *next_line(const char *line, size_t length)
{
    return line + length + (line[length] == '\n');
}

static bool begins_packet(const char *line, size_t length)
{
    char start[96] = "";
    memcpy(start, line, MIN(length, sizeof(start) - 1));
    struct tokens tokens = tokens_begin(start);
    struct timestamp stamp;
    const bool stamped = tokens.now.length && timestamp_take(&tokens, &stamp);
    if ((stamped && stamp.form != TIMESTAMP_MICROS) || token_is(tokens.now, "IP") ||
        token_is(tokens.now, "IP6"))
        return true;
    return strstr(tokens.rest, " > ") == tokens.rest &&
           memchr(tokens.now.text, '.', tokens.now.length);
}

static bool is_broken(const char *line, size_t length, size_t width)
{
    if (length != width)
        return false;
    const char *next = next_line(line, length);
    const size_t next_length = line_length(next);
    return next_length && next_length <= width && !begins_packet(next, next_length);
}

static size_t widest_packet(const char *text)
{
    size_t width = 0;
    for (size_t length; *text; text = next_line(text, length)) {
        length = line_length(text);
        if (length > width && begins_packet(text, length))
            width = length;
    }
    return width;
}

static struct line_wrap find_wrap(const char *text)
{
    struct line_wrap wrap = {.width = widest_packet(text)};
    wrap.margin = wrap.width;
    for (size_t length; *text; text = next_line(text, length)) {
        length = line_length(text);
        if (!is_broken(text, length, wrap.width) || !begins_packet(text, length))
            continue;
        const char *next = next_line(text, length);
        size_t shared = 0;
        while (text[shared] == next[shared] && strchr(" \t>|#+", text[shared]))
            shared++;
        wrap.margin = MIN(wrap.margin, shared);
        wrap.first = wrap.first ?: text;
    }
    return wrap;
}

static void join(char *text, const struct line_wrap *wrap)
{
    char *out = text;
    bool continues = false;
    for (const char *line = text; *line;) {
        const size_t length = line_length(line);
        const size_t skipped = continues ? MIN(wrap->margin, length) : 0;
        const char *next = next_line(line, length);
        continues = is_broken(line, length, wrap->width);
        const size_t kept = (continues ? length : (size_t)(next - line)) - skipped;
        memmove(out, line + skipped, kept);
        out += kept;
        line = next;
    }
    *out = '\0';
}

/* How much of the packets can be read. */
static size_t parse_score(const char *text)
{
    size_t score = 0;
    for (struct tokens tokens = tokens_begin(text); tokens.now.length;) {
        const struct token token = tokens_take(&tokens);
        struct segment segment = {0};
        const char *end;
        if (token_ends_with_colon(token) && header_has_flags(&tokens) &&
            header_parse(&tokens, &segment, &end) != HEADER_CUT)
            score += 1 + segment.has_timestamps + segment.has_sack + segment.has_window_scale +
                     (segment.mss > 0);
    }
    return score;
}

/* Lines that were wrapped at spaces can be of one length too, but joining spoils those. */
static bool parses_better_joined(const struct line_wrap *wrap)
{
    const size_t length = strnlen(wrap->first, SAMPLE_BYTES);
    AUTO_FREE char *sample = xcalloc(length + 1, 1);
    memcpy(sample, wrap->first, length);
    const size_t apart = parse_score(sample);
    join(sample, wrap);
    return parse_score(sample) >= apart;
}

size_t unwrap_lines(char *text)
{
    const struct line_wrap wrap = find_wrap(text);
    if (!wrap.first || !parses_better_joined(&wrap))
        return wrap.width;
    join(text + (wrap.first - text), &wrap);
    return widest_packet(text);
}
