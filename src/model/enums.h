/* What agents and documents both speak of. A name is NULL where JSON has null. */
#pragma once

#include "scenario/case.h"

enum link_engine {
    ENGINE_AUTO, /* not chosen yet; null in a document */
    ENGINE_NETEM,
    ENGINE_RELAY,
    ENGINE_NONE, /* a real path */
};

enum clock_kind {
    CLOCK_KIND_UNKNOWN,
    CLOCK_KIND_REAL,
    CLOCK_KIND_COUNTED, /* QEMU's icount */
};

/* "auto" for ENGINE_AUTO, as the command line has it. */
const char *link_engine_name(enum link_engine engine);
const char *clock_kind_name(enum clock_kind value);

extern const struct codec flow_type_codec, link_engine_codec, clock_kind_codec;
