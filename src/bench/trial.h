/* One run of one case: the network, its workers, and what was seen of them. */
#pragma once

#include "bench/agent.h"
#include "bench/cpu/cpu.h"
#include "bench/worker.h"
#include "bench/workload/auth.h"
#include "model/recording.h"
#include "scenario/route.h"

struct site;
struct trial;

/* How the agents of two machines keep in step. Each fails if the other has, or is lost. */
struct site_ops {
    /* Optional. Adds what is known of the other machine to the body of HELLO. */
    bool (*describe)(struct site *site, struct arena *arena, struct environment *environment,
                     struct error *err);
    /* Each learns where the other listens, and they agree on the instant that the flows start. */
    bool (*agree_start)(struct trial *trial, int64_t *origin_ns, struct error *err);
    /* Sets site->finished once sized flows have ended the case on both. */
    bool (*sleep_until)(struct trial *trial, int64_t instant_ns, struct error *err);
    /* Adds what it can to the failure of a flow, which is in `err`. */
    void (*explain)(struct trial *trial, const struct flow *flow, struct error *err);
    /* Returns when both have taken their last sample. */
    bool (*await_end)(struct trial *trial, struct error *err);
    /* Takes the whole recording, which was kept so as not to compete with the flows. */
    bool (*deliver)(struct site *site, const struct case_spec *spec, const struct blob *recording,
                    struct error *err);
};

/* Between two real machines there is no network to build, and each runs one host's ends. */
struct site {
    const struct site_ops *ops;
    uint32_t node;                     /* that this machine is */
    struct sockaddr_storage own, peer; /* where it listens, and where it connects */
    socklen_t address_length;
    uint16_t first_port; /* the first flow's, or 0 for any that are free */
    struct auth auth;
    bool finished;
};

struct trial_plan {
    const struct case_spec *spec;
    struct site *site; /* NULL on an emulated network */
    struct link_options links;
    int64_t start_delay_ns;
    double delay_stretch; /* that `spec` has had; see recording_setup */
    bool capture;
    struct cpu_meter *meter;
    const struct agent_hooks *hooks;
    int output; /* for its frames */
};

struct host {
    struct worker *worker; /* NULL where no flow ends */
    pid_t tid;
    clockid_t clock; /* of its CPU time */
};

struct trial {
    struct trial_plan plan;
    struct network *network;
    struct routes *routes;
    struct host *hosts; /* for each node */
    struct flow *flows;
    struct tap *tap;
    struct reference *references; /* for each node, or NULL: see conditions.h */
    size_t placement_turn;
    int64_t origin_ns;
    struct recording *recording;
};

/* Builds the network, and gets the flows ready. */
struct trial *trial_create(const struct trial_plan *plan, struct error *err);
void trial_free(struct trial *trial);
DEFINE_AUTO(trial)

/* The warm-up. A case of sized flows has none, but leaves out the wait for the first of them. */
int64_t trial_unmeasured_ns(const struct trial *trial);

/* Starts the workers; the flows begin at trial->origin_ns. */
bool trial_start(struct trial *trial, struct error *err);
/* Stops the flows, and puts what they counted in the recording. */
void trial_finish(struct trial *trial);
