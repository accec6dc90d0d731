/* The TCP header as tcpdump prints it, in the style of version 4 or of those before. */
#include "capture/read/tcpdump.h"

#include <string.h>

#define FLAG_LETTERS "FSRP.UEWe"
#define MAX_BRACKETS 16 /* in one packet; each may start a search for its end */

bool header_has_flags(const struct tokens *tokens)
{
    if (token_is(tokens->now, "Flags"))
        return true;
    struct tokens ahead = *tokens;
    const struct token flags = tokens_take(&ahead), next = ahead.now;
    /* Prose could hold such a token too, but would not go on like this. */
    return flags.length && strspn(flags.text, FLAG_LETTERS ",") == flags.length &&
           (token_is(next, "ack") || token_is(next, "win") || token_is(next, "cksum") ||
            next.text[0] == '[' || (next.length && memchr(next.text, '(', next.length)));
}

static void read_flags(struct tokens *tokens, struct segment *segment)
{
    if (token_is(tokens->now, "Flags"))
        tokens_take(tokens);
    const struct token flags = tokens_take(tokens);
    /* The ACK flag is set by the token "ack": the old style's dot means no flag at all. */
    for (int bit = 0; bit < 4; bit++)
        if (memchr(flags.text, FLAG_LETTERS[bit], flags.length))
            segment->flags |= 1 << bit;
    if (memchr(flags.text, 'E', flags.length))
        segment->flags |= SEGMENT_ECE;
}

/* "5", "5:9" or "5:9(4)". */
static bool read_range(struct token token, struct segment *segment)
{
    const char *at = token.text;
    uint64_t start, end;
    if (!parse_digits(&at, &start))
        return false;
    segment->seq = start;
    segment->lacks_seq = false;
    if (*at++ == ':' && parse_digits(&at, &end) && (uint32_t)(end - start) < INT32_MAX)
        segment->payload_bytes = end - start;
    return true;
}

static bool number_after(const char *options, const char *name, uint64_t *first, uint64_t *second)
{
    const char *at = strstr(options, name);
    if (!at)
        return false;
    at += strlen(name);
    if (!parse_digits(&at, first))
        return false;
    at += strspn(at, " :ecr");
    return !second || parse_digits(&at, second);
}

static void read_options(const char *options, struct segment *segment)
{
    uint64_t first, second;
    if (number_after(options, "mss ", &first, NULL))
        segment->mss = first;
    if (number_after(options, "wscale ", &first, NULL)) {
        segment->has_window_scale = true;
        segment->window_scale = first;
    }
    if (number_after(options, "TS val ", &first, &second) ||
        number_after(options, "timestamp ", &first, &second)) {
        segment->has_timestamps = true;
        segment->tsval = first;
        segment->tsecr = second;
    }
    if (number_after(options, "{", &first, &second)) {
        segment->has_sack = true;
        segment->sack_start = first;
        segment->sack_end = second;
        if (number_after(strchr(options, '{') + 1, "{", &first, &second))
            segment_add_sack(segment, first, second);
    }
}

/* Reads the options, or a remark, in brackets. If they never close, only one token is taken. */
static void read_bracketed(struct tokens *tokens, struct segment *segment)
{
    const char *closers = tokens->now.text[0] == '(' ? ")" : "]>";
    char text[400];
    struct tokens ahead = *tokens;
    for (size_t used = 0; ahead.now.length && used + ahead.now.length + 2 < sizeof(text);) {
        const struct token token = tokens_take(&ahead);
        memcpy(text + used, token.text, token.length);
        used += token.length;
        text[used++] = ' ';
        text[used] = '\0';
        if (strpbrk(text + used - token.length - 1, closers)) {
            read_options(text, segment);
            if (segment->mss && !strstr(text, "[|") && !strstr(text, "[bad"))
                segment->options_cut = false;
            *tokens = ahead;
            return;
        }
        if ((ahead.now.starts_line && memchr(ahead.now.text, '.', ahead.now.length)) ||
            strncmp(ahead.now.text, "IP", 2) == 0)
            break; /* the next packet */
    }
    tokens_take(tokens);
}

/* Returns the end of the digits, or NULL. After a cut, the next line's time may stand there. */
static const char *take_number(struct tokens *tokens, const char *name, uint64_t *value)
{
    if (!token_is(tokens->now, name))
        return NULL;
    struct tokens ahead = *tokens;
    tokens_take(&ahead);
    const struct token token = tokens_take(&ahead);
    const char *at = token.text;
    if (!parse_digits(&at, value) || (at < token.text + token.length && *at != ',' && *at != '[') ||
        (token.text[0] == '0' && at > token.text + 1))
        return NULL;
    *tokens = ahead;
    return at;
}

static bool is_old_range(struct token token)
{
    return token.length && token.text[token.length - 1] == ')' &&
           strspn(token.text, "0123456789:()") == token.length;
}

/* `next` is the token after the window. */
static enum header_state check_end(const char *end, struct token next, bool modern)
{
    if (*end && *end != '\n')
        return HEADER_WHOLE;
    if (!modern)
        return HEADER_OPEN;
    return next.text[strspn(next.text, "0123456789")] == ',' && next.text[0] != ','
               ? HEADER_CUT
               : HEADER_UNCLOSED;
}

enum header_state header_parse(struct tokens *tokens, struct segment *segment, const char **end)
{
    /* People edit the options out, so only their presence counts. */
    segment->lacks_seq = segment->from_text = segment->options_cut = true;
    const bool modern = token_is(tokens->now, "Flags");
    read_flags(tokens, segment);
    enum header_state result = HEADER_CUT;
    bool has_window = false;
    int brackets = 0;
    for (uint64_t value; tokens->now.length;) {
        if (!has_window && take_number(tokens, "ack", &value)) {
            segment->ack = value;
            segment->flags |= SEGMENT_ACK;
        } else if (!has_window && (*end = take_number(tokens, "win", &value))) {
            segment->window = value;
            has_window = value <= UINT16_MAX;
            result = has_window ? check_end(*end, tokens->now, modern) : HEADER_CUT;
        } else if (!has_window && token_is(tokens->now, "seq")) {
            tokens_take(tokens);
            if (!read_range(tokens_take(tokens), segment))
                return HEADER_CUT;
        } else if (is_old_range(tokens->now)) {
            read_range(tokens_take(tokens), segment);
        } else if (strchr("[<(", tokens->now.text[0]) && brackets++ < MAX_BRACKETS) {
            read_bracketed(tokens, segment);
        } else if (token_is(tokens->now, "cksum") || token_is(tokens->now, "urg")) {
            tokens_take(tokens);
            tokens_take(tokens);
        } else if (token_is(tokens->now, "options")) {
            tokens_take(tokens);
        } else {
            break; /* at "length", which the range has given already, or past the packet */
        }
    }
    return result;
}
