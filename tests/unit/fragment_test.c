/* Fragments of a kernel's configuration, as people type them. */
#include "base/memory.h"
#include "kernel/tree/fragment.h"
#include "unit.h"

#define OFF "# CONFIG_A is not set\n"

static const char *const lines[][2] = {
    {"", ""},
    {"# CONFIG_A=y\n\n# CONFIG_A is not needed", ""},
    {"CONFIG_A=m\n  CONFIG_B = Y ", "CONFIG_A=y\nCONFIG_B=y\n"},
    {"CONFIG_A=m # for the test\nCONFIG_HZ=250#ticks", "CONFIG_A=y\nCONFIG_HZ=250\n"},
    {"\u00a0CONFIG_A\u00a0=\u00a0y\u200b", "CONFIG_A=y\n"},
    {"CONFIG_A= \"x\u00a0#\\\"=\" # \"why\"", "CONFIG_A=\"x\u00a0#\\\"=\"\n"},
    {"#CONFIG_A is not settable\n# CONFIG_A is not set by default", ""},
    {"CONFIG_A=N", OFF},
    {"# CONFIG_A is not set # too slow", OFF},
    {"# CONFIG_A is not set", OFF},
    {"#CONFIG_A  is\tnot set", OFF},
    {"#\u00a0CONFIG_A\u00a0is\u00a0not\u00a0set", OFF},
};

START_TEST(a_line_is_read_as_it_was_meant)
{
    AUTO_FREE char *fragment = fragment_parse(lines[_i][0], &(struct error){0});
    ck_assert_str_eq(fragment, lines[_i][1]);
}

START_TEST(a_mistake_is_named_with_its_line)
{
    struct error err = {0};
    ck_assert_ptr_null(fragment_parse("CONFIG_A=y\nCONFIG_B y", &err));
    ck_assert_str_eq(err.text, "line 2: \"CONFIG_B y\" is not like CONFIG_MPTCP=y");
}

START_TEST(options_that_kconfig_overruled_are_listed)
{
    ck_assert_ptr_null(fragment_unmet(OFF "CONFIG_B=y\n", "#\nCONFIG_AB=y\nCONFIG_B=y\n"));
    ck_assert_ptr_null(fragment_unmet(OFF "CONFIG_A=y\n", "#\nCONFIG_A=y\n"));
    ck_assert_ptr_null(fragment_unmet("CONFIG_A=y\n" OFF, "#\n" OFF));
    AUTO_FREE char *unmet = fragment_unmet(OFF "CONFIG_B=y\n", "#\nCONFIG_A=y\nCONFIG_BA=y\n");
    ck_assert_str_eq(unmet, "CONFIG_A=n, CONFIG_B=y");
}

UNIT_SUITE("fragment")
{
    tcase_add_loop_test(tests, a_line_is_read_as_it_was_meant, 0, COUNT_OF(lines));
    tcase_add_test(tests, a_mistake_is_named_with_its_line);
    tcase_add_test(tests, options_that_kconfig_overruled_are_listed);
}
