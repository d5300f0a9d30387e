/* The laws of types, over random ones. */
#include "parse/parse.h"
#include "tests/unit/support.h"
#include "tests/unit/types/random.h"
#include "types/map.h"
#include "types/match.h"
#include "types/print.h"
#include "types/relation.h"

enum { ROUNDS = 6000 };

/* Each round is a job of its own. */
static bool next_round(struct context *ctx, int round, int count)
{
    context_restart(ctx);
    return round < count;
}

#define TEXT(type) type_text(ctx, type)

static bool fits(struct context *ctx, const struct type *sub, const struct type *super)
{
    return type_subtype(ctx, sub, super, NULL);
}

static const struct type *rebuilt(struct context *ctx, const struct type *type)
{
    if (type->kind == KIND_TENSOR)
        return type_tensor(ctx, &type->tensor);
    const struct type **parts = NEW(ctx, const struct type *, type->count);
    for (size_t i = 0; i < type->count; i++)
        parts[type->kind == KIND_UNION ? type->count - 1 - i : i] = rebuilt(ctx, type->parts[i]);
    return type_with_parts(ctx, type, parts);
}

ENGINE_TEST(type_laws, identical_types_and_only_those_are_one_pointer)
{
    for (int round = 0; next_round(ctx, round, ROUNDS); round++) {
        const struct type *type = random_type(ctx, 3), *other = random_neighbour(ctx, type);
        cr_assert_eq(rebuilt(ctx, type), type, "%s", TEXT(type));
        cr_assert_eq(type == other, !strcmp(TEXT(type), TEXT(other)), "%s and %s", TEXT(type), TEXT(other));
    }
}

ENGINE_TEST(type_laws, common_containers_are_shared_between_contexts)
{
    static const char *const texts[] = {"List[Tensor]", "List[Optional[Tensor]]", "List[int]", "List[SymInt]",
                                        "List[number]", "Optional[Tensor]",       "Tensor",    "None"};
    for (size_t i = 0; i < COUNT(texts); i++) {
        const struct type *before = type_from(ctx, texts[i]);
        context_forget(ctx);
        struct text schema = {.ctx = ctx};
        type_write_schema(&schema, before);
        cr_expect_str_eq(TEXT(before), texts[i]);
        cr_expect_str_eq(type_schema_text(ctx, before), text_end(&schema));
        cr_expect_eq(type_from(ctx, texts[i]), before);
    }
}

ENGINE_TEST(type_laws, text_parses_back_under_any_rules)
{
    for (int round = 0; next_round(ctx, round, ROUNDS); round++) {
        const struct type *type = random_neighbour(ctx, random_type(ctx, 3));
        const struct type *back = parse_type(ctx, TEXT(type), strlen(TEXT(type)), (enum rules)(round % 4));
        cr_assert_eq(back, type, "%s reads as %s", TEXT(type), TEXT(back));
    }
}

ENGINE_TEST(type_laws, subtyping_is_a_preorder)
{
    int chains = 0;
    for (int round = 0; next_round(ctx, round, 4 * ROUNDS); round++) {
        const struct type *a = random_type(ctx, round % 3), *b = random_neighbour(ctx, a),
                          *c = random_neighbour(ctx, b);
        cr_assert(fits(ctx, a, a) && fits(ctx, a, type_plain(KIND_ANY)));
        if (fits(ctx, a, b) && fits(ctx, b, c)) {
            chains += a != b && b != c;
            cr_assert(fits(ctx, a, c), "%s, %s, %s", TEXT(a), TEXT(b), TEXT(c));
        }
    }
    cr_assert_gt(chains, ROUNDS / 2);
}

ENGINE_TEST(type_laws, equality_is_symmetric_and_implies_subtyping)
{
    for (int round = 0; next_round(ctx, round, 4 * ROUNDS); round++) {
        const struct type *a = random_type(ctx, round % 3), *b = random_neighbour(ctx, a);
        bool equal = type_equal(ctx, a, b, NULL);
        cr_assert_eq(equal, type_equal(ctx, b, a, NULL), "%s and %s", TEXT(a), TEXT(b));
        cr_assert(!equal || fits(ctx, a, b), "%s and %s", TEXT(a), TEXT(b));
    }
}

ENGINE_TEST(type_laws, asking_why_never_changes_a_verdict_and_a_no_names_both_sides)
{
    for (int round = 0; next_round(ctx, round, 4 * ROUNDS); round++) {
        const struct type *a = random_type(ctx, 2), *b = random_neighbour(ctx, a);
        const struct type *found = round % 4 < 2 ? a : b, *expected = found == a ? b : a;
        enum variance variance = round % 2 ? COVARIANT : INVARIANT;
        struct why why = {0};
        bool holds = type_fits(ctx, found, expected, variance, &why);
        cr_assert_eq(holds, type_fits(ctx, found, expected, variance, NULL), "%s and %s", TEXT(found), TEXT(expected));
        cr_assert(holds || (why.expected && why.found), "%s and %s", TEXT(found), TEXT(expected));
    }
}

/* Unlike type_unshaped(), this also erases a tensor that may be undefined. */
static const struct type *bare_tensor(struct context *ctx, const struct type *leaf, void *unused)
{
    (void)ctx, (void)leaf, (void)unused;
    return type_any_tensor();
}

ENGINE_TEST(type_laws, unify_is_an_upper_bound_once_shapes_are_erased)
{
    int unified_count = 0;
    for (int round = 0; next_round(ctx, round, 4 * ROUNDS); round++) {
        const struct type *first = random_type(ctx, round % 3);
        const struct type *types[] = {random_neighbour(ctx, first), random_neighbour(ctx, first), first};
        size_t count = random_between(2, 3);
        struct unify_options options = {.default_to_union = round % 5 == 0};
        struct why why = {0};
        const struct type *unified = type_unify(ctx, types, count, options, &why);
        cr_assert_eq(unified, type_unify(ctx, types, count, options, NULL));
        cr_assert(unified || (!options.default_to_union && why.expected && why.found), "%s and %s", TEXT(types[0]),
                  TEXT(types[1]));
        unified_count += unified != NULL;
        for (size_t i = 0; unified && i < count; i++)
            cr_assert(fits(ctx, type_map(ctx, types[i], HAS_SHAPES, bare_tensor, NULL),
                           type_map(ctx, unified, HAS_SHAPES, bare_tensor, NULL)),
                      "%s is no bound of %s", TEXT(unified), TEXT(types[i]));
    }
    cr_assert_gt(unified_count, ROUNDS);
}

ENGINE_TEST(type_laws, a_merge_of_tensors_is_a_supertype_of_both)
{
    for (int round = 0; next_round(ctx, round, 4 * ROUNDS); round++) {
        const struct type *pair[] = {random_tensor(ctx), random_tensor(ctx)};
        const struct type *merged = type_unify(ctx, pair, 2, (struct unify_options){0}, NULL);
        cr_assert(fits(ctx, pair[0], merged) && fits(ctx, pair[1], merged), "%s and %s give %s", TEXT(pair[0]),
                  TEXT(pair[1]), TEXT(merged));
    }
}

/* Unions this large go through the index of types/cover.h, which must miss nothing that trying every pair finds. */
ENGINE_TEST(type_laws, a_union_holds_its_members_and_keeps_none_that_another_covers)
{
    for (int round = 0; next_round(ctx, round, 300); round++) {
        const struct type *members[60];
        for (size_t i = 0; i < COUNT(members); i++) {
            do
                members[i] = i % 2 ? random_neighbour(ctx, members[i - 1]) : random_type(ctx, 2);
            while (members[i]->kind == KIND_ANY);
        }
        const struct type *all = type_union(ctx, members, COUNT(members));
        for (size_t i = 0; i < COUNT(members); i++)
            cr_assert(fits(ctx, members[i], all), "%s", TEXT(members[i]));
        cr_assert(fits(ctx, type_union(ctx, members, COUNT(members) / 2), all));
        cr_assert_null(type_subtract(ctx, all, members, COUNT(members)));

        type_vector kept = {0};
        type_add_members(ctx, all, &kept);
        for (size_t i = 0; i < kept.count; i++)
            for (size_t j = 0; j < kept.count; j++)
                if (i != j && fits(ctx, kept.items[i], kept.items[j]))
                    cr_assert_fail("%s covers %s", TEXT(kept.items[j]), TEXT(kept.items[i]));
    }
}

static bool mentions(const char *text, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strstr(text, words[i]))
            return true;
    return false;
}

ENGINE_TEST(type_laws, what_matches_is_a_subtype_of_the_formal_filled_in)
{
    /* A tuple may match a list, and an unknown size a name, without being subtypes. */
    static const char *const lenient[] = {"Tuple", "?", "..."};
    int matches = 0;
    for (int round = 0; next_round(ctx, round, 4 * ROUNDS); round++) {
        const struct type *actual = random_type(ctx, round % 3), *formal = random_neighbour(ctx, actual);
        struct match match;
        struct why why = {0};
        enum truth verdict = match_types(ctx, &formal, &actual, 1, &match, &why);
        cr_assert_eq(verdict, match_types(ctx, &formal, &actual, 1, &match, NULL));
        cr_assert(verdict == YES || (why.expected && why.found), "%s for %s", TEXT(actual), TEXT(formal));
        cr_assert(verdict == YES || formal->traits & (HAS_VARIABLES | HAS_NAMED_DIMS) || !fits(ctx, actual, formal));
        const struct type *filled = verdict == YES ? match_fill(ctx, &match, formal) : NULL;
        if (filled && !mentions(TEXT(actual), lenient, COUNT(lenient))) {
            matches += filled != formal;
            cr_assert(fits(ctx, actual, filled), "%s matches %s as %s", TEXT(actual), TEXT(formal), TEXT(filled));
        }
    }
    cr_assert_gt(matches, 50);
}
