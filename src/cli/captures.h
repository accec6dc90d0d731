/* The files of `run --capture`: one for each case, beside the report. */
#pragma once

#include "cli/outputs.h"
#include "model/report.h"
#include "run/plan.h"

struct captures;

/*
 * `report_path` gives the names: a.json has a.pcap, or a.N-CASE.pcap when there are several cases.
 * With `fresh`, a name that is taken gets a number. It fails now if they cannot be written.
 */
struct captures *captures_open(const struct scenario_list *scenarios, const char *report_path,
                               bool fresh, const struct outputs *outputs, struct error *err);
void captures_free(struct captures *captures);
DEFINE_AUTO(captures)

/* A runner's on_capture, with the captures as its context. */
bool captures_take(void *context, const struct job *job, const void *data, size_t length,
                   struct error *err);

/* Sets `capture` in each of the report's cases that has a file. It borrows the names. */
void captures_name_in(const struct captures *captures, struct report *report);

/* A name from a scenario, made safe as part of a file's name. The caller frees. */
char *file_name_part(const char *name);
