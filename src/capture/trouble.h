/* The connections that stalled or failed, which the largest would otherwise hide. */
#pragma once

#include "capture/tcp/connection.h"

/* Of a finished connection. `stalled_s` is how long it stood still for a fault. */
enum trouble trouble_of(const struct tcp_connection *connection, double *stalled_s);
/* Counts a connection that has `trouble`, and keeps a copy if it is the worst of its kind. */
void trouble_add(struct arena *arena, struct analysis *analysis,
                 const struct analysis_connection *one);
/* Once its diagnoses have changed. It does nothing unless the analysis holds every connection. */
void trouble_recount(struct arena *arena, struct analysis *analysis);
