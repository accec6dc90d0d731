/*
 * The side of `exec` that stays outside the sandbox. It sends signal numbers in, a byte each, and
 * gets one JSON object back: {status, analysis} or {status, error}.
 */
#include "run/exec.h"

#include "base/file.h"
#include "base/json.h"
#include "base/process.h"
#include "run/exec_session.h"
#include "topo/sandbox.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

static void serve(const struct exec_request *request, const struct inheritance *inheritance, int fd)
{
    struct error err;
    int status = 0;
    json_t *analysis = exec_session_run(request, inheritance, fd, &status, &err);
    json_auto_t *reply = json_pack("{si so}", "status", status, analysis ? "analysis" : "error",
                                   analysis ?: json_text(err.text));
    AUTO_FREE char *text = json_dumps(reply, JSON_COMPACT);
    _exit(!(text && write_all(fd, text, strlen(text))));
}

/* The terminal's own signals reach the command directly, as it is in our process group. */
static void forward_signals(int signals, int fd)
{
    struct pollfd waits[] = {{fd, POLLIN}, {signals, POLLIN}};
    while (!waits[0].revents) {
        struct signalfd_siginfo info;
        if (poll(waits, COUNT_OF(waits), -1) > 0 && waits[1].revents &&
            read(signals, &info, sizeof(info)) == sizeof(info) &&
            (info.ssi_code != SI_KERNEL || info.ssi_signo == SIGHUP))
            send(fd, &(uint8_t){info.ssi_signo}, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
    }
}

static size_t receive(void *buffer, size_t length, void *fd)
{
    const ssize_t got = TEMP_FAILURE_RETRY(read(*(int *)fd, buffer, length));
    return MAX(got, 0);
}

static json_t *converse(const struct exec_request *request, const struct inheritance *inheritance,
                        const sigset_t *passed, struct error *err)
{
    int pair[2];
    AUTO_CLOSE int signals = signalfd(-1, passed, SFD_CLOEXEC);
    if (signals < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0) {
        error_set_errno(err, STATUS_UNSUPPORTED, "cannot open descriptors");
        return NULL;
    }
    AUTO_CLOSE int outside = pair[0];
    AUTO_CLOSE int inside = pair[1];
    const pid_t sandbox = sandbox_enter(err);
    if (sandbox < 0)
        return NULL;
    if (sandbox == 0) {
        close_at(&outside);
        serve(request, inheritance, inside);
    }
    close_at(&inside);
    forward_signals(signals, outside);
    json_t *reply = json_load_callback(receive, &outside, 0, NULL);
    process_wait(sandbox);
    if (!reply)
        error_set(err, STATUS_INVALID, "the process that ran the network died");
    return reply;
}

json_t *exec_run(const struct exec_request *request, int *status, struct error *err)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    struct inheritance inheritance = {.foreground = tcgetpgrp(STDIN_FILENO) == getpgrp()};
    getrlimit(RLIMIT_NOFILE, &inheritance.files);
    sigset_t passed;
    sigemptyset(&passed);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&passed, numbers[i]);
    sigprocmask(SIG_BLOCK, &passed, &inheritance.blocked);

    json_auto_t *reply = converse(request, &inheritance, &passed, err);
    if (inheritance.foreground)
        program_take_terminal();
    /* The signals stay blocked: one that came too late for the command must not cost the result. */
    if (reply && *json_get_text(reply, "error"))
        error_set(err, STATUS_UNSUPPORTED, "%s", json_get_text(reply, "error"));
    *status = (int)json_integer_value(json_object_get(reply, "status"));
    return json_incref(json_object_get(reply, "analysis"));
}
