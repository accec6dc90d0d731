#include "base/parse.h"
#include "base/units.h"
#include "scenario/internal.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

json_t *value_from_text(const char *text, struct error *err)
{
    AUTO_FREE char *trimmed = text_trim(text);
    AUTO_FREE char *word = text_word(text);
    if (word[0] == '[' || word[0] == '{')
        return parse_lenient(trimmed, JSON_REJECT_DUPLICATES, err);
    json_t *scalar = json_loads(trimmed[0] == '"' ? trimmed : word, JSON_DECODE_ANY, NULL);
    return scalar ? scalar : json_text(trimmed);
}

char *value_to_text(const json_t *value)
{
    if (json_is_string(value))
        return xstrdup(json_string_value(value));
    return json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(15));
}

const char *value_type_name(const json_t *value)
{
    static const char *const names[] = {
        [JSON_OBJECT] = "an object", [JSON_ARRAY] = "a list",  [JSON_STRING] = "text",
        [JSON_INTEGER] = "a number", [JSON_REAL] = "a number", [JSON_TRUE] = "true",
        [JSON_FALSE] = "false",      [JSON_NULL] = "null"};
    return names[json_typeof(value)];
}

struct formatted value_format(const struct key *key, double number)
{
    struct formatted out;
    switch (key->kind) {
    case KEY_RATE:
        return format_rate(number);
    case KEY_SIZE:
        if (fmod(number, 1024) == 0)
            return format_bytes(number);
        snprintf(out.text, sizeof out.text, "%.0f B", number);
        return out;
    case KEY_PROBABILITY:
        return format_percent(number);
    case KEY_TIME:
        if (number < 3600)
            return format_seconds(number);
        snprintf(out.text, sizeof out.text, "%.0f h", number / 3600);
        return out;
    default:
        return format_count(number);
    }
}

static bool is_quantity(const struct key *key)
{
    return key->kind >= KEY_COUNT && key->kind <= KEY_PROBABILITY;
}

static bool is_word(const struct key *key, const char *text)
{
    return key->word && strcasecmp(text, key->word) == 0;
}

static bool parse_quantity(const struct key *key, const char *text, double *number,
                           struct error *err)
{
    static const enum quantity quantities[] = {[KEY_COUNT] = QUANTITY_NUMBER,
                                               [KEY_RATE] = QUANTITY_RATE,
                                               [KEY_TIME] = QUANTITY_TIME,
                                               [KEY_SIZE] = QUANTITY_SIZE,
                                               [KEY_PROBABILITY] = QUANTITY_SHARE};
    *number = 0;
    if (is_word(key, text))
        return true;
    if (!units_parse(quantities[key->kind], text, number, err))
        return false;
    const double max = key->kind == KEY_PROBABILITY ? 1 : key->max;
    if (*number < key->min)
        return fail(err, STATUS_USAGE, "\"%.60s\" is below the least allowed, %s", text,
                    value_format(key, key->min).text);
    if (*number > max)
        return fail(err, STATUS_USAGE, "\"%.60s\" is above the limit of %s", text,
                    value_format(key, max).text);
    const bool plain = !strpbrk(text, "kKmMgGtT");
    if ((key->kind == KEY_COUNT || (key->kind == KEY_SIZE && plain)) && *number != rint(*number))
        return fail(err, STATUS_USAGE, "\"%.60s\" is not a whole number", text);
    return true;
}

static bool parse_queue(const char *text, struct queue_size *size, struct error *err)
{
    static const char *const packets[] = {"p", "pkt", "pkts", "packet", "packets", NULL};
    struct number_and_unit written;
    if (!units_split(text, &written, err))
        return false;
    *size = (struct queue_size){QUEUE_BYTES, written.number};
    if (suggest_find(written.unit, packets) >= 0)
        size->unit = QUEUE_PACKETS;
    else if (suggest_alike(written.unit, "bdp") || suggest_alike(written.unit, "xbdp"))
        size->unit = QUEUE_BDPS;
    else if (!units_parse(QUANTITY_SIZE, text, &size->number, err))
        return fail_in(err, "a queue is packets (100p), a multiple of the BDP (2bdp) or a size");
    if (size->unit == QUEUE_PACKETS && size->number != rint(size->number))
        return fail(err, STATUS_USAGE, "\"%.60s\" is not a whole number of packets", text);
    return true;
}

static json_t *clean_flag(const char *text, struct error *err)
{
    static const char *const words[] = {"false", "true", "off", "on", "no", "yes", "0", "1", NULL};
    for (size_t i = 0; words[i]; i++)
        if (strcasecmp(text, words[i]) == 0)
            return json_boolean(i % 2);
    return fail_null(err, STATUS_USAGE, "\"%.60s\" is neither true nor false", text);
}

static bool is_allowed_in(enum key_kind kind, unsigned char byte)
{
    if (kind == KEY_TEXT || kind == KEY_LABEL)
        return (byte >= ' ' && byte != 0x7f) || (kind == KEY_TEXT && strchr("\t\n\r", byte));
    return byte >= 0x80 ? kind == KEY_NODE : isalnum(byte) || strchr("-_", byte);
}

static json_t *clean_name(const struct key *key, char *text, struct error *err)
{
    const ptrdiff_t usual = key->choices ? suggest_find(text, key->choices) : -1;
    if (usual >= 0)
        return json_string(key->choices[usual]);
    size_t good = 0;
    for (; text[good] && is_allowed_in(key->kind, text[good]); good++)
        if (key->kind == KEY_MODULE)
            text[good] = (char)tolower(text[good]);

    if (text[good] && (key->kind == KEY_TEXT || key->kind == KEY_LABEL))
        return fail_null(err, STATUS_USAGE, "holds a line break or another control character");
    if (text[good])
        return fail_null(err, STATUS_USAGE, "\"%.60s\" may hold only letters, digits, - and _",
                         text);
    if (good == 0 && key->kind != KEY_TEXT)
        return fail_null(err, STATUS_USAGE, "is empty");
    if (good > (size_t)key->max)
        return fail_null(err, STATUS_USAGE, "is longer than the limit of %.0f bytes", key->max);
    return json_string(text);
}

static json_t *clean_scalar(const struct key *key, const json_t *value, char *text,
                            struct error *err)
{
    double number = 0;
    struct queue_size queue;
    switch (key->kind) {
    case KEY_FLAG:
        return clean_flag(text, err);
    case KEY_CHOICE: {
        const ptrdiff_t index = suggest_choose(key->name, text, key->choices, err);
        return index < 0 ? NULL : json_string(key->choices[index]);
    }
    case KEY_TEXT:
    case KEY_LABEL:
    case KEY_NODE:
    case KEY_MODULE:
        return clean_name(key, text, err);
    case KEY_COUNT:
        return parse_quantity(key, text, &number, err) ? json_double(number) : NULL;
    case KEY_PACKETS:
        return packet_range_clean(value, text, err);
    case KEY_QUEUE:
        if (!parse_queue(text, &queue, err))
            return NULL;
        break;
    default:
        if (is_quantity(key) && !parse_quantity(key, text, &number, err))
            return NULL;
    }
    if (json_is_number(value))
        return json_copy((json_t *)value);
    return json_string(is_word(key, text) ? key->word : text);
}

json_t *value_clean(const struct key *key, const json_t *value, struct error *err)
{
    if (key->kind == KEY_TRACE && !json_is_string(value))
        return trace_check(value, err) ? json_incref((json_t *)value) : NULL;
    if (json_is_object(value) || json_is_array(value) || json_is_null(value) ||
        (json_is_boolean(value) && key->kind != KEY_FLAG && key->kind != KEY_CHOICE))
        return fail_null(err, STATUS_USAGE, "cannot be %s; it is one value (%s)%s",
                         value_type_name(value), key->help,
                         json_is_array(value) ? "; to try several, use sweep" : "");
    AUTO_FREE char *written = value_to_text(value);
    AUTO_FREE char *word = text_word(written);
    const bool own_words = key->kind == KEY_TEXT || key->kind == KEY_LABEL ||
                           key->kind == KEY_TRACE || (key->kind == KEY_NODE && strchr(word, ' '));
    AUTO_FREE char *text = own_words ? text_trim(written) : TAKE(word);
    return clean_scalar(key, value, text, err);
}

json_t *value_or_default(const struct key *key, const json_t *object)
{
    struct error unused;
    json_t *value = json_object_get(object, key->name);
    if (value || !key->fallback)
        return json_incref(value);
    return value_from_text(key->fallback, &unused);
}

size_t value_count(const json_t *value)
{
    return json_is_array(value) ? json_array_size(value) : value != NULL;
}

json_t *value_at(const json_t *value, size_t index)
{
    return json_is_array(value) ? json_array_get(value, index) : (json_t *)value;
}

/* In bit/s, seconds, bytes or as a fraction; a choice's index; 0 for the key's word. */
static double value_number(const struct key *key, const json_t *value)
{
    if (!json_is_string(value))
        return json_is_true(value) ? 1 : json_number_value(value);
    if (key->kind == KEY_CHOICE)
        return (double)suggest_find(json_string_value(value), key->choices);
    struct error unused;
    double number = 0;
    parse_quantity(key, json_string_value(value), &number, &unused);
    return number;
}

static uint64_t value_whole(const struct key *key, const json_t *value)
{
    return (uint64_t)llrint(value_number(key, value) * (key->kind == KEY_TIME ? 1e9 : 1));
}

static struct queue_size value_queue(const json_t *value)
{
    struct error unused;
    struct queue_size size = {0};
    AUTO_FREE char *text = value_to_text(value);
    parse_queue(text, &size, &unused);
    return size;
}

char *value_canonical(const struct key *key, const json_t *value)
{
    if (!value || json_is_null(value))
        return xstrdup("null");
    if (key->kind == KEY_QUEUE)
        return xasprintf("%d %.17g", (int)value_queue(value).unit, value_queue(value).number);
    if (key->kind == KEY_PACKETS && !json_is_array(value)) {
        json_auto_t *list = json_pack("[O]", value);
        return json_dumps(list, JSON_COMPACT);
    }
    if (!is_quantity(key))
        return json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_SORT_KEYS);
    json_auto_t *numbers = json_array();
    for (size_t i = 0; i < value_count(value); i++) {
        json_t *one = value_at(value, i);
        const bool is_auto =
            json_is_string(one) && is_word(key, json_string_value(one)) && key->word[0] != '0';
        json_array_append_new(numbers,
                              is_auto ? json_incref(one) : json_real(value_number(key, one)));
    }
    /* 15 digits, since units are converted with a rounding error. */
    return json_dumps(numbers, JSON_COMPACT | JSON_REAL_PRECISION(15));
}

void value_store(const struct key *key, const json_t *value, void *field)
{
    const bool text = key->kind >= KEY_TEXT && key->kind <= KEY_MODULE;
    if (key->many) {
        struct write_list *list = field;
        list->count = value_count(value);
        for (size_t i = 0; i < list->count; i++)
            list->bytes[i] = value_whole(key, value_at(value, i));
    } else if (text && key->size == sizeof(char *)) {
        *(const char **)field = json_string_value(value);
    } else if (text) {
        snprintf(field, key->size, "%s", json_string_value(value));
    } else if (key->kind == KEY_PROBABILITY) {
        *(double *)field = value_number(key, value);
    } else if (key->kind == KEY_QUEUE) {
        *(struct queue_size *)field = value_queue(value);
    } else if (key->size == sizeof(bool)) {
        *(bool *)field = value_whole(key, value);
    } else if (key->kind == KEY_FLAG) {
        *(enum toggle *)field = json_is_true(value) ? TOGGLE_ON : TOGGLE_OFF;
    } else if (key->size == sizeof(uint32_t)) {
        *(uint32_t *)field = value_whole(key, value);
    } else {
        *(uint64_t *)field = value_whole(key, value);
    }
}
