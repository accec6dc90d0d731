#include "noise.h"
#include "unit.h"

#include "analyze/parts.h"
#include "base/random.h"

#include <math.h>

#define POINTS 6
static const double windows[POINTS] = {90, 180, 360, 540, 720, 1260};

struct cost {
    double per_segment_in_flight, per_square;
    double thinning; /* how many times more an ACK covers at the largest window */
    double noise;
};

static struct scaling *fit(struct arena *arena, struct cost cost, struct random *random)
{
    struct scaling_point points[POINTS];
    for (size_t i = 0; i < POINTS; i++) {
        const double x = windows[i];
        const double segments =
            2 * (1 + cost.thinning * (x - windows[0]) / (windows[POINTS - 1] - windows[0]));
        const double ns =
            4000 + 3000 * segments + cost.per_segment_in_flight * x + cost.per_square * x * x;
        points[i] = (struct scaling_point){
            x, ns * (random ? 1 + cost.noise * random_normal(random) : 1), 1448 * segments};
    }
    return scaling_fit(arena, points, POINTS, !random);
}

static void assert_growth(struct cost cost, const char *growth)
{
    AUTO(arena) *arena = arena_new();
    const struct scaling *entry = fit(arena, cost, NULL);
    ck_assert_str_eq(growth_name(entry->growth), growth);
}

START_TEST(shapes_are_told_apart)
{
    assert_growth((struct cost){0}, "flat");
    assert_growth((struct cost){.per_segment_in_flight = 50}, "linear");
    assert_growth((struct cost){.per_segment_in_flight = 3}, "linear");
    assert_growth((struct cost){.per_square = 0.05}, "superlinear");

    AUTO(arena) *arena = arena_new();
    const struct scaling *entry = fit(arena, (struct cost){.per_segment_in_flight = 50}, NULL);
    ck_assert_double_eq_tol(entry->slope_ns_per_segment, 50, 1e-6);
    ck_assert_double_eq_tol(entry->intercept_ns, 10000, 1e-3);
}

START_TEST(thinned_acks_are_not_growth)
{
    assert_growth((struct cost){.thinning = 10}, "flat");
}

static int count_verdicts(struct cost cost, const char *growth)
{
    struct random random = random_stream(1, 0);
    int count = 0;
    for (int trial = 0; trial < 1000; trial++) {
        AUTO(arena) *arena = arena_new();
        const struct scaling *entry = fit(arena, cost, &random);
        count += strcmp(growth_name(entry->growth), growth) == 0;
    }
    return count;
}

START_TEST(noise_passes_for_neither_answer)
{
    const struct cost flat = {.noise = 0.08};
    const struct cost walk = {.per_segment_in_flight = 50, .noise = 0.08};
    ck_assert_int_eq(count_verdicts(flat, "linear") + count_verdicts(flat, "superlinear"), 0);
    ck_assert_int_eq(count_verdicts(walk, "flat"), 0);
    ck_assert_int_gt(count_verdicts(flat, "flat"), 850);
    ck_assert_int_gt(count_verdicts(walk, "linear"), 950);
    ck_assert_int_gt(count_verdicts((struct cost){.noise = 0.4}, "unclear"), 600);
}

START_TEST(too_little_is_no_answer)
{
    AUTO(arena) *arena = arena_new();
    const struct scaling_point narrow[] = {{100, 1e4, 2896}, {120, 1e4, 2896}, {150, 1e4, 2896}};
    ck_assert_ptr_null(scaling_fit(arena, narrow, 3, true));
    const struct scaling_point two[] = {{100, 1e4, 2896}, {1000, 1e4, 2896}};
    const struct scaling *entry = scaling_fit(arena, two, 2, true);
    ck_assert_str_eq(growth_name(entry->growth), "unclear");
}

/* RFC 9438's table of mean windows at 100 ms. */
START_TEST(the_cubic_model_matches_its_rfc)
{
    static const double segments[] = {12, 38, 187, 1054};
    for (int i = 0; i < 4; i++)
        ck_assert_double_eq_tol(model_cubic_bps(1, 0.1, pow(10, -2 - i)) / 8 * 0.1, segments[i],
                                0.8);
}

UNIT_SUITE("scaling")
{
    tcase_add_test(tests, shapes_are_told_apart);
    tcase_add_test(tests, thinned_acks_are_not_growth);
    tcase_add_test(tests, noise_passes_for_neither_answer);
    tcase_add_test(tests, too_little_is_no_answer);
    tcase_add_test(tests, the_cubic_model_matches_its_rfc);
}
