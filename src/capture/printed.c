#include "capture/printed.h"

#include <string.h>

#define FLAG_LETTERS "FSRP.UEWe"
#define MAX_BRACKETS 16 /* in one packet; each may start a search for its end */

bool printed_has_flags(const struct words *words)
{
    if (word_is(words->now, "Flags"))
        return true;
    struct words ahead = *words;
    const struct word flags = words_take(&ahead), next = ahead.now;
    /* Prose could hold such a word too, but would not go on like this. */
    return flags.length && strspn(flags.text, FLAG_LETTERS ",") == flags.length &&
           (word_is(next, "ack") || word_is(next, "win") || word_is(next, "cksum") ||
            next.text[0] == '[' || (next.length && memchr(next.text, '(', next.length)));
}

static void read_flags(struct words *words, struct segment *segment)
{
    if (word_is(words->now, "Flags"))
        words_take(words);
    const struct word flags = words_take(words);
    /* The ACK flag is set by the word "ack": the old style's dot means no flag at all. */
    for (int bit = 0; bit < 4; bit++)
        if (memchr(flags.text, FLAG_LETTERS[bit], flags.length))
            segment->flags |= 1 << bit;
}

/* "5", "5:9" or "5:9(4)". */
static bool read_range(struct word word, struct segment *segment)
{
    const char *at = word.text;
    uint64_t start, end;
    if (!word_digits(&at, &start))
        return false;
    segment->seq = start;
    segment->lacks_seq = false;
    if (*at++ == ':' && word_digits(&at, &end) && (uint32_t)(end - start) < INT32_MAX)
        segment->payload_bytes = end - start;
    return true;
}

static bool number_after(const char *options, const char *name, uint64_t *first, uint64_t *second)
{
    const char *at = strstr(options, name);
    if (!at)
        return false;
    at += strlen(name);
    if (!word_digits(&at, first))
        return false;
    at += strspn(at, " :ecr");
    return !second || word_digits(&at, second);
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

/* Reads the options, or a remark, in brackets. If they never close, only one word is taken. */
static void read_bracketed(struct words *words, struct segment *segment)
{
    const char *closers = words->now.text[0] == '(' ? ")" : "]>";
    char text[400];
    struct words ahead = *words;
    for (size_t used = 0; ahead.now.length && used + ahead.now.length + 2 < sizeof(text);) {
        const struct word word = words_take(&ahead);
        memcpy(text + used, word.text, word.length);
        used += word.length;
        text[used++] = ' ';
        text[used] = '\0';
        if (strpbrk(text + used - word.length - 1, closers)) {
            read_options(text, segment);
            if (segment->mss && !strstr(text, "[|") && !strstr(text, "[bad"))
                segment->options_cut = false;
            *words = ahead;
            return;
        }
        if ((ahead.now.starts_line && memchr(ahead.now.text, '.', ahead.now.length)) ||
            strncmp(ahead.now.text, "IP", 2) == 0)
            break; /* the next packet */
    }
    words_take(words);
}

/* Returns the end of the digits, or NULL. After a cut, the next line's time may stand there. */
static const char *take_number(struct words *words, const char *name, uint64_t *value)
{
    if (!word_is(words->now, name))
        return NULL;
    struct words ahead = *words;
    words_take(&ahead);
    const struct word word = words_take(&ahead);
    const char *at = word.text;
    if (!word_digits(&at, value) || (at < word.text + word.length && *at != ',' && *at != '[') ||
        (word.text[0] == '0' && at > word.text + 1))
        return NULL;
    *words = ahead;
    return at;
}

static bool is_old_range(struct word word)
{
    return word.length && word.text[word.length - 1] == ')' &&
           strspn(word.text, "0123456789:()") == word.length;
}

/* `next` is the word after the window. */
static enum printed judge_end(const char *end, struct word next, bool modern)
{
    if (*end && *end != '\n')
        return PRINTED_WHOLE;
    if (!modern)
        return PRINTED_OPEN;
    return next.text[strspn(next.text, "0123456789")] == ',' && next.text[0] != ','
               ? PRINTED_CUT
               : PRINTED_UNCLOSED;
}

enum printed printed_read(struct words *words, struct segment *segment, const char **end)
{
    /* People edit the options out, so only their presence counts. */
    segment->lacks_seq = segment->printed = segment->options_cut = true;
    const bool modern = word_is(words->now, "Flags");
    read_flags(words, segment);
    enum printed result = PRINTED_CUT;
    bool has_window = false;
    int brackets = 0;
    for (uint64_t value; words->now.length;) {
        if (!has_window && take_number(words, "ack", &value)) {
            segment->ack = value;
            segment->flags |= SEGMENT_ACK;
        } else if (!has_window && (*end = take_number(words, "win", &value))) {
            segment->window = value;
            has_window = value <= UINT16_MAX;
            result = has_window ? judge_end(*end, words->now, modern) : PRINTED_CUT;
        } else if (!has_window && word_is(words->now, "seq")) {
            words_take(words);
            if (!read_range(words_take(words), segment))
                return PRINTED_CUT;
        } else if (is_old_range(words->now)) {
            read_range(words_take(words), segment);
        } else if (strchr("[<(", words->now.text[0]) && brackets++ < MAX_BRACKETS) {
            read_bracketed(words, segment);
        } else if (word_is(words->now, "cksum") || word_is(words->now, "urg")) {
            words_take(words);
            words_take(words);
        } else if (word_is(words->now, "options")) {
            words_take(words);
        } else {
            break; /* at "length", which the range has given already, or past the packet */
        }
    }
    return result;
}
