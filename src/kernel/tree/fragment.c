#include "kernel/tree/fragment.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

#define NAME "CONFIG_%200[A-Za-z0-9_]"
#define NAME_SIZE 201

static bool is_unset(const char *line, char name[NAME_SIZE])
{
    int end = 0;
    return sscanf(line, "# " NAME " is not set %n", name, &end) == 1 && end &&
           (!line[end] || line[end] == '#');
}

/* A string is the user's text, so it is taken from the line as it was typed. */
static char *value_of(const char *line)
{
    const char *after = strchr(line, '=') + 1;
    AUTO_FREE char *word = text_word(after);
    if (*word != '"') {
        word[strcspn(word, "#")] = '\0';
        return text_trim(word);
    }
    const char *start = strchr(after, '"'), *end = start + 1;
    while (*end && *end != '"')
        end += *end == '\\' && end[1] ? 2 : 1;
    return xasprintf("%.*s", (int)(end - start) + 1, start);
}

/* Modules become built in, since only vmlinux is read for its source lines. */
static bool add_option(char **fragment, const char *line, struct error *err)
{
    AUTO_FREE char *plain = text_word(line);
    char name[NAME_SIZE];
    int end = 0;
    const bool unset = is_unset(plain, name);
    if (!unset && (!*plain || *plain == '#'))
        return true;
    if (!unset && (sscanf(plain, NAME " =%n", name, &end) != 1 || !end))
        return fail(err, STATUS_USAGE, "\"%.100s\" is not like CONFIG_MPTCP=y", plain);
    AUTO_FREE char *value = unset ? xstrdup("n") : value_of(line);
    const bool on = strcasecmp(value, "m") == 0 || strcasecmp(value, "y") == 0;
    if (strcasecmp(value, "n") == 0)
        text_append(fragment, "", "# CONFIG_%s is not set\n", name);
    else
        text_append(fragment, "", "CONFIG_%s=%s\n", name, on ? "y" : value);
    return true;
}

char *fragment_parse(const char *text, struct error *err)
{
    AUTO_FREE char *lines = xstrdup(text);
    AUTO_FREE char *fragment = NULL;
    size_t number = 1;
    for (char *rest = lines, *line; (line = strsep(&rest, "\n")); number++)
        if (!add_option(&fragment, line, err))
            return fail_null_in(err, "line %zu", number);
    return xstrdup(fragment ?: "");
}

/* As in Kconfig, the last line about an option stands. */
static bool is_overridden(const char *name, const char *later_lines)
{
    AUTO_FREE char *lines = xasprintf("\n%s", later_lines);
    AUTO_FREE char *set = xasprintf("\nCONFIG_%s=", name);
    AUTO_FREE char *unset = xasprintf("\n# CONFIG_%s is", name);
    return strstr(lines, set) || strstr(lines, unset);
}

char *fragment_unmet(const char *fragment, const char *config)
{
    AUTO_FREE char *lines = xstrdup(fragment);
    char *unmet = NULL;
    for (char *rest = lines, *line; (line = strsep(&rest, "\n")) && *line;) {
        char name[NAME_SIZE];
        const bool unset = is_unset(line, name);
        if ((!unset && sscanf(line, NAME, name) != 1) || is_overridden(name, rest ?: ""))
            continue;
        AUTO_FREE char *sought =
            unset ? xasprintf("\nCONFIG_%s=", name) : xasprintf("\n%s\n", line);
        if (unset && strstr(config, sought))
            text_append(&unmet, ", ", "CONFIG_%s=n", name);
        else if (!unset && !strstr(config, sought))
            text_append(&unmet, ", ", "%s", line);
    }
    return unmet;
}
