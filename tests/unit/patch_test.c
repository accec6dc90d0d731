/* Which lines of a diff are changes to code. */
#include "unit.h"

#include "kernel/source/patch.h"

#include <stdlib.h>

#define HEAD "diff --git a/f.c b/f.c\nindex 1..2 100644\n--- a/f.c\n+++ b/f.c\n@@ -1,9 +1,9 @@\n"

/* As "f.c -2 f.c +2 +3": the removed lines, and then the added.
 * A line has ! if the configuration leaves it out, and =NAME if it defines that. */
static const char *changed_lines(struct arena *arena, const char *diff)
{
    struct patch_parser parser = {arena, {NULL, "\nCONFIG_ON=y\n# CONFIG_OFF is not set\n"}};
    char *rest = arena_adopt(arena, xstrdup(diff));
    for (char *line; (line = strsep(&rest, "\n"));)
        patch_parse_line(&parser, line);
    const struct patch patch = patch_parse_end(&parser);
    const char *text = "";
    LIST_EACH (file, &patch) {
        for (enum when when = BEFORE; when <= AFTER; when++) {
            if (file->lines[when].count)
                text = arena_printf(arena, "%s %s", text, file->paths[when]);
            LIST_EACH (line, &file->lines[when])
                text = arena_printf(arena, "%s %c%d%s%s%s", text, when == BEFORE ? '-' : '+',
                                    line->source.number, line->source.excluded ? "!" : "",
                                    line->source.defines ? "=" : "", line->source.defines ?: "");
        }
    }
    return text + (*text == ' ');
}

static const struct {
    const char *diff, *lines;
} diffs[] = {
    {HEAD " a;\n-b;\n+c;\n+d;\n e;", "f.c -2 f.c +2 +3"},
    {HEAD " a;\n+\n+/* b; */\n+// c;\n+#include <d.h>\n e;", ""},
    {HEAD " /*\n- * a;\n+ * b;\n  */\n+c;", "f.c +4"},
    {HEAD "-a(b,c);\n+\ta(b, c); /* d */", ""},
    {HEAD "-a;\n-b;\n-c;\n+a; /* x */\n+B;\n+ c;", "f.c -2 f.c +2"},
    {HEAD "-a(\"/* b c\");\n+a(\"/* bc\");\n+d;", "f.c -1 f.c +1 +2"},
    {HEAD " a('\"');\n+/* b */\n+c;", "f.c +3"},
    /* Code that a comment now covers is gone, though its own line is not in the diff. */
    {HEAD " a;\n+/*\n b;\n+*/\n c;", "f.c -2"},
    {HEAD "-/*\n b;\n-*/\n c;", "f.c +1"},
    {HEAD " #ifdef CONFIG_OFF\n+a;\n #else\n+b;\n #endif\n+c;", "f.c +2! +4 +6"},
    {HEAD " #if IS_ENABLED(CONFIG_ON)\n+a;\n # ifndef CONFIG_ON /* x */\n+b;\n #endif\n+c;",
     "f.c +2 +4! +6"},
    {HEAD " #if defined(CONFIG_OFF) || defined(X)\n+a;\n #else\n+b;", "f.c +2 +4"},
    {HEAD " #define A(x) \\\n+\t(x)\n+b;", "f.c +2=A +3"},
    {HEAD "+static const int gain\t= 2;\n+\tFLAG_2 = 4,\n+\ta = 1;\n+\tb->C = 1;",
     "f.c +1=gain +2=FLAG_2 +3 +4"},
    /* These are a decrement and an increment, and no headers. */
    {HEAD "--- a/2;\n+++ b/2;", "f.c -1 f.c +1"},
    {HEAD "-a;\n\\ No newline at end of file\n+a;", ""},
    {"diff --git a/o.c b/n.c\nrename from o.c\nrename to n.c\n--- a/o.c\n+++ b/n.c\n@@ -1 +1 @@\n"
     "-a;\n+b;\n" HEAD " a;\n+b;",
     "o.c -1 n.c +1 f.c +2"},
    {"diff --git a/a b.c b/a b.c\n--- /dev/null\n+++ b/a b.c\t\n@@ -0,0 +1 @@\n+a;", "a b.c +1"},
};

START_TEST(only_code_counts)
{
    AUTO(arena) *arena = arena_new();
    ck_assert_str_eq(changed_lines(arena, diffs[_i].diff), diffs[_i].lines);
}

START_TEST(a_line_knows_where_its_statement_began)
{
    static const char *const lines[] = {
        "a(b,", "  c(), /* ) */", "  D);", "e =", "  F;", "if (g)", "  h;"};
    static const int statements[] = {1, 1, 1, 4, 4, 6, 7};
    AUTO(arena) *arena = arena_new();
    struct source_reader reader = {arena};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        ck_assert_int_eq(source_read_line(&reader, lines[i]).statement, statements[i]);
}

UNIT_SUITE("patch")
{
    tcase_add_loop_test(tests, only_code_counts, 0, COUNT_OF(diffs));
    tcase_add_test(tests, a_line_knows_where_its_statement_began);
}
