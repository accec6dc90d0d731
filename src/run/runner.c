#include "run/runner.h"

#include "base/clock.h"
#include "base/format.h"
#include "base/json.h"
#include "bench/protocol.h"
#include "run/repeat_check.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <unistd.h>

#define TICK_MS 200
/* An agent on the real clock reports all the time, except while it builds and tears down. */
#define SILENCE_LIMIT_NS (60 * NS_PER_S)

struct active {
    const struct batch *batch;
    struct connection *connection; /* NULL when the slot is free */
    struct frame_reader reader;
    size_t done;
    bool ended; /* by DONE, ERROR or the end of the stream */
    int64_t silent_ns;
    double elapsed_s, goodput_bps;
};

struct loop {
    const struct runner *runner;
    struct active *slots;
    size_t jobs_done, job_count;
};

static const struct transport_ops *ops_of(const struct active *active)
{
    return active->batch->session->transport->ops;
}

static const struct job *current_job(const struct active *active)
{
    return &active->batch->jobs[MIN(active->done, active->batch->job_count - 1)];
}

static bool start(struct active *active, const struct batch *batch, struct error *err)
{
    const struct session *session = batch->session;
    const struct scenario *scenario = session->scenario;
    AUTO_FREE const struct case_spec **specs =
        xcalloc(scenario->case_count, sizeof(struct case_spec *));
    for (size_t i = 0; i < scenario->case_count; i++)
        specs[i] = scenario->cases[i].spec;
    json_auto_t *body = session_request(session, batch->jobs, batch->job_count);
    struct transport_request request = {
        .request = body, .specs = specs, .spec_count = scenario->case_count};
    for (size_t i = 0; i < batch->job_count; i++)
        request.longest_job_ns =
            MAX(request.longest_job_ns, session_job_ns(session, &batch->jobs[i]));

    *active = (struct active){.batch = batch, .elapsed_s = NAN, .goodput_bps = NAN};
    active->connection = ops_of(active)->connect(session->transport, &request, err);
    return active->connection != NULL;
}

static bool finish(struct active *active, bool abandoned, struct error *err)
{
    frame_reader_clear(&active->reader);
    return ops_of(active)->disconnect(TAKE(active->connection), abandoned, err);
}

static bool take_result(struct loop *loop, struct active *active, json_t *run, struct error *err)
{
    struct session *session = active->batch->session;
    const struct job *job = current_job(active);
    if (active->done == active->batch->job_count)
        return fail(err, STATUS_INVALID, "the agent sent a result that was not asked for");
    if (ops_of(active)->amend_run && !ops_of(active)->amend_run(active->connection, run, err))
        return false;
    session_add_run(session, job, json_incref(run));
    active->done++;
    loop->jobs_done++;
    active->elapsed_s = active->goodput_bps = NAN;
    return !session->capture || job->repeat ||
           loop->runner->on_capture(loop->runner->context, job, NULL, 0, err);
}

static bool take_failure(struct active *active, const json_t *body, struct error *err)
{
    const struct session *session = active->batch->session;
    active->ended = true;
    frame_take_error(body, err);
    if (json_is_string(json_object_get(session->environment, "engine")))
        error_prefix(err, "case \"%s\"",
                     session->scenario->cases[current_job(active)->case_index].name);
    return false;
}

static bool take_frame(struct loop *loop, struct active *active, const struct frame *frame,
                       struct error *err)
{
    const struct runner *runner = loop->runner;
    if (frame->type == FRAME_DONE) {
        active->ended = true;
        return true;
    }
    if (frame->type == FRAME_CAPTURE)
        return !frame->length || !active->batch->session->capture ||
               runner->on_capture(runner->context, current_job(active), frame->body, frame->length,
                                  err);

    json_auto_t *body = frame_json(frame, err);
    if (!body)
        return false;
    switch (frame->type) {
    case FRAME_HELLO:
        if (ops_of(active)->amend_environment)
            ops_of(active)->amend_environment(active->connection, body);
        json_object_update(active->batch->session->environment, body);
        return true;
    case FRAME_PROGRESS:
        active->elapsed_s = json_get_figure(body, "elapsed_s");
        active->goodput_bps = json_get_figure(body, "goodput_bps");
        return true;
    case FRAME_RESULT:
        return take_result(loop, active, body, err);
    default:
        return take_failure(active, body, err);
    }
}

static bool take_input(struct loop *loop, struct active *active, struct error *err)
{
    char data[65536];
    const ssize_t got = read(active->connection->fd, data, sizeof data);
    if (got < 0 && (errno == EINTR || errno == EAGAIN))
        return true;
    active->silent_ns = 0;
    if (got <= 0)
        active->ended = true;
    else
        frame_reader_feed(&active->reader, data, (size_t)got);

    struct frame frame;
    enum frame_state state;
    while ((state = frame_reader_next(&active->reader, &frame, err)) == FRAME_READY)
        if (!take_frame(loop, active, &frame, err))
            return false;
    if (state != FRAME_BROKEN && active->ended && active->done < active->batch->job_count)
        return fail(err, STATUS_INVALID, "the agent ended before it had measured everything");
    return state != FRAME_BROKEN;
}

static bool watch(struct active *active, int64_t waited_ns, struct error *err)
{
    if (ops_of(active)->watch)
        return ops_of(active)->watch(active->connection, err);
    /* Counted in our own waits, so that being stopped along with the agent does not count. */
    active->silent_ns += MIN(waited_ns, TICK_MS * NS_PER_MS);
    const struct session *session = active->batch->session;
    const int64_t limit_ns =
        SILENCE_LIMIT_NS +
        session->scenario->cases[current_job(active)->case_index].spec->sample_interval_ns;
    if (active->silent_ns > limit_ns)
        return fail(err, STATUS_INVALID, "the agent has been silent for %s",
                    format_seconds(seconds_of(limit_ns)).text);
    return true;
}

static bool attend(struct loop *loop, struct active *active, bool readable, int64_t waited_ns,
                   struct error *err)
{
    const bool well = readable ? take_input(loop, active, err) : watch(active, waited_ns, err);
    /* The transport may know the fault behind an early end, and then has the last word. */
    if (active->ended)
        return finish(active, false, err) && well;
    if (well && loop->runner->on_progress)
        loop->runner->on_progress(loop->runner->context,
                                  &(struct progress){active->batch, current_job(active),
                                                     loop->jobs_done, loop->job_count,
                                                     active->elapsed_s, active->goodput_bps});
    return well;
}

static bool drive(struct loop *loop, const struct batch *batches, size_t count, struct error *err)
{
    const size_t slot_count = loop->runner->parallel;
    AUTO_FREE struct pollfd *fds = xcalloc(slot_count + 1, sizeof *fds);
    fds[slot_count] = (struct pollfd){.fd = loop->runner->interrupt_fd, .events = POLLIN};
    for (size_t next = 0;;) {
        bool any = false;
        for (size_t i = 0; i < slot_count; i++) {
            struct active *active = &loop->slots[i];
            if (!active->connection && next < count && !start(active, &batches[next++], err))
                return false;
            fds[i] = (struct pollfd){active->connection ? active->connection->fd : -1, POLLIN};
            any |= active->connection != NULL;
        }
        if (!any)
            return true;

        const int64_t before_ns = clock_now_ns();
        if (poll(fds, slot_count + 1, TICK_MS) < 0 && errno != EINTR)
            return fail_errno(err, STATUS_UNSUPPORTED, "cannot wait for the agent");
        if (fds[slot_count].revents)
            return fail(err, STATUS_INVALID, "interrupted");
        const int64_t waited_ns = clock_now_ns() - before_ns;
        for (size_t i = 0; i < slot_count; i++)
            if (loop->slots[i].connection &&
                !attend(loop, &loop->slots[i], fds[i].revents, waited_ns, err))
                return false;
    }
}

bool runner_run(const struct runner *runner, const struct batch *batches, size_t count,
                struct error *err)
{
    AUTO_FREE struct active *slots = xcalloc(runner->parallel, sizeof *slots);
    struct loop loop = {.runner = runner, .slots = slots};
    for (size_t i = 0; i < count; i++)
        loop.job_count += batches[i].job_count;
    bool done = drive(&loop, batches, count, err);
    for (size_t i = 0; i < runner->parallel; i++) {
        struct error later;
        if (slots[i].connection)
            finish(&slots[i], true, &later);
    }
    for (size_t i = 0; done && i < count; i++)
        done = repeat_check(runner, &batches[i], err);
    return done;
}
