#include "analyze/difference.h"

#include "base/json.h"

static bool alike(const json_t *a, const json_t *b)
{
    if (json_is_number(a) && json_is_number(b))
        return json_number_value(a) == json_number_value(b);
    return json_equal(a ?: json_null(), b ?: json_null());
}

void differences_add(struct arena *arena, struct differences *found, const char *path,
                     json_t *first, json_t *second)
{
    if (alike(first, second))
        return;
    if (json_is_object(first) && json_is_object(second)) {
        json_auto_t *both = json_copy(first);
        json_object_update_missing(both, second);
        JSON_EACH (key, value, both)
            differences_add(arena, found, arena_printf(arena, "%s.%s", path, key),
                            json_object_get(first, key), json_object_get(second, key));
    } else if (json_array_size(first) && json_array_size(first) == json_array_size(second)) {
        for (size_t i = 0; i < json_array_size(first); i++)
            differences_add(arena, found, arena_printf(arena, "%s.%zu", path, i),
                            json_array_get(first, i), json_array_get(second, i));
    } else {
        *LIST_ADD(arena, found) = (struct difference){path, arena_adopt(arena, json_quoted(first)),
                                                      arena_adopt(arena, json_quoted(second))};
    }
}
