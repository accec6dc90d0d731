/* tcpdump's text, as it comes from a pipe or from a mail with prose around it. */
#pragma once

#include "capture/tcp/tracker.h"

/* `text` is decoded, and is changed. Fails if it holds no TCP packet. */
bool tcpdump_read(struct arena *arena, struct analysis *analysis, char *text,
                  const struct tracker_options *options, struct error *err);
