/* tcpdump's timestamps, under any of -t to -ttttt, in microseconds or nanoseconds. */
#include "capture/read/tcpdump.h"

#include "base/clock.h"

#include <string.h>

#define NS_PER_HOUR (3600 * NS_PER_S)
#define NS_PER_DAY (24 * NS_PER_HOUR)

/* The digits from `at` to the token's end, as a fraction of a second. */
static bool read_fraction(const char *at, struct token token, ptrdiff_t least_digits, int64_t *ns)
{
    const ptrdiff_t digits = token.text + token.length - at;
    uint64_t value;
    if (digits < least_digits || digits > 9 || !parse_digits(&at, &value) ||
        at != token.text + token.length)
        return false;
    for (ptrdiff_t i = digits; i < 9; i++)
        value *= 10;
    *ns += value;
    return true;
}

static bool read_time(struct token token, struct timestamp *stamp)
{
    const char *at = token.text;
    uint64_t first, minutes, seconds;
    if (!parse_digits(&at, &first) || first > UINT32_MAX)
        return false;
    if (*at == '.') {
        *stamp = (struct timestamp){TIMESTAMP_SECONDS, first * NS_PER_S};
        return read_fraction(at + 1, token, 6, &stamp->ns);
    }
    if (first > 9999 || *at++ != ':' || !parse_digits(&at, &minutes) || minutes > 59 ||
        *at++ != ':' || !parse_digits(&at, &seconds) || seconds > 60 || *at != '.')
        return false;
    *stamp =
        (struct timestamp){TIMESTAMP_CLOCK, ((first * 60 + minutes) * 60 + seconds) * NS_PER_S};
    return read_fraction(at + 1, token, 2, &stamp->ns);
}

static bool read_date(struct token token, int64_t *ns)
{
    char text[11] = "";
    struct tm date = {0};
    if (token.length != 10)
        return false;
    memcpy(text, token.text, token.length);
    const char *end = strptime(text, text[4] == '-' ? "%Y-%m-%d" : "%m/%d/%Y", &date);
    if (!end || *end || date.tm_year < 70 || date.tm_year > 200)
        return false;
    *ns = timegm(&date) * NS_PER_S;
    return true;
}

/* Six digits could be any number, so they must lead a line or an IP packet. */
static bool take_micros(struct tokens *tokens, struct timestamp *stamp)
{
    const bool starts_line = tokens->now.starts_line;
    const char *at = tokens->now.text;
    uint64_t seconds;
    *stamp = (struct timestamp){TIMESTAMP_MICROS};
    if (parse_digits(&at, &seconds) && seconds <= UINT32_MAX && *at == '.' &&
        at + 1 == tokens->rest) {
        stamp->ns = seconds * NS_PER_S;
        tokens_take(tokens);
    }
    if (tokens->now.length != 6)
        return false;
    const struct token token = tokens_take(tokens);
    return read_fraction(token.text, token, 6, &stamp->ns) &&
           (starts_line || token_is(tokens->now, "IP") || token_is(tokens->now, "IP6"));
}

static bool take_after(struct tokens *tokens, size_t skipped, struct timestamp *stamp)
{
    if (tokens->now.text[skipped] < '0' || tokens->now.text[skipped] > '9')
        return false;
    struct tokens ahead = *tokens;
    ahead.now.text += skipped;
    ahead.now.length -= skipped;
    int64_t date_ns = 0;
    const bool dated = read_date(ahead.now, &date_ns);
    if (dated)
        tokens_take(&ahead);
    if (read_time(ahead.now, stamp)) {
        tokens_take(&ahead);
        stamp->ns += stamp->form == TIMESTAMP_CLOCK ? date_ns : 0;
        stamp->dated = dated;
    } else if (dated || !take_micros(&ahead, stamp)) {
        return false;
    }
    *tokens = ahead;
    return true;
}

bool timestamp_take(struct tokens *tokens, struct timestamp *stamp)
{
    if (take_after(tokens, 0, stamp))
        return true;
    const struct token token = tokens->now;
    for (size_t at = 0; at < token.length && (token.starts_line || !at); at++) {
        const char mark = token.text[at];
        if ((mark == ':' || mark == '-') && take_after(tokens, at + 1, stamp)) {
            stamp->minus =
                mark == '-' && (!at || token.text[at - 1] == ':' || token.text[at - 1] == '-');
            return true;
        }
    }
    return false;
}

void text_clock_survey(struct text_clock *clock, const struct timestamp *stamp)
{
    clock->rises += clock->count++ && stamp->ns > clock->previous_ns;
    clock->drops += stamp->ns < clock->previous_ns;
    clock->falls += stamp->ns < clock->previous_ns / 2;
    clock->past_first_hour |= stamp->ns >= NS_PER_HOUR && !clock->falls;
    clock->previous_ns = stamp->ns;
}

/*
 * -ttt and -ttttt look alike. Intervals drop about as often as they rise, and a running clock only
 * where another excerpt begins.
 */
bool text_clock_has_intervals(const struct text_clock *clock, enum timestamp_form form)
{
    return form == TIMESTAMP_MICROS ||
           (clock->falls && !clock->past_first_hour && clock->drops * 4 > clock->rises);
}

bool text_clock_is_ambiguous(const struct text_clock *clock)
{
    if (clock->past_first_hour)
        return false;
    if (!clock->falls)
        return clock->count > 2 && clock->count < 8;
    if (text_clock_has_intervals(clock, TIMESTAMP_CLOCK))
        return clock->falls < 4 && clock->drops * 2 <= clock->rises;
    return clock->falls * 16 > clock->rises;
}

int64_t text_clock_time_ns(struct text_clock *clock, const struct timestamp *stamp)
{
    if (text_clock_has_intervals(clock, stamp->form)) {
        const int64_t sum_ns = clock->base_ns + (stamp->minus ? -stamp->ns : stamp->ns);
        return clock->base_ns = MAX(sum_ns, 0) % SEGMENT_MAX_TIME_NS;
    }
    if (clock->running && stamp->form == TIMESTAMP_CLOCK && !stamp->dated &&
        clock->previous_ns - stamp->ns > NS_PER_DAY / 2)
        clock->base_ns = (clock->base_ns + NS_PER_DAY) % SEGMENT_MAX_TIME_NS; /* midnight */
    clock->running = true;
    clock->previous_ns = stamp->ns;
    return (clock->base_ns + stamp->ns) % SEGMENT_MAX_TIME_NS;
}
