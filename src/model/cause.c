#include "model/cause.h"

static const struct cause_info causes[CAUSE_COUNT] = {
    [CAUSE_LINK] = {"link", "the path is full", .healthy = true},
    [CAUSE_RECEIVE_WINDOW] = {"receive-window", "the receiver's window is too small for the path"},
    [CAUSE_SEND_BUFFER] = {"send-buffer", "the send buffer is too small for the path"},
    [CAUSE_LOSS] = {"loss", "lost packets keep the congestion window small"},
    [CAUSE_SLOW_START] = {"slow-start", "the congestion window is still opening"},
    [CAUSE_CONGESTION_WINDOW] = {"congestion-window",
                                 "congestion control or pacing holds back, without loss"},
    [CAUSE_IDLE_RESTART] = {"idle-restart", "slow start begins again after each pause"},
    [CAUSE_RECEIVER_STALL] = {"receiver-stall", "the receiving program is late to read",
                              .stall = true},
    [CAUSE_SENDER_STALL] = {"sender-stall", "the sending program is late to write", .stall = true},
    [CAUSE_NAGLE_DELAYED_ACK] = {"nagle-delayed-ack", "a small write waits for a delayed ACK",
                                 .stall = true},
    [CAUSE_ROUND_TRIPS] = {"round-trips", "requests and responses are crossing the path",
                           .healthy = true},
    [CAUSE_THINK_TIME] = {"think-time", "the programs have nothing to send"},
    [CAUSE_CPU] = {"cpu", "an endpoint has run out of CPU"},
    [CAUSE_UNKNOWN] = {"unknown", "the measurements do not say"},
};

const struct cause_info *cause_info(enum cause cause)
{
    return &causes[cause];
}

const char *cause_name(enum cause cause)
{
    return causes[cause].name;
}
