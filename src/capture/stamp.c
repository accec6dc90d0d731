#include "capture/stamp.h"

#include "base/clock.h"
#include "capture/tracker.h"

#include <string.h>

#define NS_PER_HOUR (3600 * NS_PER_S)
#define NS_PER_DAY (24 * NS_PER_HOUR)

/* The digits from `at` to the word's end, as a fraction of a second. */
static bool read_fraction(const char *at, struct word word, ptrdiff_t least_digits, int64_t *ns)
{
    const ptrdiff_t digits = word.text + word.length - at;
    uint64_t value;
    if (digits < least_digits || digits > 9 || !word_digits(&at, &value) ||
        at != word.text + word.length)
        return false;
    for (ptrdiff_t i = digits; i < 9; i++)
        value *= 10;
    *ns += value;
    return true;
}

static bool read_time(struct word word, struct stamp *stamp)
{
    const char *at = word.text;
    uint64_t first, minutes, seconds;
    if (!word_digits(&at, &first) || first > UINT32_MAX)
        return false;
    if (*at == '.') {
        *stamp = (struct stamp){STAMP_SECONDS, first * NS_PER_S};
        return read_fraction(at + 1, word, 6, &stamp->ns);
    }
    if (first > 9999 || *at++ != ':' || !word_digits(&at, &minutes) || minutes > 59 ||
        *at++ != ':' || !word_digits(&at, &seconds) || seconds > 60 || *at != '.')
        return false;
    *stamp = (struct stamp){STAMP_CLOCK, ((first * 60 + minutes) * 60 + seconds) * NS_PER_S};
    return read_fraction(at + 1, word, 2, &stamp->ns);
}

static bool read_date(struct word word, int64_t *ns)
{
    char text[11] = "";
    struct tm date = {0};
    if (word.length != 10)
        return false;
    memcpy(text, word.text, word.length);
    const char *end = strptime(text, text[4] == '-' ? "%Y-%m-%d" : "%m/%d/%Y", &date);
    if (!end || *end || date.tm_year < 70 || date.tm_year > 200)
        return false;
    *ns = timegm(&date) * NS_PER_S;
    return true;
}

/* Six digits could be any number, so they must lead a line or an IP packet. */
static bool take_micros(struct words *words, struct stamp *stamp)
{
    const bool starts_line = words->now.starts_line;
    const char *at = words->now.text;
    uint64_t seconds;
    *stamp = (struct stamp){STAMP_MICROS};
    if (word_digits(&at, &seconds) && seconds <= UINT32_MAX && *at == '.' &&
        at + 1 == words->rest) {
        stamp->ns = seconds * NS_PER_S;
        words_take(words);
    }
    if (words->now.length != 6)
        return false;
    const struct word word = words_take(words);
    return read_fraction(word.text, word, 6, &stamp->ns) &&
           (starts_line || word_is(words->now, "IP") || word_is(words->now, "IP6"));
}

static bool take_after(struct words *words, size_t skipped, struct stamp *stamp)
{
    if (words->now.text[skipped] < '0' || words->now.text[skipped] > '9')
        return false;
    struct words ahead = *words;
    ahead.now.text += skipped;
    ahead.now.length -= skipped;
    int64_t date_ns = 0;
    const bool dated = read_date(ahead.now, &date_ns);
    if (dated)
        words_take(&ahead);
    if (read_time(ahead.now, stamp)) {
        words_take(&ahead);
        stamp->ns += stamp->form == STAMP_CLOCK ? date_ns : 0;
        stamp->dated = dated;
    } else if (dated || !take_micros(&ahead, stamp)) {
        return false;
    }
    *words = ahead;
    return true;
}

bool stamp_take(struct words *words, struct stamp *stamp)
{
    if (take_after(words, 0, stamp))
        return true;
    const struct word word = words->now;
    for (size_t at = 0; at < word.length && (word.starts_line || !at); at++) {
        const char mark = word.text[at];
        if ((mark == ':' || mark == '-') && take_after(words, at + 1, stamp)) {
            stamp->minus =
                mark == '-' && (!at || word.text[at - 1] == ':' || word.text[at - 1] == '-');
            return true;
        }
    }
    return false;
}

void stamp_clock_survey(struct stamp_clock *clock, const struct stamp *stamp)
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
bool stamp_clock_has_intervals(const struct stamp_clock *clock, enum stamp_form form)
{
    return form == STAMP_MICROS ||
           (clock->falls && !clock->past_first_hour && clock->drops * 4 > clock->rises);
}

bool stamp_clock_is_ambiguous(const struct stamp_clock *clock)
{
    if (clock->past_first_hour)
        return false;
    if (!clock->falls)
        return clock->count > 2 && clock->count < 8;
    if (stamp_clock_has_intervals(clock, STAMP_CLOCK))
        return clock->falls < 4 && clock->drops * 2 <= clock->rises;
    return clock->falls * 16 > clock->rises;
}

int64_t stamp_clock_time_ns(struct stamp_clock *clock, const struct stamp *stamp)
{
    if (stamp_clock_has_intervals(clock, stamp->form)) {
        const int64_t sum_ns = clock->base_ns + (stamp->minus ? -stamp->ns : stamp->ns);
        return clock->base_ns = MAX(sum_ns, 0) % TRACKER_MAX_TIME_NS;
    }
    if (clock->running && stamp->form == STAMP_CLOCK && !stamp->dated &&
        clock->previous_ns - stamp->ns > NS_PER_DAY / 2)
        clock->base_ns = (clock->base_ns + NS_PER_DAY) % TRACKER_MAX_TIME_NS; /* midnight */
    clock->running = true;
    clock->previous_ns = stamp->ns;
    return (clock->base_ns + stamp->ns) % TRACKER_MAX_TIME_NS;
}
