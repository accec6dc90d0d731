#include "run/repeat_check.h"

#include "base/json.h"

#include <stdlib.h>

static bool drop_capture(void *context, const struct job *job, const void *data, size_t length,
                         struct error *err)
{
    (void)context, (void)job, (void)data, (void)length, (void)err;
    return true;
}

static void note_difference(const json_t *runs, const json_t *again)
{
    size_t i;
    json_t *run;
    json_array_foreach (runs, i, run) {
        if (json_get_whole(run, "seed") != json_get_whole(again, "seed") || json_equal(run, again))
            continue;
        if (!json_object_get(run, "notes"))
            json_object_set_new(run, "notes", json_array());
        json_append_textf(json_object_get(run, "notes"),
                          "Runs do not repeat exactly under this QEMU, which does not export "
                          "icount_update: the same seed gave another result the second time. "
                          "Judge by several runs, or use a QEMU built with --enable-modules.");
    }
}

bool repeat_check(const struct runner *runner, const struct batch *batch, struct error *err)
{
    struct session *session = batch->session;
    if (!session->transport->may_not_repeat || session->repeat_checked)
        return true;
    session->repeat_checked = true;

    const size_t index = batch->jobs->case_index;
    AUTO_FREE json_t **runs = xcalloc(session->scenario->case_count, sizeof(json_t *));
    json_auto_t *again = runs[index] = json_array();
    struct session scratch = *session;
    scratch.runs = runs;
    struct runner quiet = *runner;
    quiet.on_capture = drop_capture;
    if (!runner_run(&quiet, &(struct batch){&scratch, batch->jobs, 1}, 1, err))
        return false;
    note_difference(session->runs[index], json_array_get(again, 0));
    return true;
}
