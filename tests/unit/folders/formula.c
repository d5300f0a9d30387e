/* tests/unit/folders/formula.c: formulas and patterns give what Python gives, and every architecture can be read. */
#include "folders/blueprint.h"
#include "tests/unit/support.h"

static const char *value_of(struct context *ctx, const char *formula)
{
    static const char config[] = "{\"n\": 7, \"none\": null, \"sizes\": [3, 1, 2], \"text\": {\"act\": \"gated-gelu\"},"
                                 " \"top\": {\"__float__\": \"Infinity\"}}";
    static const char definitions[] =
        "key absent = n + 1\nlet twice(i) = 1 if i < 1 else (2*twice(i - 1))%1000\nlet loop = loop";
    const struct architecture *architecture =
        architecture_parse(ctx, (struct file){definitions, sizeof definitions - 1});
    struct evaluator evaluator = {ctx, architecture, json_parse(ctx, config, sizeof config - 1, "the config")};
    struct line_reader line = {ctx, formula};
    const char *text = datum_text(ctx, evaluate(&evaluator, line_formula(&line), NULL));
    cr_assert_eq(line_peek(&line), 0, "%s", formula);
    return text;
}

ENGINE_TEST(formula, values_are_pythons)
{
    static const char *const rows[][2] = {
        {"[-n//2, -n%2, n%-2, -2**2, 2**3**2]", "[-4, 1, -1, -4, 512]"},
        {"[n/2, 7.5//2, 2**-1, int(-3.9), round(2.5), round(3.5)]", "[3.5, 3.0, 0.5, -3, 2, 4]"},
        {"int(100*0.53)", "53"},
        {"[sizes[-1], sizes[1:], sizes[:-5], sorted(sizes), *reversed(sizes)]", "[2, [1, 2], [], [1, 2, 3], 2, 1, 3]"},
        {"[*[i, n] for i in range(3) if i != 1]", "[0, 7, 2, 7]"},
        {"[min(sizes), max(n, 9), sum(sizes), prod([]), position(sizes, 1)]", "[1, 9, 6, 1, 1]"},
        {"[1 == 1.0, true == 1, none == 0, not n in sizes, \"act\" in text]", "[true, true, false, true, true]"},
        {"split(text.act, '-')[0] + str(n)", "\"gated7\""},
        {"[absent, get(absent, 1), get(none, 1), has(none), has(text.n)]", "[8, 1, null, true, false]"},
        {"top is float and top > 1e300", "true"},
        {"twice(1000)", "376"},
    };
    for (size_t i = 0; i < COUNT(rows); i++)
        cr_expect_str_eq(value_of(ctx, rows[i][0]), rows[i][1]);
}

ENGINE_TEST(formula, what_raises_is_undefined)
{
    static const char *const raising[] = {"n//0",     "n/0",  "sizes[3]",     "none + 1",   "lacking",      "2**64",
                                          "none < 1", "loop", "not sizes[9]", "? and true", "1 if ? else 1"};
    for (size_t i = 0; i < COUNT(raising); i++)
        cr_expect_str_eq(value_of(ctx, raising[i]), "?", "%s", raising[i]);
    cr_expect_str_eq(value_of(ctx, "[? and false, n//0 or true]"), "[false, true]");
}

static const char *found_by(struct context *ctx, const char *source, const char *text)
{
    struct pattern *pattern = pattern_compile(ctx, source);
    struct pattern_match match;
    if (!pattern || !pattern_find(ctx, pattern, text, PATTERN_ANYWHERE, &match))
        return pattern ? "nothing" : "unread";
    return formatted(ctx, "%.*s|%.*s", (int)(match.end - match.start), text + match.start,
                     (int)(match.group_end - match.group_start), text + match.group_start);
}

ENGINE_TEST(pattern, matches_are_pythons)
{
    static const char *const rows[][3] = {
        {"layers\\.(\\d+)\\.", "model.layers.12.mlp", "layers.12.|12"},
        {"(a|ab)(c|bcd)", "abcd", "abcd|a"},
        {"(.+?)\\.", "a.b.c", "a.|a"},
        {"^model(?!\\.(visual|text))", "model.visual.x", "nothing"},
        {"(?<!decoder\\.)norm", "decoder.norm.norms", "norm|"},
        {"[^.\\d]{2,3}$", "a.1bcde", "cde|"},
        {"x{,2}y{", "xxxy{", "xxy{|"},
        {"(a*)*b", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaacb", "b|"},
        {"\\bq\\b", "qq.q", "q|"},
        {"(?i)a", "a", "unread"},
        {"(a)\\1", "aa", "unread"},
        {"(?<=a+)b", "ab", "unread"},
        {"a**", "a", "unread"},
        {"(a", "a", "unread"},
    };
    for (size_t i = 0; i < COUNT(rows); i++)
        cr_expect_str_eq(found_by(ctx, rows[i][0], rows[i][1]), rows[i][2], "%s gives %s", rows[i][0],
                         found_by(ctx, rows[i][0], rows[i][1]));
}

ENGINE_TEST(architecture, every_one_is_found_and_can_be_drawn)
{
    name_vector names = architecture_names(ctx);
    cr_assert_gt(names.count, 500);
    cr_assert_null(architecture_named(ctx, "llam"));
    for (size_t i = 0; i < names.count; i++) {
        json_t *empty = json_own(ctx, json_object());
        struct scratch_mark mark = scratch_mark(ctx);
        const struct architecture *architecture = architecture_named(ctx, names.items[i]);
        cr_assert(architecture && !strcmp(architecture->name, names.items[i]), "%s", names.items[i]);
        const struct blueprint *blueprint =
            blueprint_draw((struct evaluator){ctx, architecture, empty}, architecture->classes.items[0]);
        cr_assert(blueprint->obstacle.verdict != YES || blueprint->weights.count, "%s", names.items[i]);
        scratch_rewind(ctx, mark);
    }
}
