/* The lists of texts and of named values that codec.h declares. */
#include "model/codec.h"

#include <stdio.h>
#include <string.h>

bool texts_equal(const char *one, const char *other)
{
    return one && other ? strcmp(one, other) == 0 : one == other;
}

void texts_addf(struct arena *arena, struct texts *texts, const char *format, ...)
{
    char text[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    *LIST_ADD(arena, texts) = arena_strdup(arena, text);
}

double named_numbers_set(struct arena *arena, struct named_numbers *numbers, const char *name,
                         double value)
{
    if (!numbers)
        return value;
    LIST_EACH (entry, numbers)
        if (strcmp(entry->name, name) == 0)
            return entry->value = value;
    *LIST_ADD(arena, numbers) = (struct named_number){arena_strdup(arena, name), value};
    return value;
}

double named_numbers_get(const struct named_numbers *numbers, const char *name)
{
    LIST_EACH (entry, numbers)
        if (strcmp(entry->name, name) == 0)
            return entry->value;
    return NAN;
}

const char *named_texts_get(const struct named_texts *texts, const char *name)
{
    LIST_EACH (entry, texts)
        if (strcmp(entry->name, name) == 0)
            return entry->value;
    return NULL;
}
