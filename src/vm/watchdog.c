#include "vm/vm_parts.h"

#include "base/clock.h"

/* The agent samples every few milliseconds, which is never seconds of QEMU's work. */
#define STUCK_LIMIT_NS (10 * NS_PER_S)
/* A longer gap between readings means that we were stopped ourselves. */
#define LONGEST_STEP_NS NS_PER_S

bool watchdog_check(struct watchdog *watchdog, const struct watchdog_reading *reading,
                    struct error *err)
{
    const struct watchdog_reading *last = &watchdog->last;
    const int64_t cpu_step_ns = reading->cpu_ns - last->cpu_ns;
    const int64_t wall_step_ns = last->wall_ns ? reading->wall_ns - last->wall_ns : 0;
    const int64_t step_ns = MIN(
        watchdog->sees_user_space && cpu_step_ns > 0 ? cpu_step_ns : wall_step_ns, LONGEST_STEP_NS);
    const bool user_space_ran = reading->user_instructions != last->user_instructions;
    watchdog->last = *reading;
    watchdog->silent_ns = reading->heard ? 0 : watchdog->silent_ns + step_ns;
    watchdog->stuck_ns = user_space_ran ? 0 : watchdog->stuck_ns + step_ns;

    if (!reading->guest_up)
        return watchdog->silent_ns < watchdog->boot_limit_ns ||
               fail(err, STATUS_UNSUPPORTED, "it had not started init after %.0f s",
                    seconds_of(watchdog->silent_ns));
    if (watchdog->sees_user_space && watchdog->stuck_ns >= STUCK_LIMIT_NS)
        return fail(err, STATUS_FAILED, "the kernel hung: it ran no user space for %.0f s",
                    seconds_of(watchdog->stuck_ns));
    return watchdog->silent_ns < watchdog->silence_limit_ns ||
           fail(err, STATUS_FAILED, "the kernel hung: the guest sent nothing for %.0f s",
                seconds_of(watchdog->silent_ns));
}
