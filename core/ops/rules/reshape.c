/* ops/rules/reshape.c: the same elements in another shape. */
#include "ops/rules/rules.h"

/* The element counts of two shapes, less the sizes that both have. Cancelling first keeps expressions short. */
struct counts {
    struct dim had, wanted;
};

static struct counts unshared_counts(struct step *step, const struct tensor *input, const struct tensor *result,
                                     int open)
{
    struct dim had[MAX_RANK], wanted[MAX_RANK];
    size_t had_count = (size_t)input->rank, wanted_count = 0;
    for (int i = 0; i < input->rank; i++)
        had[i] = input->shape[i];
    for (int i = 0; i < result->rank; i++) {
        struct dim size = result->shape[i];
        size_t at = 0;
        if (i == open)
            continue;
        while (at < had_count && !dim_same(had[at], size))
            at++;
        /* A size that may be 0 hides any difference between the others, unless -1 rules 0 out. */
        if (at < had_count && !dim_is_unknown(size) && (open >= 0 || holds(step, size, AT_LEAST, dim_of(1)) == YES))
            had[at] = had[--had_count];
        else
            wanted[wanted_count++] = size;
    }
    return (struct counts){dim_product(step->ctx, had, had_count), dim_product(step->ctx, wanted, wanted_count)};
}

/* The entry, or the number that it is where it stands for no size of its own: -1, or a 0 that copies. */
static struct dim entry_meant(struct step *step, const struct tensor *input, int axis, struct dim entry,
                              bool zero_copies)
{
    if (dim_is_static(entry) || !dim_has_formula(entry) ||
        (axis < input->rank && dim_same(entry, input->shape[axis])) ||
        presume(step, entry, AT_LEAST, dim_of(zero_copies)))
        return entry;
    if (zero_copies && choose(step, (struct comparison){entry, EQUAL, dim_of(0)}) == YES)
        return dim_of(0);
    need_that(step, entry, EQUAL, dim_of(-1), "the new shape has %D at axis %d, which is no size", entry, axis);
    return dim_of(-1);
}

/* The size that an entry other than -1 stands for. */
static struct dim size_asked(struct step *step, const struct tensor *input, int axis, struct dim entry,
                             bool zero_copies)
{
    if (zero_copies && dim_is(entry, 0)) {
        EXPECT(step, axis < input->rank, "the new shape copies axis %d, but %N is %T", axis, input, input);
        return input->shape[axis];
    }
    if (!dim_has_formula(entry) && holds(step, entry, AT_LEAST, dim_of(0)) == UNKNOWN)
        return any_size(step); /* it may be the -1 */
    need_that(step, entry, AT_LEAST, dim_of(0), "the new shape has %D at axis %d, which is no size", entry, axis);
    return entry;
}

struct tensor reshape_shape(struct step *step, const struct tensor *input, struct dims sizes, bool zero_copies)
{
    struct context *ctx = step->ctx;
    struct dim *shape = new_dims(ctx, (size_t)sizes.count);
    struct tensor result = with_shape(step, input, shape, sizes.count);
    int open = -1;
    for (int i = 0; i < sizes.count; i++) {
        struct dim entry = entry_meant(step, input, i, sizes.items[i], zero_copies);
        EXPECT(step, open < 0 || !dim_is(entry, -1), "the new shape has -1 at axes %d and %d, and may have only one",
               open, i);
        open = dim_is(entry, -1) ? i : open;
        shape[i] = open == i ? entry : size_asked(step, input, i, entry, zero_copies);
    }
    for (int i = 0; open >= 0 && i < sizes.count; i++)
        if (i != open)
            need_that(step, shape[i], AT_LEAST, dim_of(1),
                      "the new shape %T has both -1 and a size of 0, so -1 could be anything", &result);

    struct counts counts = unshared_counts(step, input, &result, open);
    struct dim left = open < 0 ? counts.had : dim_mod(ctx, counts.had, counts.wanted);
    struct dim right = open < 0 ? counts.wanted : dim_of(0);
    if (holds(step, left, EQUAL, right) != YES) {
        struct dim had = element_count(step, input), wanted = element_count(step, &result);
        need_that(step, left, EQUAL, right, "%N is %T, with %D elements, but %T has %s%D", input, input, had, &result,
                  open < 0 ? "" : "a multiple of ", open < 0 ? wanted : dim_negated(ctx, wanted));
    }
    if (open >= 0)
        shape[open] = dim_floordiv(ctx, counts.had, counts.wanted);
    return result;
}

struct tensor flatten_shape(struct step *step, const struct tensor *input, int first, int end)
{
    int rank = input->rank - (end - first) + 1;
    struct dim *shape = new_dims(step->ctx, (size_t)rank);
    for (int i = 0; i < rank; i++)
        if (i != first)
            shape[i] = input->shape[i < first ? i : i - 1 + end - first];
    shape[first] = end > first ? dim_product(step->ctx, input->shape + first, (size_t)(end - first)) : dim_of(1);
    return with_shape(step, input, shape, rank);
}
