#include "model/enums.h"

#include "model/codec.h"

ENUM_CODEC(clock_kind, CLOCK_KIND_UNKNOWN, NULL, "real", "counted");

static const char *name_of_flow_type(unsigned type)
{
    return type < FLOW_TYPE_COUNT ? workload_traits[type].name : NULL;
}

const struct codec flow_type_codec = {CODEC_ENUM, sizeof(enum flow_type), .count = FLOW_TYPE_COUNT,
                                      .name = name_of_flow_type, .blank = FLOW_TYPE_COUNT};

static const char *chosen_engine_name(unsigned engine)
{
    return (const char *[]){NULL, "netem", "relay", "none"}[engine];
}

const char *link_engine_name(enum link_engine engine)
{
    return chosen_engine_name(engine) ?: "auto";
}

const struct codec link_engine_codec = {CODEC_ENUM, sizeof(enum link_engine),
                                        .count = ENGINE_NONE + 1, .name = chosen_engine_name};
