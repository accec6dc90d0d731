#include "cli/captures.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct capture_file {
    size_t scenario, case_index;
    const char *case_name;
    char *path;
    struct output *output; /* open while its case runs */
    bool written;
};

struct captures {
    bool fresh;
    struct capture_file *files;
    size_t count;
};

char *file_name_part(const char *name)
{
    char *part = xasprintf("%.80s", name);
    for (char *at = part; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("=_+", *at) && (*at != '.' || at == part))
            *at = '-';
    return part;
}

static char *path_for(const struct captures *captures, const char *report_path, size_t index)
{
    const size_t length = strlen(report_path);
    const int stem =
        (int)length - (length > 5 && strcmp(report_path + length - 5, ".json") == 0 ? 5 : 0);
    if (captures->count == 1)
        return xasprintf("%.*s.pcap", stem, report_path);
    AUTO_FREE char *part = file_name_part(captures->files[index].case_name);
    return xasprintf("%.*s.%zu-%s.pcap", stem, report_path, index + 1, part);
}

static struct output *open_file(const struct captures *captures, const char *path,
                                struct error *err)
{
    return captures->fresh ? output_open_fresh(path, err) : output_open(path, err);
}

struct captures *captures_open(const struct scenario_list *scenarios, const char *report_path,
                               bool fresh, const struct outputs *outputs, struct error *err)
{
    AUTO(captures) *captures = xcalloc(1, sizeof *captures);
    captures->fresh = fresh;
    captures->files = xcalloc(scenario_list_case_count(scenarios), sizeof *captures->files);
    for (size_t s = 0; s < scenarios->count; s++)
        for (size_t i = 0; i < scenarios->items[s]->case_count; i++)
            captures->files[captures->count++] =
                (struct capture_file){s, i, scenarios->items[s]->cases[i].name};
    for (size_t i = 0; i < captures->count; i++) {
        captures->files[i].path = path_for(captures, report_path, i);
        AUTO(output) *trial = open_file(captures, captures->files[i].path, err);
        if (!trial || !outputs_admit(outputs, trial, err))
            return NULL;
    }
    return TAKE(captures);
}

void captures_free(struct captures *captures)
{
    for (size_t i = 0; i < captures->count; i++) {
        if (captures->files[i].output)
            output_free(captures->files[i].output);
        free(captures->files[i].path);
    }
    free(captures->files);
    free(captures);
}

bool captures_take(void *context, const struct job *job, const void *data, size_t length,
                   struct error *err)
{
    const struct captures *captures = context;
    struct capture_file *file = captures->files;
    while (file->scenario != job->scenario || file->case_index != job->case_index)
        file++;
    if (file->written) /* the run is being made again, to see that it repeats */
        return true;
    if (!file->output && !(file->output = open_file(captures, file->path, err)))
        return false;
    if (length) {
        fwrite(data, 1, length, output_stream(file->output));
        return true;
    }
    AUTO(output) *output = TAKE(file->output);
    if (!output_commit(output, err))
        return false;
    free(file->path);
    file->path = xstrdup(output_path(output));
    file->written = true;
    return true;
}

void captures_name_in(const struct captures *captures, struct report *report)
{
    for (size_t i = 0; i < captures->count; i++)
        LIST_EACH (one, &report->cases)
            if (captures->files[i].written && strcmp(one->name, captures->files[i].case_name) == 0)
                one->capture = captures->files[i].path;
}
