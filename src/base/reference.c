/*
 * Three parts, in about the proportions that TCP's cost was seen to follow: a walk through more
 * code than the first cache keeps, loads that wait for one another, and arithmetic that is limited
 * by the core's width. Raise the number in reference_version with any change to them.
 */
#include "base/reference.h"

#include "base/clock.h"

#include <sys/param.h>

/* A timing this many times the least was interrupted, and counts as no longer. */
#define LONGEST_RATIO 6

#define PAGES 8
#define STRIDE (4096 + 64) /* another page and another cache set */
#define ADDITIONS 2000

/* Keeps the compiler from knowing a value, and so from removing the work on it. */
#define OPAQUE(value) __asm__ volatile("" : "+r"(value))

#define DEFINE_STEP(n)                                                           \
    static __attribute__((noinline, aligned(256))) uint64_t step_##n(uint64_t x) \
    {                                                                            \
        if (x >> (n) % 13 & 1) {                                                 \
            x = x * (2 * (n) + 3) + 1;                                           \
            OPAQUE(x);                                                           \
        } else {                                                                 \
            x ^= x >> ((n) % 7 + 3);                                             \
        }                                                                        \
        return x + (n);                                                          \
    }
#define CALL_STEP(n) x = step_##n(x);
#define TIMES_8(F, n) F(n##0) F(n##1) F(n##2) F(n##3) F(n##4) F(n##5) F(n##6) F(n##7)
#define TIMES_32(F, n) TIMES_8(F, n##0) TIMES_8(F, n##1) TIMES_8(F, n##2) TIMES_8(F, n##3)
#define TIMES_128(F) TIMES_32(F, 1) TIMES_32(F, 2) TIMES_32(F, 3) TIMES_32(F, 4)

TIMES_128(DEFINE_STEP)

static void walk_code(void)
{
    uint64_t x = 1;
    OPAQUE(x);
    TIMES_128(CALL_STEP)
    OPAQUE(x);
}

static void chase_loads(void)
{
    /* Not all zeros, or every page would be the kernel's one page of them. */
    static const volatile uint8_t memory[PAGES * STRIDE] = {PAGES};
    size_t page = 0;
    for (int i = 0; i < PAGES; i++)
        page = (5 * page + 1 + memory[page * STRIDE]) % PAGES;
}

static void add_in_parallel(void)
{
    uint64_t a = 1;
    uint64_t b = 2;
    uint64_t c = 3;
    uint64_t d = 4;
    for (uint64_t i = 0; i < ADDITIONS; i++) {
        a += i;
        b ^= i;
        c += a;
        d ^= b;
        __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d));
    }
}

/* Aligned, since a loop's speed depends on where it lies, and the linker would move it. */
static __attribute__((noinline, aligned(256))) void work(void)
{
    add_in_parallel();
    chase_loads();
    walk_code();
}

void reference_sample(struct reference *reference)
{
    if (!reference->enabled)
        return;
    const int64_t start_ns = clock_now_ns();
    if (start_ns < reference->due_ns)
        return;
    work();
    const int64_t took_ns = clock_now_ns() - start_ns;
    reference->due_ns = start_ns + reference->period_ns;
    /* The first takes the page faults. */
    const int64_t least_ns = reference->least_ns;
    reference->least_ns = least_ns ? MIN(least_ns, took_ns) : took_ns;
    if (!least_ns)
        return;
    reference->total_ns += MIN(took_ns, LONGEST_RATIO * least_ns);
    reference->count++;
}

const char *reference_version(void)
{
#ifdef __OPTIMIZE__
    return "1, optimized by " __VERSION__;
#else
    return "1, compiled by " __VERSION__;
#endif
}
