#include "model/reason.h"

ENUM_CODEC(reason, REASON_NONE, NULL, "policer", "queue-overflow", "random-loss", "outage",
           "mtu-black-hole", "handshake", "listen-queue", "reordering", "ecn", "reverse-path",
           "header-overhead", "application-window", "no-window-scaling", "no-autotuning",
           "fixed-buffer", "buffer-limit", "receiver-memory", "pacing");
