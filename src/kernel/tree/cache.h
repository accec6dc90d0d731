/* Folders in the user's cache. Anything there may be deleted between two commands. */
#pragma once

#include "base/arena.h"

/* $XDG_CACHE_HOME/tcpbench, made if need be. */
const char *cache_open(struct arena *arena, struct error *err);
/* A new, empty folder, for the caller to remove. Those that were left behind go after a week. */
const char *cache_scratch(struct arena *arena, const char *cache, struct error *err);
/* With its parents. */
bool cache_make_folder(const char *path, struct error *err);
void cache_remove(const char *path);

/*
 * Marks `path` as used. Of those beside it whose names have the prefix, it removes all but the
 * `count` most recently used, sparing any of the last ten minutes and any that is locked.
 */
void cache_keep_recent(const char *path, const char *prefix, size_t count);
