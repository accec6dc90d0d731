/*
 * Splits every nanosecond of every CPU among the hosts, the links and the rest.
 *
 * No thread's clock can do that: a host's stack runs mostly in softirq, on whatever thread or idle
 * loop it lands on, and in the same pass as the link's work and the other host's. So small BPF
 * programs cut time into stretches at each context switch, interrupt, softirq and received packet.
 * A stretch in a thread belongs to that thread's host. A stretch in softirq belongs to the host
 * whose interface a packet crossed during it, as a classifier on that interface notes; this also
 * catches the timers and tasklets that transmit. The programs only read the clock, and go away
 * with the process. They need root, and Linux 5.7 with CONFIG_BPF_EVENTS and CONFIG_NET_CLS_BPF.
 */
#pragma once

#include "base/memory.h"

#include <stdint.h>
#include <sys/types.h>

enum account {
    ACCOUNT_THREAD, /* not an account: the running thread's decides */
    ACCOUNT_OTHER,
    ACCOUNT_IDLE,
    ACCOUNT_LINK,
    ACCOUNT_FIRST_HOST,
};

#define ACCOUNT_CALLS(node) (ACCOUNT_FIRST_HOST + 2 * (node))
#define ACCOUNT_SOFTIRQ(node) (ACCOUNT_CALLS(node) + 1)

struct cpu_bpf;

/* Threads of this process count as the link's until they are assigned. */
struct cpu_bpf *cpu_bpf_create(size_t node_count, struct error *err);
void cpu_bpf_free(struct cpu_bpf *bpf);
DEFINE_AUTO(cpu_bpf)

/* A thread, or a process with all its threads. ACCOUNT_THREAD forgets it. */
void cpu_bpf_assign(struct cpu_bpf *bpf, pid_t id, uint32_t account);

/* A new classifier for the interfaces of a node; -1 on failure. */
int cpu_bpf_classifier(const struct cpu_bpf *bpf, uint32_t node, struct error *err);

int64_t cpu_bpf_read_ns(const struct cpu_bpf *bpf, uint32_t account);
