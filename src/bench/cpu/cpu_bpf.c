#include "bench/cpu/cpu_bpf.h"

#include "bench/cpu/bpf.h"
#include "topo/privilege.h"

#include <errno.h>
#include <linux/pkt_cls.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* Ids in our own PID namespace are small; two that agree in these bits do not live together. */
#define THREAD_SLOTS 32768
#define NET_TX_SOFTIRQ 2
#define NET_RX_SOFTIRQ 3

/* The map's one value is the account of each thread, then one of these for each CPU. */
struct cpu_state {
    int64_t since_ns;
    uint32_t account;     /* of the stretch that is running */
    uint32_t interrupted; /* that of the stretch that an interrupt cut short */
    int64_t time_ns[];
};

/* What a boundary makes of the stretch that it begins. */
enum next_stretch {
    NEXT_THREAD,
    NEXT_SOFTIRQ,
    NEXT_PACKET,
    NEXT_INTERRUPT,
    NEXT_RESUMED,
};

/* An exit comes before its entry, so that no CPU is caught in a stretch that nothing ends. */
static const struct boundary {
    const char *tracepoint;
    enum next_stretch next;
    bool optional;
} boundaries[] = {
    {"sched_switch", NEXT_THREAD},
    {"softirq_exit", NEXT_THREAD},
    {"softirq_entry", NEXT_SOFTIRQ},
    {"netif_receive_skb", NEXT_PACKET},
    {"irq_handler_exit", NEXT_RESUMED},
    {"irq_handler_entry", NEXT_INTERRUPT},
    {"local_timer_exit", NEXT_RESUMED, .optional = true}, /* x86; elsewhere it is a plain IRQ */
    {"local_timer_entry", NEXT_INTERRUPT, .optional = true},
};

struct cpu_bpf {
    int map;
    char *memory;
    size_t memory_bytes, state_bytes;
    int32_t cpu_count, account_count;
    struct stat pid_namespace;
    int links[COUNT_OF(boundaries)];
};

enum {
    R_STATE = BPF_REG_6,
    R_ELAPSED = BPF_REG_7,
    R_ACCOUNT = BPF_REG_8,
    R_CONTEXT = BPF_REG_9
};

#define THREADS_BYTES (THREAD_SLOTS * sizeof(uint32_t))
#define FIELD(name) ((int16_t)offsetof(struct cpu_state, name))

/* Leaves this CPU's state in R_STATE. Returns a jump to land at the program's end. */
static size_t emit_find_state(struct program *p, const struct cpu_bpf *bpf)
{
    emit_call(p, BPF_FUNC_get_smp_processor_id);
    const size_t beyond = emit_jump(p, BPF_JGE, BPF_REG_0, bpf->cpu_count);
    emit_constant(p, BPF_MUL, BPF_REG_0, (int32_t)bpf->state_bytes);
    emit_map_address(p, R_STATE, bpf->map, THREADS_BYTES);
    emit_register(p, BPF_ADD, R_STATE, BPF_REG_0);
    return beyond;
}

/* Loads R_ACCOUNT by the id at `id_at` on the stack. Returns a jump taken if it has one. */
static size_t emit_look_up_id(struct program *p, const struct cpu_bpf *bpf, int16_t id_at)
{
    emit_load(p, BPF_W, BPF_REG_1, BPF_REG_10, id_at);
    emit_constant(p, BPF_AND, BPF_REG_1, THREAD_SLOTS - 1);
    emit_constant(p, BPF_LSH, BPF_REG_1, 2);
    emit_map_address(p, BPF_REG_2, bpf->map, 0);
    emit_register(p, BPF_ADD, BPF_REG_2, BPF_REG_1);
    emit_load(p, BPF_W, R_ACCOUNT, BPF_REG_2, 0);
    return emit_jump(p, BPF_JNE, R_ACCOUNT, ACCOUNT_THREAD);
}

/* Leaves the running thread's account in R_ACCOUNT. */
static void emit_thread_account(struct program *p, const struct cpu_bpf *bpf)
{
    const int16_t ids_at = -(int16_t)sizeof(struct bpf_pidns_info);
    const dev_t device = bpf->pid_namespace.st_dev;
    emit_call(p, BPF_FUNC_get_current_pid_tgid);
    emit_constant(p, BPF_MOV, R_ACCOUNT, ACCOUNT_IDLE);
    const size_t idle = emit_jump(p, BPF_JEQ, BPF_REG_0, 0);

    /* Outside our PID namespace this gives zeros, and slot 0 is never assigned. */
    emit_wide_constant(p, BPF_REG_1, major(device) << 20 | minor(device));
    emit_wide_constant(p, BPF_REG_2, bpf->pid_namespace.st_ino);
    emit_register(p, BPF_MOV, BPF_REG_3, BPF_REG_10);
    emit_constant(p, BPF_ADD, BPF_REG_3, ids_at);
    emit_constant(p, BPF_MOV, BPF_REG_4, -ids_at);
    emit_call(p, BPF_FUNC_get_ns_current_pid_tgid);
    const size_t by_thread = emit_look_up_id(p, bpf, ids_at);
    const int16_t process_at = (int16_t)(ids_at + offsetof(struct bpf_pidns_info, tgid));
    emit_load(p, BPF_W, BPF_REG_1, BPF_REG_10, process_at);
    emit_constant(p, BPF_MOV, R_ACCOUNT, ACCOUNT_LINK);
    const size_t ours = emit_jump(p, BPF_JEQ, BPF_REG_1, getpid());
    const size_t by_process = emit_look_up_id(p, bpf, process_at);
    emit_constant(p, BPF_MOV, R_ACCOUNT, ACCOUNT_OTHER);

    emit_landing(p, idle);
    emit_landing(p, by_thread);
    emit_landing(p, ours);
    emit_landing(p, by_process);
}

/* Charges the stretch that ends now. */
static void emit_charge(struct program *p, const struct cpu_bpf *bpf)
{
    emit_call(p, BPF_FUNC_ktime_get_ns);
    emit_load(p, BPF_DW, BPF_REG_1, R_STATE, FIELD(since_ns));
    emit_store(p, BPF_DW, R_STATE, FIELD(since_ns), BPF_REG_0);
    const size_t first = emit_jump(p, BPF_JEQ, BPF_REG_1, 0);
    emit_register(p, BPF_MOV, R_ELAPSED, BPF_REG_0);
    emit_register(p, BPF_SUB, R_ELAPSED, BPF_REG_1);

    emit_load(p, BPF_W, R_ACCOUNT, R_STATE, FIELD(account));
    const size_t known = emit_jump(p, BPF_JNE, R_ACCOUNT, ACCOUNT_THREAD);
    emit_thread_account(p, bpf);
    emit_landing(p, known);

    const size_t beyond = emit_jump(p, BPF_JGE, R_ACCOUNT, bpf->account_count);
    emit_constant(p, BPF_LSH, R_ACCOUNT, 3);
    emit_register(p, BPF_ADD, R_ACCOUNT, R_STATE);
    emit_load(p, BPF_DW, BPF_REG_1, R_ACCOUNT, FIELD(time_ns));
    emit_register(p, BPF_ADD, BPF_REG_1, R_ELAPSED);
    emit_store(p, BPF_DW, R_ACCOUNT, FIELD(time_ns), BPF_REG_1);
    emit_landing(p, first);
    emit_landing(p, beyond);
}

static void emit_begin_stretch(struct program *p, enum next_stretch next)
{
    switch (next) {
    case NEXT_THREAD:
        emit_constant(p, BPF_MOV, BPF_REG_1, ACCOUNT_THREAD);
        break;
    case NEXT_PACKET:
        emit_constant(p, BPF_MOV, BPF_REG_1, ACCOUNT_LINK);
        break;
    case NEXT_SOFTIRQ: {
        emit_load(p, BPF_DW, BPF_REG_2, R_CONTEXT, 0);
        emit_constant(p, BPF_MOV, BPF_REG_1, ACCOUNT_LINK);
        const size_t transmits = emit_jump(p, BPF_JEQ, BPF_REG_2, NET_TX_SOFTIRQ);
        const size_t receives = emit_jump(p, BPF_JEQ, BPF_REG_2, NET_RX_SOFTIRQ);
        emit_constant(p, BPF_MOV, BPF_REG_1, ACCOUNT_OTHER);
        emit_landing(p, transmits);
        emit_landing(p, receives);
        break;
    }
    case NEXT_INTERRUPT:
        emit_load(p, BPF_W, BPF_REG_1, R_STATE, FIELD(account));
        emit_store(p, BPF_W, R_STATE, FIELD(interrupted), BPF_REG_1);
        emit_constant(p, BPF_MOV, BPF_REG_1, ACCOUNT_OTHER);
        break;
    case NEXT_RESUMED:
        emit_load(p, BPF_W, BPF_REG_1, R_STATE, FIELD(interrupted));
        break;
    }
    emit_store(p, BPF_W, R_STATE, FIELD(account), BPF_REG_1);
}

static int attach_boundary(const struct cpu_bpf *bpf, const struct boundary *boundary)
{
    struct program p = {0};
    emit_register(&p, BPF_MOV, R_CONTEXT, BPF_REG_1);
    const size_t no_state = emit_find_state(&p, bpf);
    emit_charge(&p, bpf);
    emit_begin_stretch(&p, boundary->next);
    emit_landing(&p, no_state);
    emit_return(&p, 0);
    AUTO_CLOSE int program = bpf_load(&p, BPF_PROG_TYPE_RAW_TRACEPOINT);
    return program < 0 ? -1 : bpf_attach_tracepoint(program, boundary->tracepoint);
}

int cpu_bpf_classifier(const struct cpu_bpf *bpf, uint32_t node, struct error *err)
{
    struct program p = {0};
    const size_t no_state = emit_find_state(&p, bpf);
    emit_load(&p, BPF_W, BPF_REG_1, R_STATE, FIELD(account));
    const size_t in_thread = emit_jump(&p, BPF_JEQ, BPF_REG_1, ACCOUNT_THREAD);
    emit_constant(&p, BPF_MOV, BPF_REG_1, (int32_t)ACCOUNT_SOFTIRQ(node));
    emit_store(&p, BPF_W, R_STATE, FIELD(account), BPF_REG_1);
    emit_landing(&p, no_state);
    emit_landing(&p, in_thread);
    emit_return(&p, TC_ACT_UNSPEC);
    const int program = bpf_load(&p, BPF_PROG_TYPE_SCHED_CLS);
    if (program < 0)
        error_set_errno(err, STATUS_UNSUPPORTED, "cannot load a BPF classifier");
    return program;
}

static bool explain_refusal(struct error *err)
{
    if (errno == EPERM || errno == EACCES)
        return fail(err, STATUS_UNSUPPORTED, "tracing softirq time needs %s",
                    privilege_is_machine_root()
                        ? "BPF, which a container or the kernel's lockdown denies even to root here"
                        : "root");
    return fail_errno(err, STATUS_UNSUPPORTED,
                      "tracing softirq time needs Linux 5.7 with CONFIG_BPF_SYSCALL and "
                      "CONFIG_BPF_EVENTS");
}

/*
 * Before Linux 5.11 maps and programs count against RLIMIT_MEMLOCK, together with all others of
 * the same user, and the refusal is EPERM. Only root may lift the hard limit.
 */
static void lift_memlock_limit(void)
{
    struct rlimit limit;
    if (setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY}) < 0 &&
        getrlimit(RLIMIT_MEMLOCK, &limit) == 0)
        setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static bool set_up(struct cpu_bpf *bpf, struct error *err)
{
    lift_memlock_limit();
    bpf->map = bpf_shared_array(bpf->memory_bytes);
    if (bpf->map < 0 || stat("/proc/self/ns/pid", &bpf->pid_namespace) < 0)
        return explain_refusal(err);
    void *memory = mmap(NULL, bpf->memory_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, bpf->map, 0);
    if (memory == MAP_FAILED)
        return explain_refusal(err);
    bpf->memory = memory;
    cpu_bpf_assign(bpf, getpid(), ACCOUNT_OTHER); /* the first thread samples */

    for (size_t i = 0; i < COUNT_OF(boundaries); i++) {
        bpf->links[i] = attach_boundary(bpf, &boundaries[i]);
        if (bpf->links[i] < 0 && !(boundaries[i].optional && errno == ENOENT))
            return explain_refusal(err);
    }
    return true;
}

struct cpu_bpf *cpu_bpf_create(size_t node_count, struct error *err)
{
    AUTO(cpu_bpf) *bpf = xcalloc(1, sizeof *bpf);
    bpf->cpu_count = get_nprocs_conf();
    bpf->account_count = (int32_t)ACCOUNT_CALLS(node_count);
    bpf->state_bytes =
        roundup(sizeof(struct cpu_state) + (size_t)bpf->account_count * sizeof(int64_t), 64);
    bpf->memory_bytes = THREADS_BYTES + (size_t)bpf->cpu_count * bpf->state_bytes;
    for (size_t i = 0; i < COUNT_OF(boundaries); i++)
        bpf->links[i] = -1;
    return set_up(bpf, err) ? TAKE(bpf) : NULL;
}

void cpu_bpf_free(struct cpu_bpf *bpf)
{
    for (size_t i = 0; i < COUNT_OF(boundaries); i++)
        close_at(&bpf->links[i]);
    if (bpf->memory)
        munmap(bpf->memory, bpf->memory_bytes);
    close_at(&bpf->map);
    free(bpf);
}

void cpu_bpf_assign(struct cpu_bpf *bpf, pid_t id, uint32_t account)
{
    if (id % THREAD_SLOTS)
        ((volatile uint32_t *)bpf->memory)[id % THREAD_SLOTS] = account;
}

int64_t cpu_bpf_read_ns(const struct cpu_bpf *bpf, uint32_t account)
{
    int64_t sum_ns = 0;
    for (int32_t cpu = 0; cpu < bpf->cpu_count; cpu++) {
        const volatile struct cpu_state *state =
            (const void *)(bpf->memory + THREADS_BYTES + (size_t)cpu * bpf->state_bytes);
        sum_ns += state->time_ns[account];
    }
    return sum_ns;
}
