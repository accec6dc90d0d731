#pragma once

#include "base/map.h"
#include "kernel/source/debuginfo.h"

#include <elfutils/libdw.h>

struct debuginfo {
    struct arena *arena;
    int fd;
    Dwarf *dwarf;
    const char *source_root, *build_root; /* each with its slash, or "" */
    struct map *files;                    /* our name for each of DWARF's */
    Dwarf_Die unit, function; /* of the last address; `function.addr` is NULL for none */
};
