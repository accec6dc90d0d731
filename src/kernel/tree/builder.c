#include "kernel/tree/builder.h"

#include "base/embed.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "kernel/tree/cache.h"
#include "kernel/tree/fragment.h"
#include "kernel/unpack.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

EMBED_FILE(build_script, "scripts/build-kernel");
EMBED_FILE(base_config, "kernel/tcpbench.config");

#define KEPT_KERNELS 16
#define KEPT_SERIES 4
#define KEPT_RESULTS 32
#define KEPT_BOOTS 48 /* of each kernel: the suite takes 9 or more */
#define MAX_FRAGMENT_BYTES (1 << 20)

static bool read_fragment(struct builder *builder, const char *path, struct error *err)
{
    AUTO_FREE char *text = text_read(path, MAX_FRAGMENT_BYTES, err);
    if (!text)
        return false;
    AUTO_FREE char *options = fragment_parse(text, err);
    if (!options)
        return fail_in(err, "%s", path);
    builder->fragment = arena_printf(builder->arena, "%s%s", builder->fragment, options);
    return true;
}

static bool find_tools(struct builder *builder, struct error *err)
{
    static const char *const tools[] = {"bash", "make", "gcc", "flex", "bison", "bc", "lz4"};
    AUTO_FREE char *missing = NULL;
    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        AUTO_FREE char *path = process_find_program(tools[i]);
        if (!path)
            text_append(&missing, " ", "%s", tools[i]);
    }
    if (missing)
        return fail(err, STATUS_UNSUPPORTED,
                    "building a kernel needs more programs: install %s (and libelf-dev)", missing);
    AUTO_FREE char *version = process_output(
        GIT_ARGUMENTS("/bin/sh", "-c", "export LC_ALL=C; gcc --version && ld --version"), NULL,
        err);
    AUTO_FREE char *recipe =
        xasprintf("%s%s%s%s", build_script, base_config, builder->fragment, version ?: "");
    builder->recipe = checksum_of(0, recipe, strlen(recipe));
    return version != NULL;
}

struct builder *builder_open(const char *directory, const char *const *fragments,
                             size_t fragment_count, const char *image_path, struct error *err)
{
    struct arena *arena = arena_new();
    AUTO(builder) *builder = arena_alloc(arena, 1, sizeof *builder);
    *builder = (struct builder){arena, .fragment = "", .image_path = image_path};
    for (size_t i = 0; i < fragment_count; i++)
        if (!read_fragment(builder, fragments[i], err))
            return fail_null_in(err, "--config");
    if (!(builder->cache = cache_open(arena, err)))
        return NULL;
    const char *scratch = cache_scratch(arena, builder->cache, err);
    if (!scratch)
        return NULL;
    if (!(builder->tree = git_tree_open(arena, directory, scratch, err))) {
        cache_remove(scratch);
        return fail_null_in(err, "--tree %s", directory);
    }
    return find_tools(builder, err) ? TAKE(builder) : NULL;
}

void builder_free(struct builder *builder)
{
    if (builder->tree)
        cache_remove(builder->tree->scratch);
    arena_free(builder->arena);
}

/* One build at work. */
struct kbuild {
    const struct builder *builder;
    const char *folder, *source, *objects;
    struct build_progress progress;
    struct blob complaints;
};

static void tell(struct kbuild *build, const char *text)
{
    build->progress.text = text;
    if (build->builder->on_progress)
        build->builder->on_progress(&build->progress);
}

/* Kbuild's own lines are like "  CC      net/ipv4/tcp.o". The rest name files as the user would. */
static void take_output(void *context, char *line)
{
    struct kbuild *build = context;
    if (strncmp(line, "  ", 2) == 0 && isupper((unsigned char)line[2])) {
        build->progress.steps++;
        tell(build, line + 2);
        return;
    }
    if (strstr(line, "ing directory '") || *line == '#')
        return;
    const size_t length = strlen(build->source);
    for (char *at; (at = strstr(line, build->source)) && at[length] == '/';)
        memmove(at, at + length + 1, strlen(at + length));
    blob_append(&build->complaints, "\n", 1);
    blob_append(&build->complaints, line, strlen(line));
}

/* From a little before the first error, since warnings may have come by the hundred. */
static const char *first_error(const struct blob *complaints)
{
    const char *text = complaints->data ?: "";
    const char *at = strstr(text, "error") ?: strstr(text, "undefined reference") ?: text;
    for (int lines = 0; at > text && lines < 3;)
        lines += *--at == '\n';
    return at;
}

static bool run_kbuild(struct kbuild *build, int lock, struct error *err)
{
    struct arena *arena = build->builder->arena;
    const char *wanted = arena_printf(arena, "%s%s", base_config, build->builder->fragment);
    AUTO_CLOSE int config = nameless_file(wanted, strlen(wanted), err);
    int ends[2];
    if (config < 0)
        return false;
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno(err, STATUS_UNSUPPORTED, "cannot make a pipe for the build");
    const struct process_spec spec = {
        /* The recipe would not show that these had made one side otherwise than the other. */
        GIT_ARGUMENTS("env", "-uEXTRA_CONFIG", "-uLLVM", "-uCROSS_COMPILE", "-uKCFLAGS",
                      "-uKCPPFLAGS", "-uKAFLAGS", "-uKCONFIG_ALLCONFIG", "-uLOCALVERSION",
                      "VERBOSE=1", "LC_ALL=C",
                      arena_printf(arena, "BASE_CONFIG=%s", descriptor_path(config).text), "bash",
                      "-c", build_script, "build-kernel", build->source, build->objects),
        .input = PROCESS_DEV_NULL,
        .output = PROCESS_DEV_NULL,
        .errors = ends[1],
        .shared = (const int[]){config, lock, -1}, /* a make that outlives us keeps the lock */
    };
    const pid_t pid = process_spawn(&spec, NULL, err);
    close(ends[1]);
    lines_visit(ends[0], take_output, build);
    return pid > 0 && (process_wait(pid) == 0 ||
                       fail(err, STATUS_UNSUPPORTED, "the build of %s failed:%.3500s",
                            build->progress.revision->label, first_error(&build->complaints)));
}

/* Git writes only the files that differ, so kbuild remakes only what follows from those. */
static bool check_out(struct kbuild *build, struct error *err)
{
    struct arena *arena = build->builder->arena;
    const struct git_checkout checkout = {arena_printf(arena, "%s/index", build->folder),
                                          build->source};
    unlink(arena_printf(arena, "%s.lock", checkout.index)); /* of a git that was killed */
    tell(build, "checking out");
    if (cache_make_folder(build->source, err) &&
        git_line(build->builder->tree, &checkout,
                 GIT_ARGUMENTS("read-tree", "--reset", "-u", build->progress.revision->tree), err))
        return true;
    err->status = STATUS_UNSUPPORTED;
    return fail_in(err, "cannot check %s out in %s", build->progress.revision->label,
                   build->source);
}

static bool keep_kernel(const struct kbuild *build, const char *kernel, struct error *err)
{
    struct arena *arena = build->builder->arena;
    const char *draft = arena_printf(arena, "%s/kernels/draft", build->folder);
    cache_remove(draft);
    if (!cache_make_folder(draft, err))
        return false;
    AUTO_FREE char *copied =
        process_output(GIT_ARGUMENTS("/usr/bin/env", "-C", build->objects, "cp", "--parents",
                                     ".config", "vmlinux", build->builder->image_path + 1, draft),
                       NULL, err);
    return copied && (rename(draft, kernel) == 0 ||
                      fail_errno(err, STATUS_UNSUPPORTED, "cannot make %s", kernel));
}

struct linux_series {
    long version, patch_level;
};

static void read_makefile(void *context, char *line)
{
    struct linux_series *series = context;
    if (strncmp(line, "VERSION = ", 10) == 0)
        series->version = strtol(line + 10, NULL, 10);
    if (strncmp(line, "PATCHLEVEL = ", 13) == 0)
        series->patch_level = strtol(line + 13, NULL, 10);
}

static const char *folder_of_series(const struct builder *builder, const struct revision *revision,
                                    struct error *err)
{
    struct linux_series series = {0};
    const char *makefile = arena_printf(builder->arena, "%s:Makefile", revision->tree);
    if (!git_visit(builder->tree, NULL, GIT_ARGUMENTS("cat-file", "blob", makefile), read_makefile,
                   &series, err))
        return NULL;
    const char *folder = arena_printf(builder->arena, "%s/series-%ld.%ld", builder->cache,
                                      series.version, series.patch_level);
    return cache_make_folder(folder, err) ? folder : NULL;
}

static bool build_locked(struct kbuild *build, const char *kernel, struct error *err)
{
    AUTO_CLOSE int lock = open(build->folder, O_RDONLY | O_CLOEXEC);
    if (flock(lock, LOCK_EX | LOCK_NB) < 0) {
        tell(build, "waiting for another build");
        if (flock(lock, LOCK_EX) < 0)
            return fail_errno(err, STATUS_UNSUPPORTED, "cannot lock %s", build->folder);
    }
    return access(kernel, F_OK) == 0 || (check_out(build, err) && run_kbuild(build, lock, err) &&
                                         keep_kernel(build, kernel, err));
}

const char *builder_build(struct builder *builder, const struct revision *revision,
                          struct error *err)
{
    struct arena *arena = builder->arena;
    const char *folder = folder_of_series(builder, revision, err);
    if (!folder)
        return NULL;
    const char *kernel =
        arena_printf(arena, "%s/kernels/%.16s-%08" PRIx32, folder, revision->tree, builder->recipe);
    if (access(kernel, F_OK) < 0) {
        struct kbuild build = {builder,
                               folder,
                               arena_printf(arena, "%s/source", folder),
                               arena_printf(arena, "%s/objects", folder),
                               {revision}};
        const bool built = build_locked(&build, kernel, err);
        tell(&build, NULL);
        blob_clear(&build.complaints);
        if (!built)
            return NULL;
    }
    cache_keep_recent(kernel, "", KEPT_KERNELS);
    cache_keep_recent(arena_printf(arena, "%s/boots/", kernel), "", KEPT_BOOTS);
    cache_keep_recent(folder, "series-", KEPT_SERIES);
    return kernel;
}

const char *builder_result_path(const struct builder *builder, const char *relative)
{
    AUTO_FREE char *here = getcwd(NULL, 0);
    const size_t length = strlen(builder->tree->top);
    if (!here || strncmp(here, builder->tree->top, length) != 0 || !strchr("/", here[length]))
        return relative;
    const char *path = arena_printf(builder->arena, "%s/%s", builder->cache, relative);
    cache_keep_recent(path, "", KEPT_RESULTS);
    return path;
}

const char *builder_config(const struct builder *builder, const char *kernel)
{
    struct blob config = {0};
    blob_read_file(&config, arena_printf(builder->arena, "%s/.config", kernel), &(struct error){0});
    return arena_adopt(builder->arena, config.data);
}

const char *builder_ignored_options(const struct builder *builder, const char *kernel)
{
    const char *config = builder_config(builder, kernel);
    return config ? arena_adopt(builder->arena, fragment_unmet(builder->fragment, config)) : NULL;
}
