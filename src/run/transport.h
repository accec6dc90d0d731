/* The ways to start an agent and hear from it. The runner drives several at once. */
#pragma once

#include "base/error.h"
#include "remote/near.h"
#include "scenario/scenario.h"

#include <jansson.h>

struct transport_request {
    const json_t *request;                /* the body of the REQUEST frame */
    const struct case_spec *const *specs; /* its cases, parsed */
    size_t spec_count;
    int64_t longest_job_ns; /* on the agent's clock, at worst */
};

struct transport;

/* One agent at work. An implementation puts this first in its own struct. */
struct connection {
    int fd; /* the agent's frames; at its end when the agent is gone */
};

struct transport_ops {
    struct connection *(*connect)(struct transport *transport,
                                  const struct transport_request *request, struct error *err);
    /* Optional. Called several times a second; fails when the agent is beyond hope. */
    bool (*watch)(struct connection *connection, struct error *err);
    /* Optional. Adds what only this side knows to the body of HELLO, and of each RESULT in turn. */
    void (*amend_environment)(struct connection *connection, json_t *environment);
    bool (*amend_run)(struct connection *connection, json_t *run, struct error *err);
    /*
     * Ends the agent, however far it is, and frees the connection. `abandoned` says that the caller
     * gave up on it. Otherwise it has sent DONE or ERROR, or closed its stream, and this fails if
     * it knows of a fault behind that: a signal, or a kernel's panic or warning.
     */
    bool (*disconnect)(struct connection *connection, bool abandoned, struct error *err);
    void (*free)(struct transport *transport);
};

/* An implementation puts this first in its own struct. */
struct transport {
    const struct transport_ops *ops;
    bool counted_clock;
    bool may_not_repeat; /* a counted run has shown that its QEMU does not promise exact repeats */
    json_t *instrument;  /* as in instrument.h; NULL if the agent runs on this machine's kernel */
};

struct transport *transport_local(void);

struct guest_options {
    const char *kernel;
    const char *const *modules;
    size_t module_count;
    const char *append; /* or NULL */
    bool counted_clock;
    uint64_t cpu_speed_hz;
};

/* Snapshots the kernel and finds QEMU, but boots nothing yet. Borrows the strings. */
struct transport *transport_guest(const struct guest_options *options,
                                  const struct scenario *scenario, struct error *err);

/* Refuses what two real machines cannot do, but starts nothing yet. Borrows the strings. */
struct transport *transport_remote(const struct remote_options *options,
                                   const struct scenario *scenario, struct error *err);
