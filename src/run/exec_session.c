#include "run/exec_session.h"

#include "base/clock.h"
#include "base/json.h"
#include "run/exec_names.h"
#include "run/listeners.h"
#include "run/watch.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define SERVER_PATIENCE_NS (60 * NS_PER_S)
/* A server that has opened some other socket gets this long to open one that TCP can reach. */
#define UDP_PATIENCE_NS NS_PER_S
#define LOOPBACK_PATIENCE_NS (3 * NS_PER_S)
#define DRAIN_PATIENCE_NS (10 * NS_PER_S)
#define FAREWELL_NS NS_PER_S

struct child {
    pid_t pid; /* 0 unless it is running */
    int status;
};

struct session {
    const struct exec_request *request;
    const struct inheritance *inheritance;
    struct network *network;
    int outside, signals;
    struct child command, server;
    int interruption; /* a signal that came while there was no command to take it */
    bool childless;
};

static void reap(struct session *session)
{
    int raw;
    pid_t pid;
    while ((pid = waitpid(-1, &raw, WNOHANG)) > 0) {
        const struct child ended = {0, WIFSIGNALED(raw) ? 128 + WTERMSIG(raw) : WEXITSTATUS(raw)};
        if (pid == session->command.pid)
            session->command = ended;
        else if (pid == session->server.pid)
            session->server = ended;
    }
    session->childless = pid < 0;
}

/* Sleeps until then, or until something has happened. */
static void pause_until(struct session *session, int64_t until_ns)
{
    struct pollfd waits[] = {{session->outside, POLLIN}, {session->signals, POLLIN}};
    const struct timespec left = clock_timespec(MAX(until_ns - clock_now_ns(), 0));
    if (ppoll(waits, COUNT_OF(waits), &left, NULL) <= 0)
        return;
    uint8_t number;
    if (waits[0].revents && read(session->outside, &number, 1) == 1) {
        if (session->command.pid)
            kill(session->command.pid, number);
        else
            session->interruption = number;
    }
    struct signalfd_siginfo info;
    if (waits[1].revents && read(session->signals, &info, sizeof(info)) == sizeof(info)) {
        if (info.ssi_signo == SIGINT && !session->command.pid)
            session->interruption = SIGINT;
        reap(session);
    }
}

static bool await_listener(struct session *session, struct error *err)
{
    const int64_t start_ns = clock_now_ns();
    enum listeners found = LISTENERS_NONE;
    for (int64_t since_ns = start_ns; !session->interruption;) {
        const enum listeners before = found;
        const int64_t now_ns = clock_now_ns();
        found = listeners_find();
        since_ns = found == before ? since_ns : now_ns;
        if (found == LISTENERS_TCP ||
            (found == LISTENERS_UDP && now_ns - since_ns > UDP_PATIENCE_NS))
            return true;
        if (session->childless)
            return fail(err, STATUS_USAGE, "the server ended with status %d before it listened",
                        session->server.status);
        if (found == LISTENERS_LOOPBACK && now_ns - since_ns > LOOPBACK_PATIENCE_NS)
            return fail(err, STATUS_USAGE,
                        "the server listens on loopback only, which the command cannot reach; "
                        "have it listen on 0.0.0.0 or $TCPBENCH_SERVER");
        if (now_ns - start_ns > SERVER_PATIENCE_NS)
            return fail(err, STATUS_USAGE, "the server did not listen within %.0f s",
                        seconds_of(SERVER_PATIENCE_NS));
        pause_until(session, now_ns + 10 * NS_PER_MS);
    }
    return true;
}

static bool start_server(struct session *session, struct error *err)
{
    char *const argv[] = {(char[]){"/bin/sh"}, (char[]){"-c"}, (char *)session->request->server,
                          NULL};
    const struct program server = {argv, 1, PROGRAM_SERVER, .output_to_stderr = true};
    session->server.pid = program_start(&server, session->network, session->inheritance,
                                        &session->server.status, err);
    return session->server.pid > 0 && network_enter(session->network, 1, err) &&
           await_listener(session, err);
}

static bool start_command(struct session *session, struct error *err)
{
    const char *name = getenv("SHELL");
    char *const shell[] = {(char *)(name && *name ? name : "/bin/sh"), NULL};
    const bool given = session->request->command[0];
    const struct program command = {given ? session->request->command : shell, 0,
                                    given ? PROGRAM_COMMAND : PROGRAM_SHELL,
                                    session->request->keep_stdout};
    session->command.pid = program_start(&command, session->network, session->inheritance,
                                         &session->command.status, err);
    return session->command.pid > 0;
}

/* A program may exit with its last data still on the way, so the watch goes on until that lands. */
static bool follow(struct session *session, struct watch *watch, struct error *err)
{
    int64_t end_ns = NEVER;
    for (int64_t next_ns = clock_now_ns(); !session->interruption; pause_until(session, next_ns)) {
        const int64_t now_ns = clock_now_ns();
        if (now_ns < next_ns)
            continue;
        next_ns = now_ns + session->request->spec->sample_interval_ns;
        if (!watch_sample(watch, err))
            return false;
        if (session->command.pid)
            continue;
        end_ns = MIN(end_ns, now_ns + DRAIN_PATIENCE_NS);
        if (watch_is_quiet(watch) || now_ns > end_ns)
            break;
    }
    return true;
}

/* Whatever is left when this process exits is killed by the kernel. */
static void dismiss(struct session *session)
{
    kill(-1, SIGTERM); /* process 1 reaches only its own PID namespace */
    const int64_t end_ns = clock_now_ns() + FAREWELL_NS;
    for (reap(session); !session->childless && clock_now_ns() < end_ns;)
        pause_until(session, end_ns);
}

static json_t *run_programs(struct session *session, struct error *err)
{
    const struct exec_request *request = session->request;
    if (request->server && !start_server(session, err))
        return NULL;
    if (session->interruption) {
        error_set(err, STATUS_USAGE, "interrupted before the server listened");
        session->command.status = 128 + session->interruption;
        return NULL;
    }
    AUTO(watch) *watch = watch_create(request, session->network, err);
    if (!watch || !start_command(session, err) || !follow(session, watch, err))
        return NULL;
    json_t *analysis = watch_finish(watch, err);
    if (analysis && session->server.status)
        json_append_textf(json_object_get(analysis, "warnings"), "the server ended with status %d",
                          session->server.status);
    return analysis;
}

json_t *exec_session_run(const struct exec_request *request, const struct inheritance *inheritance,
                         int fd, int *status, struct error *err)
{
    sigset_t heard;
    sigemptyset(&heard);
    sigaddset(&heard, SIGCHLD);
    sigaddset(&heard, SIGINT);
    sigprocmask(SIG_BLOCK, &heard, NULL);
    AUTO_CLOSE int signals = signalfd(-1, &heard, SFD_CLOEXEC);
    if (signals < 0) {
        error_set_errno(err, STATUS_UNSUPPORTED, "cannot open a signalfd");
        return NULL;
    }
    struct exec_request settled = *request;
    struct link_options options = {
        .engine = request->engine, .seed = request->seed, .other_programs = true};
    program_adopt_user();
    if (!exec_names_publish(request->spec, err) ||
        !link_choose_engine(&request->spec, 1, &options, err))
        return NULL;
    settled.engine = options.engine;
    AUTO(network) *network = network_create(request->spec, &options, err);
    if (!network)
        return NULL;
    struct session session = {&settled, inheritance, network, fd, signals};
    json_t *analysis = run_programs(&session, err);
    *status = session.command.status;
    dismiss(&session);
    return analysis;
}
