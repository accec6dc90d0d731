/* One run of one case: the network, its workers, and what was seen of them. */
#pragma once

#include "base/clock.h"
#include "bench/agent.h"
#include "bench/cpu/cpu.h"
#include "bench/flow_watch.h"
#include "bench/hystart.h"
#include "bench/link_watch.h"
#include "bench/worker.h"
#include "bench/workload/gate.h"
#include "scenario/route.h"

/* A host is out of CPU when it uses this share of one for this long. */
#define SATURATED_SHARE 0.85
#define LOAD_PERIOD_NS (50 * NS_PER_MS)

/* Between two real machines there is no network to build, and each runs one host's ends. */
struct site {
    uint32_t node;                     /* that this machine is */
    struct sockaddr_storage own, peer; /* where it listens, and where it connects */
    socklen_t address_length;
    uint16_t first_port; /* the first flow's, or 0 for any that are free */
    struct gate gate;
};

struct trial_plan {
    const struct case_spec *spec;
    struct site *site; /* NULL on an emulated network */
    struct link_options links;
    int64_t start_delay_ns;
    bool capture;
    struct cpu_meter *meter;
    const struct agent_hooks *hooks;
    int output; /* for PROGRESS and CAPTURE frames */
};

/* Every running total, at one end of the measured time. */
struct snapshot {
    int64_t time_ns; /* from the start of the flows */
    struct flow_view *flows;
    struct link_stats *links;
    struct link_health health;
    struct cpu_reading cpu;
    int64_t machine_busy_ns;
    char **counters;     /* for each node; NULL for one without a worker */
    int64_t *starved_ns; /* likewise: how long its worker has waited for a CPU */
};

struct host {
    struct worker *worker; /* NULL where no flow ends */
    pid_t tid;
    clockid_t clock; /* of its CPU time */
    bool cpu_saturated;
    bool sends_dsack; /* it reports duplicates, on connections that have SACK */
    uint64_t wakeups; /* of the worker, in the measured time */
    uint32_t placements, remote_placements; /* samples, and those that found it on another CPU */
};

struct trial {
    struct trial_plan plan;
    struct network *network;
    struct routes *routes;
    struct host *hosts; /* for each node */
    struct flow *flows;
    struct flow_watch *watches;
    struct link_watch *links;
    struct tap *tap;
    struct reference *references; /* for each node, or NULL: see conditions.h */
    size_t placement_turn;
    int64_t origin_ns;
    uint32_t cpu_count;

    struct hystart_watch hystart;
    struct snapshot begin, end;
    struct cpu_reading load; /* as of load_ns, for telling when a CPU is saturated */
    int64_t load_ns;
    int64_t longest_delay_ns; /* of a sample, after its time */
    struct lateness wakeups;  /* the sampler's, which the machine treats as it does the workers' */
    uint64_t missed_captures;
};

/* Builds the network, and gets the flows ready. */
struct trial *trial_create(const struct trial_plan *plan, struct error *err);
void trial_free(struct trial *trial);
DEFINE_AUTO(trial)

/* The warm-up. A case of sized flows has none, but leaves out the wait for the first of them. */
int64_t trial_unmeasured_ns(const struct trial *trial);

/* Starts the workers; the flows begin at trial->origin_ns. */
bool trial_start(struct trial *trial, struct error *err);
/* The same at an instant that was agreed with another machine. */
bool trial_start_at(struct trial *trial, int64_t origin_ns, struct error *err);
/* Stops the flows, and leaves their records. */
void trial_stop(struct trial *trial);

/* Starts it, samples it to the end of its measured time, and stops it. In sampler.c. */
bool trial_run(struct trial *trial, struct error *err);
/* When a sample is next due, from the start of the flows; at `end_ns` at the latest. */
int64_t trial_next_sample_ns(const struct trial *trial, int64_t end_ns);

/* A report's run, without its seed: a new reference. In result.c. */
json_t *trial_result(struct trial *trial);
