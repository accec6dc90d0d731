#include "cli/building.h"

#include "render/plain.h"
#include "vm/arch.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Without a terminal, a line for so many steps of a build. A whole one has about 1,200. */
#define STEPS_PER_LINE 200

void progress_show(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    AUTO_FREE char *text = xvasprintf(format, values);
    va_end(values);
    AUTO_FREE char *line = plain_text(text);
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    fprintf(stderr, "\r\033[K%.*s", (size.ws_col ? size.ws_col : 80) - 1, line);
}

static void show_progress(const struct build_progress *progress)
{
    AUTO_FREE char *label = plain_text(progress->revision->label);
    if (progress->text && !progress->steps)
        fprintf(stderr, "Building %s: %s\n", label, progress->text);
    else if (isatty(STDERR_FILENO) && !progress->text)
        progress_show("%s", "");
    else if (isatty(STDERR_FILENO))
        progress_show("[%zu] %s", progress->steps, progress->text);
    else if (progress->text && progress->steps % STEPS_PER_LINE == 0)
        fprintf(stderr, "Building %s: %zu files so far\n", label, progress->steps);
}

struct builder *building_open(const struct tree_options *options, struct error *err)
{
    struct builder *builder =
        builder_open(options->tree, options->configs.items, options->configs.count,
                     guest_arch.image.path_in_tree, err);
    if (builder)
        builder->on_progress = show_progress;
    return builder;
}

const char *building_build(struct builder *builder, const struct revision *revision,
                           struct error *err)
{
    const char *kernel = builder_build(builder, revision, err);
    const char *ignored = kernel ? builder_ignored_options(builder, kernel) : NULL;
    if (ignored) {
        AUTO_FREE char *text = xasprintf("%s lacks %s", revision->label, ignored);
        AUTO_FREE char *plain = plain_text(text);
        fprintf(stderr,
                "tcpbench: note: %s; check the names, what they depend on and what selects them\n",
                plain);
    }
    return kernel;
}
