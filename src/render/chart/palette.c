#include "render/chart/chart.h"

#define COLOR_PINK "#de5a9f"
#define COLOR_BROWN "#ad7548"

const char *palette_color(size_t index)
{
    static const char *const colors[] = {COLOR_BLUE, COLOR_ORANGE, COLOR_GREEN, COLOR_PURPLE,
                                         COLOR_TEAL, COLOR_PINK,   COLOR_AMBER, COLOR_BROWN};
    return colors[index % COUNT_OF(colors)];
}

const char *palette_of_cause(enum cause cause)
{
    static const char *const colors[CAUSE_COUNT] = {
        [CAUSE_LINK] = COLOR_GREEN,         [CAUSE_RECEIVE_WINDOW] = COLOR_AMBER,
        [CAUSE_SEND_BUFFER] = COLOR_PURPLE, [CAUSE_LOSS] = COLOR_RED,
        [CAUSE_SLOW_START] = "#3fb4ee",     [CAUSE_CONGESTION_WINDOW] = "#5b64e6",
        [CAUSE_IDLE_RESTART] = COLOR_TEAL,  [CAUSE_RECEIVER_STALL] = "#f2672a",
        [CAUSE_SENDER_STALL] = COLOR_PINK,  [CAUSE_NAGLE_DELAYED_ACK] = "#c446d6",
        [CAUSE_ROUND_TRIPS] = "#74b52e",    [CAUSE_THINK_TIME] = "#6f8fae",
        [CAUSE_CPU] = COLOR_BROWN,
    };
    return colors[cause] ?: "#a8a8a8";
}

const char *palette_of_verdict(enum verdict verdict)
{
    static const char *const colors[] = {[VERDICT_IMPROVEMENT] = COLOR_GREEN,
                                         [VERDICT_INCONCLUSIVE] = COLOR_AMBER,
                                         [VERDICT_REGRESSION] = COLOR_RED};
    return colors[verdict] ?: COLOR_BLUE;
}
