/* tests/unit/base/fold.c: folded names stand for exactly the names given. */
#include "base/fold.h"
#include "base/text.h"
#include "tests/unit/support.h"

static const char *folded(struct context *ctx, const char *names)
{
    struct folded_name *rows = NEW(ctx, struct folded_name, strlen(names));
    size_t given = 0;
    for (char *rest = formatted(ctx, "%s", names); rest;)
        rows[given++].name = strsep(&rest, " ");
    struct text out = {.ctx = ctx};
    for (size_t i = 0, count = fold_names(ctx, rows, given); i < count; i++)
        text_printf(&out, "%s%s", i ? " " : "", rows[i].name);
    return text_end(&out);
}

ENGINE_TEST(fold, examples)
{
    cr_assert_str_eq(folded(ctx, "h.10.w h.2.w h.0.w h.1.w h.9.w"), "h.{0..2,9..10}.w");
    cr_assert_str_eq(folded(ctx, "h.0.e.0 h.0.e.1 h.1.e.0 h.1.e.1 h.2.e.0"), "h.{0..2}.e.0 h.{0..1}.e.1");
    cr_assert_str_eq(folded(ctx, "layer_1/w layer_2/w conv1 conv2"), "conv1 conv2 layer_{1..2}/w");
    cr_assert_str_eq(folded(ctx, "h.01 h.02"), "h.01 h.02");
}

/* Marks each name that the pattern stands for, and returns how many that is. Numbers have one digit. */
static size_t expand(struct context *ctx, const char *pattern, struct table *names, const void *kind)
{
    const char *open = strchr(pattern, '{');
    if (!open) {
        cr_assert_null(table_put_name(ctx, names, pattern, kind));
        return 1;
    }
    const char *close = strchr(open, '}');
    size_t count = 0;
    for (const char *at = open + 1; at < close; at += at[1] == '.' ? 5 : 2)
        for (int digit = at[0] - '0'; digit <= at[at[1] == '.' ? 3 : 0] - '0'; digit++)
            count +=
                expand(ctx, formatted(ctx, "%.*s%d%s", (int)(open - pattern), pattern, digit, close + 1), names, kind);
    return count;
}

ENGINE_TEST(fold, rows_are_exact)
{
    static const char kinds[2];
    for (int round = 0; round < 200; round++) {
        VECTOR(struct folded_name) given = {0};
        for (int i = 0; i < 6 * 4 * 3; i++)
            if (random_between(0, 4))
                PUSH(ctx, &given,
                     {formatted(ctx, "%d.e_%d.%d", i / 12, i / 3 % 4, i % 3), &kinds[!random_between(0, 6)]});
        struct folded_name *rows = scratch_copy(ctx, given.items, given.count * sizeof *rows);
        struct table names = {0};
        for (size_t i = 0, count = fold_names(ctx, rows, given.count); i < count; i++)
            cr_assert_eq(expand(ctx, rows[i].name, &names, rows[i].kind), rows[i].count);
        cr_assert_eq(names.count, given.count);
        for (size_t i = 0; i < given.count; i++)
            cr_assert_eq(table_get_name(ctx, &names, given.items[i].name), given.items[i].kind);
    }
}
