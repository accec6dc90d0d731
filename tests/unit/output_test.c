#include "unit.h"

#include "base/file.h"
#include "base/output.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void enter_scratch(void)
{
    char folder[] = "/tmp/tcpbench-output-XXXXXX";
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *walk)
{
    (void)file, (void)kind, (void)walk;
    return remove(path);
}

static void remove_scratch(void)
{
    AUTO_FREE char *folder = get_current_dir_name();
    ck_assert(strstr(folder, "/tcpbench-output-"));
    ck_assert_int_eq(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

/* Round 1 of a looped test is on a file system without hard links, as far as we can tell. */
static void forbid_links_in_round(int round)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_linkat, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    if (round == 1)
        ck_assert(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                        &(struct sock_fprog){COUNT_OF(code), code}) == 0);
}

static size_t entries_in(const char *folder)
{
    DIR *listing = opendir(folder);
    ck_assert(listing);
    size_t count = 0;
    while (listing && readdir(listing))
        count++;
    if (listing)
        closedir(listing);
    return count - 2;
}

static void assert_holds(const char *path, const char *wanted)
{
    struct error err;
    AUTO_FREE char *text = file_read(path, 100, NULL, &err);
    ck_assert_pstr_eq(text, wanted);
}

static struct output *open_with(const char *path, const char *text)
{
    struct error err;
    struct output *output = output_open(path, false, &err);
    ck_assert_msg(output, "%s", err.text);
    fputs(text, output->stream);
    fflush(output->stream);
    return output;
}

static void put(const char *path, const char *text)
{
    struct error err;
    AUTO(output) *output = open_with(path, text);
    ck_assert_msg(output_commit(output, &err), "%s", err.text);
}

START_TEST(a_file_changes_only_at_the_commit)
{
    forbid_links_in_round(_i);
    put("a", "old");
    chmod("a", 0600);
    struct error err;
    AUTO(output) *output = open_with("a", "new");
    assert_holds("a", "old");
    ck_assert(output_commit(output, &err));
    assert_holds("a", "new");
    struct stat file;
    ck_assert(stat("a", &file) == 0 && (file.st_mode & 0777) == 0600);
    ck_assert_uint_eq(entries_in("."), 1);
}

START_TEST(a_kill_leaves_nothing)
{
    const pid_t child = fork();
    if (child == 0) {
        open_with("a", "half");
        raise(SIGKILL);
    }
    int status;
    ck_assert(waitpid(child, &status, 0) == child && WTERMSIG(status) == SIGKILL);
    ck_assert_uint_eq(entries_in("."), 0);
}

START_TEST(a_write_that_fails_harms_nothing)
{
    put("a", "old");
    signal(SIGXFSZ, SIG_IGN);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, 1 << 20}), 0);
    struct error err;
    AUTO(output) *output = open_with("a", "");
    fprintf(output->stream, "%*s", 2 << 20, "");
    ck_assert(!output_commit(output, &err));
    ck_assert_str_eq(err.text, "a: cannot write: File too large");
    assert_holds("a", "old");
    ck_assert_uint_eq(entries_in("."), 1);
}

START_TEST(bad_paths_are_found_at_once)
{
    static const char *const paths[] = {"missing/a", ".", "new/", "", "loop", "/dev/null/a"};
    ck_assert_int_eq(symlink("loop", "loop"), 0);
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct error err;
        ck_assert_msg(!output_open(paths[i], false, &err), "%s", paths[i]);
        assert_contains(err.text, ": cannot write: ");
    }
}

START_TEST(links_and_pipes_are_kept)
{
    ck_assert(symlink("real", "link") == 0 && mkfifo("pipe", 0600) == 0);
    put("link", "first");
    put("link", "second");
    assert_holds("real", "second");

    AUTO_CLOSE int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    put("pipe", "piped");
    char text[8] = "";
    ck_assert_int_eq(read(reader, text, sizeof text), 5);
    ck_assert_uint_eq(entries_in("."), 3);
}

START_TEST(fresh_outputs_never_collide)
{
    forbid_links_in_round(_i);
    struct error err;
    AUTO(output) *first = output_open("results.d/a.json", true, &err);
    AUTO(output) *second = output_open("results.d/a.json", true, &err);
    fputs("first", first->stream);
    fputs("second", second->stream);
    ck_assert(output_commit(first, &err) && output_commit(second, &err));
    ck_assert_str_eq(second->path, "results.d/a-2.json");
    assert_holds("results.d/a.json", "first");
    assert_holds("results.d/a-2.json", "second");
    ck_assert_uint_eq(entries_in("results.d"), 2);
}

START_TEST(one_place_is_known_by_any_name)
{
    put("input", "");
    ck_assert_int_eq(symlink(".", "here"), 0);
    AUTO(output) *a = open_with("a", "");
    AUTO(output) *also_a = open_with("here/a", "");
    AUTO(output) *input = open_with("here/input", "");
    AUTO(output) *null = open_with("/dev/null", "");
    ck_assert(output_collides(a, also_a));
    ck_assert(!output_collides(a, input) && !output_collides(null, null));
    ck_assert(output_replaces(input, "input") && !output_replaces(a, "input"));
}

/* Only root can give a file away; anyone else must ignore the variables. */
START_TEST(files_belong_to_the_caller_of_sudo)
{
    setenv("SUDO_UID", "4242", 1);
    setenv("SUDO_GID", "4243", 1);
    struct error err;
    AUTO(output) *output = output_open("results/a.json", true, &err);
    ck_assert(output_commit(output, &err));
    struct stat folder, file;
    ck_assert(stat("results", &folder) == 0 && stat("results/a.json", &file) == 0);
    ck_assert_uint_eq(folder.st_uid, geteuid() ?: 4242);
    ck_assert_uint_eq(file.st_uid, geteuid() ?: 4242);
    ck_assert_uint_eq(file.st_gid, geteuid() ? getegid() : 4243);
}

UNIT_SUITE("output")
{
    tcase_add_checked_fixture(tests, enter_scratch, remove_scratch);
    tcase_add_loop_test(tests, a_file_changes_only_at_the_commit, 0, 2);
    tcase_add_test(tests, a_kill_leaves_nothing);
    tcase_add_test(tests, a_write_that_fails_harms_nothing);
    tcase_add_test(tests, bad_paths_are_found_at_once);
    tcase_add_test(tests, links_and_pipes_are_kept);
    tcase_add_loop_test(tests, fresh_outputs_never_collide, 0, 2);
    tcase_add_test(tests, one_place_is_known_by_any_name);
    tcase_add_test(tests, files_belong_to_the_caller_of_sudo);
}
