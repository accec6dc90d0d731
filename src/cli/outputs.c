#include "cli/outputs.h"

#include "base/json.h"
#include "render/render.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define AT(field) offsetof(struct output_options, field)

/* The first rows are in the order of `renderers`. */
const struct option_row output_option_rows[] = {
    {"output", 'o', OPTION_TEXT, AT(json), "FILE", "write the JSON; - is standard output"},
    {"html", 0, OPTION_TEXT, AT(html), "FILE", "write a self-contained page with charts"},
    {"junit", 0, OPTION_TEXT, AT(junit), "FILE", "write JUnit XML"},
    {"markdown", 0, OPTION_TEXT, AT(markdown), "FILE", "write Markdown, for a pull request"},
    {"csv", 0, OPTION_TEXT, AT(csv), "FILE", "write the metrics as CSV"},
    {"tested", 0, OPTION_TEXT, AT(tested), "FILE", "write a Tested: block for a commit message"},
    {"all", 0, OPTION_FLAG, AT(all), NULL, "do not cut long lists"},
    {0},
};

static renderer *const renderers[] = {render_json,     render_html, render_junit,
                                      render_markdown, render_csv,  render_tested};

struct outputs {
    struct output *files[COUNT_OF(renderers)];
    bool all;
    bool to_stderr, sparing;
    json_writer *json_writer;
    void *json_context;
};

bool outputs_leave_stdout(struct outputs *outputs)
{
    outputs->to_stderr = true;
    for (size_t i = 0; i < COUNT_OF(renderers); i++)
        if (outputs->files[i] && output_is_stdout(outputs->files[i]))
            return true;
    return false;
}

void outputs_set_json_writer(struct outputs *outputs, json_writer *writer, void *context)
{
    outputs->json_writer = writer;
    outputs->json_context = context;
}

bool outputs_admit(const struct outputs *outputs, const struct output *other, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(renderers); i++)
        if (outputs->files[i] && output_collides(outputs->files[i], other))
            return fail(err, STATUS_USAGE, "%s already takes the output of --%s",
                        output_is_stdout(other) ? "standard output" : output_path(other),
                        output_option_rows[i].name);
    return true;
}

static bool add_file(struct outputs *outputs, size_t index, const char *path,
                     const char *const *inputs, struct error *err)
{
    AUTO(output) *file = output_open(path, err);
    if (!file || !outputs_admit(outputs, file, err))
        return false;
    for (; inputs && *inputs; inputs++)
        if (output_replaces(file, *inputs))
            return fail(err, STATUS_USAGE, "%s is also an input, and would be lost", path);
    outputs->files[index] = TAKE(file);
    return true;
}

struct outputs *outputs_open(const struct output_options *options, const char *default_json,
                             const char *const *inputs, struct error *err)
{
    AUTO(outputs) *outputs = xcalloc(1, sizeof *outputs);
    outputs->all = options->all;
    for (size_t i = 0; i < COUNT_OF(renderers); i++) {
        const struct option_row *row = &output_option_rows[i];
        const char *path = *(const char *const *)((const char *)options + row->offset);
        if (path && !add_file(outputs, i, path, inputs, err)) {
            error_prefix(err, "--%s", row->name);
            return NULL;
        }
    }
    if (!options->json && default_json) {
        outputs->files[0] = output_open_fresh(default_json, err);
        if (!outputs->files[0]) {
            error_prefix(err, "name another place for the JSON with -o");
            return NULL;
        }
    }
    return TAKE(outputs);
}

void outputs_spare_files(struct outputs *outputs)
{
    outputs->sparing = true;
}

static bool is_spared(const struct outputs *outputs, const struct output *file)
{
    return file && outputs->sparing && output_is_taken(file);
}

static struct render_options terminal_options(FILE *terminal, bool all)
{
    const char *no_color = getenv("NO_COLOR");
    const char *kind = getenv("TERM");
    struct render_options options = {
        .color = isatty(fileno(terminal)) && !(no_color && *no_color) &&
                 !(kind && strcmp(kind, "dumb") == 0),
        .all = all,
    };
    const long columns = strtol(getenv("COLUMNS") ?: "", NULL, 10);
    struct winsize size;
    if (columns > 0)
        options.columns = (size_t)columns;
    else if (ioctl(fileno(terminal), TIOCGWINSZ, &size) == 0)
        options.columns = size.ws_col;
    return options;
}

/* Keeps every failure's text, since each names another file. */
static void add_failure(struct error *all, const struct error *one)
{
    const struct error earlier = *all;
    error_set(all, one->status, "%s%s%s", earlier.text, earlier.status ? "; " : "", one->text);
}

static void write_all_outputs(struct outputs *outputs, const struct document *document,
                              struct error *failures)
{
    FILE *terminal = outputs->to_stderr ? stderr : stdout;
    const char *written[COUNT_OF(renderers)];
    size_t written_count = 0;
    struct error err;
    for (size_t i = 0; i < COUNT_OF(renderers); i++) {
        struct output *file = outputs->files[i];
        if (!file || is_spared(outputs, file))
            continue;
        if (output_is_stdout(file))
            terminal = stderr;
        FILE *out = output_stream(file);
        bool rendered = true;
        if (i == 0 && outputs->json_writer)
            rendered = outputs->json_writer(out, document, outputs->json_context, &err);
        else
            renderers[i](out, document, &(struct render_options){.all = outputs->all});
        if (!rendered || !output_commit(file, &err))
            add_failure(failures, &err);
        else if (!output_is_stdout(file) && strcmp(output_path(file), "/dev/null") != 0)
            written[written_count++] = output_path(file);
    }

    const struct render_options options = terminal_options(terminal, outputs->all);
    render_terminal(terminal, document, &options);

    for (size_t i = 0; i < written_count; i++)
        fprintf(terminal, "%sWrote %s\n", i ? "" : "\n", written[i]);
    for (size_t i = 0; i < COUNT_OF(renderers); i++)
        if (is_spared(outputs, outputs->files[i]))
            fprintf(terminal, "Nothing was measured, so %s is left as it was\n",
                    output_path(outputs->files[i]));
    /* A reader that has seen enough, such as head, is no fault. */
    if ((fflush(terminal) != 0 || ferror(terminal)) && errno != EPIPE && terminal == stdout) {
        error_set_errno(&err, STATUS_USAGE, "standard output: cannot write");
        add_failure(failures, &err);
    }
    clearerr(terminal);
}

bool outputs_write(struct outputs *outputs, const struct document *document, struct error *err)
{
    /* Either signal would end us with the other outputs unwritten. */
    const sighandler_t on_pipe = signal(SIGPIPE, SIG_IGN);
    const sighandler_t on_size = signal(SIGXFSZ, SIG_IGN);
    struct error failures = {STATUS_OK};
    write_all_outputs(outputs, document, &failures);
    signal(SIGPIPE, on_pipe);
    signal(SIGXFSZ, on_size);
    return failures.status == STATUS_OK || fail(err, failures.status, "%s", failures.text);
}

void outputs_free(struct outputs *outputs)
{
    for (size_t i = 0; i < COUNT_OF(renderers); i++)
        if (outputs->files[i])
            output_free(outputs->files[i]);
    free(outputs);
}
