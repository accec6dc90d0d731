/* A schedule is written as changes, and resolved into each direction's whole state at each step. */
#include "base/clock.h"
#include "scenario/resolve.h"

/* With one step more, at NEVER. The caller frees. */
static struct step_keys *read_steps(const json_t *list)
{
    struct step_keys *steps = xcalloc(json_array_size(list) + 1, sizeof *steps);
    for (size_t i = 0; i < json_array_size(list); i++)
        key_store(&section_link_step, json_array_get(list, i), &steps[i]);
    steps[json_array_size(list)].spec.at_ns = NEVER;
    return steps;
}

static bool check_steps(const struct step_keys *steps, const struct link_spec *link,
                        const char *where, struct error *err)
{
    for (size_t i = 0; steps[i].spec.at_ns != NEVER; i++) {
        const struct step_keys *step = &steps[i];
        if (!step->rate && !step->rtt && !step->loss && !step->outage)
            return fail(err, STATUS_USAGE,
                        "%s.%zu: changes nothing; give a rate, rtt, loss or outage", where, i);
        if (i > 0 && step->spec.at_ns <= step[-1].spec.at_ns)
            return fail(err, STATUS_USAGE, "%s.%zu.at: must be later than the step before", where,
                        i);
        if (link->step_period_ns && step->spec.at_ns >= link->step_period_ns)
            return fail(err, STATUS_USAGE,
                        "%s.%zu.at: would never come, since schedule_period starts over at %s",
                        where, i, format_seconds(seconds_of(link->step_period_ns)).text);
        if (step->rate && !link->rate_bps)
            return fail(err, STATUS_USAGE, "%s.%zu.rate: %s", where, i,
                        link->trace_count ? "a trace sets this direction's rate"
                                          : "the link needs a rate of its own to start from");
    }
    return true;
}

/* How one schedule bears on one direction. */
struct step_source {
    const struct step_keys *next;
    bool gives_rate, gives_loss;
    bool in_outage, used;
};

/* Takes the source's next step if that is due. Returns whether it bears on this direction. */
static bool apply_step(struct step_source *source, bool back, struct link_step *state)
{
    if (source->next->spec.at_ns != state->at_ns)
        return false;
    const struct step_keys *step = source->next++;
    const bool loss = source->gives_loss && step->loss, rate = source->gives_rate && step->rate;
    if (loss)
        state->loss = step->spec.loss;
    if (rate)
        state->rate_bps = step->spec.rate_bps;
    if (step->rtt)
        state->delay_ns = (step->rtt_ns + back) / 2;
    if (step->outage)
        source->in_outage = json_is_true(step->outage);
    const bool used = loss || rate || step->rtt || step->outage;
    source->used |= used;
    return used;
}

/* Merges two sources in order of time. Returns whether the first had any effect. */
static bool build_steps(struct arena *arena, struct link_spec *link, bool back,
                        struct step_source one, struct step_source other)
{
    struct link_step state = {0, link->rate_bps, link->delay_ns, link->loss}; /* outside outages */
    size_t capacity = 0;
    while ((state.at_ns = MIN(one.next->spec.at_ns, other.next->spec.at_ns)) != NEVER) {
        const bool changed = apply_step(&one, back, &state);
        if (!apply_step(&other, back, &state) && !changed)
            continue;
        link->steps = grow_array(link->steps, link->step_count, &capacity, sizeof *link->steps);
        link->steps[link->step_count] = state;
        link->steps[link->step_count++].loss = one.in_outage || other.in_outage ? 1 : state.loss;
    }
    arena_adopt(arena, link->steps);
    return one.used;
}

bool resolve_schedule(struct arena *arena, struct link_spec pair[2], const struct link_keys *link,
                      const struct link_keys *reverse, const char *where, struct error *err)
{
    static const struct step_keys none = {{NEVER}};
    AUTO_FREE struct step_keys *steps = read_steps(link->schedule);
    AUTO_FREE struct step_keys *reverse_steps = read_steps(reverse->schedule);
    for (int back = 0; back < 2; back++) {
        AUTO_FREE char *inside = key_join(where, back ? "reverse.schedule" : "schedule");
        if (!check_steps(back ? reverse_steps : steps, &pair[back], inside, err))
            return false;
    }
    bool own_rate = reverse->rate || reverse->trace;
    for (const struct step_keys *step = reverse_steps; step->spec.at_ns != NEVER; step++)
        own_rate |= step->rate != NULL;
    build_steps(arena, &pair[0], false, (struct step_source){steps, true, true},
                (struct step_source){&none});
    const bool inherits =
        build_steps(arena, &pair[1], true, (struct step_source){steps, !own_rate, false},
                    (struct step_source){reverse_steps, true, true});

    if (inherits && pair[0].step_period_ns != pair[1].step_period_ns)
        return fail(err, STATUS_USAGE,
                    "%s.reverse.schedule_period: must be the link's own, whose schedule changes "
                    "the way back too",
                    where);
    for (int back = 0; back < 2; back++) {
        const bool written = reverse->schedule_period || (!back && !pair[1].step_count);
        if (written && pair[back].step_period_ns && !pair[back].step_count)
            return fail(err, STATUS_USAGE, "%s%s.schedule_period: there is no schedule to repeat",
                        where, back ? ".reverse" : "");
        if (!pair[back].step_count)
            pair[back].step_period_ns = 0;
    }
    return true;
}
