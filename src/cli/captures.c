#include "cli/measuring.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

struct capture_file {
    size_t scenario, case_index;
    const char *case_name, *path;
    struct output *output; /* open while its case runs */
    bool written;
};

struct captures {
    struct arena *arena;
    bool fresh;
    LIST_OF(struct capture_file) files;
};

const char *file_name_part(struct arena *arena, const char *name)
{
    char *part = arena_adopt(arena, xasprintf("%.80s", name));
    for (char *at = part; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("=_+", *at) && (*at != '.' || at == part))
            *at = '-';
    return part;
}

static const char *path_for(const struct captures *captures, const char *report_path, size_t index)
{
    const size_t length = strlen(report_path);
    const int stem = (int)length - (length > 5 && text_ends_with(report_path, ".json") ? 5 : 0);
    if (captures->files.count == 1)
        return arena_printf(captures->arena, "%.*s.pcap", stem, report_path);
    return arena_printf(captures->arena, "%.*s.%zu-%s.pcap", stem, report_path, index + 1,
                        file_name_part(captures->arena, captures->files.items[index].case_name));
}

struct captures *captures_open(struct arena *arena, const struct scenario_list *scenarios,
                               const char *report_path, bool fresh, const struct outputs *outputs,
                               struct error *err)
{
    struct captures *captures = arena_alloc(arena, 1, sizeof *captures);
    *captures = (struct captures){arena, fresh};
    for (size_t s = 0; s < scenarios->count; s++)
        for (size_t i = 0; i < scenarios->items[s]->case_count; i++)
            *LIST_ADD(arena, &captures->files) =
                (struct capture_file){s, i, scenarios->items[s]->cases[i].name};
    LIST_EACH (file, &captures->files) {
        file->path = path_for(captures, report_path, file - captures->files.items);
        AUTO(output) *trial = output_open(file->path, fresh, err);
        if (!trial || !outputs_admit(outputs, trial, err))
            return NULL;
    }
    return captures;
}

void captures_free(struct captures *captures)
{
    LIST_EACH (file, &captures->files)
        output_free_at(&file->output);
}

bool captures_take(void *context, const struct job *job, const void *data, size_t length,
                   struct error *err)
{
    const struct captures *captures = context;
    struct capture_file *file = captures->files.items;
    while (file->scenario != job->scenario || file->case_index != job->case_index)
        file++;
    if (file->written) /* the run is being made again, to see that it repeats */
        return true;
    if (!file->output && !(file->output = output_open(file->path, captures->fresh, err)))
        return false;
    if (length) {
        fwrite(data, 1, length, file->output->stream);
        return true;
    }
    AUTO(output) *output = TAKE(file->output);
    if (!output_commit(output, err))
        return false;
    file->path = arena_strdup(captures->arena, output->path);
    file->written = true;
    return true;
}

void captures_name_in(const struct captures *captures, struct report *report)
{
    LIST_EACH (file, &captures->files)
        LIST_EACH (one, &report->cases)
            if (file->written && strcmp(one->name, file->case_name) == 0)
                one->capture = file->path;
}
