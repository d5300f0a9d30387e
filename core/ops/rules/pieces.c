/* ops/rules/pieces.c: cutting tensors along an axis, joining them and picking from them. */
#include "ops/rules/rules.h"

struct dim smaller_of(struct step *step, struct dim a, struct dim b)
{
    return holds(step, a, AT_MOST, b) == YES ? a : holds(step, b, AT_MOST, a) == YES ? b : dim_min(step->ctx, a, b);
}

struct dim larger_of(struct step *step, struct dim a, struct dim b)
{
    return holds(step, a, AT_LEAST, b) == YES ? a : holds(step, b, AT_LEAST, a) == YES ? b : dim_max(step->ctx, a, b);
}

/* ---- Slices ---- */

/* No size comes near this, so an end beyond it is an open one. Exporters write INT64_MAX, give or take a little. */
#define FAR ((int64_t)1 << 60)

/* An end of a slice as a position from `least` to `most`; unknown if data decides which side it counts from. */
static struct dim clamped(struct step *step, struct dim end, struct dim size, struct dim least, struct dim most)
{
    if (dim_is_static(end) && (end.value > FAR || end.value < -FAR))
        return end.value > 0 ? most : least;
    enum truth forward = choose(step, (struct comparison){end, AT_LEAST, dim_of(0)});
    if (forward == UNKNOWN)
        return dim_unknown();
    end = settled(step, end);
    size = settled(step, size);
    return forward == YES ? smaller_of(step, end, settled(step, most))
                          : larger_of(step, dim_add(step->ctx, end, size), least);
}

struct slice slice_of(struct step *step, struct dim size, struct dim start, struct dim end, struct dim stride)
{
    struct context *ctx = step->ctx;
    struct dim zero = dim_of(0);
    need_that(step, stride, NOT_EQUAL, zero, "the step of a slice cannot be 0");
    enum truth forward = holds(step, stride, AT_LEAST, zero);
    if (forward != UNKNOWN) {
        struct dim least = dim_of(forward == YES ? 0 : -1), most = dim_add(ctx, size, least);
        start = clamped(step, start, size, least, most);
        end = clamped(step, end, size, least, most);
    }
    if (forward == UNKNOWN || dim_is_unknown(start) || dim_is_unknown(end))
        return (struct slice){dim_unknown(), size_up_to(step, size)};
    struct dim span = larger_of(step, forward == YES ? dim_sub(ctx, end, start) : dim_sub(ctx, start, end), zero);
    if (dim_is_static(stride) && (stride.value > FAR || stride.value < -FAR))
        return (struct slice){start, smaller_of(step, span, dim_of(1))};
    return (struct slice){start, dim_ceildiv(ctx, span, forward == YES ? stride : dim_sub(ctx, zero, stride))};
}

struct dim wrap_index(struct step *step, const struct tensor *input, int axis, struct dim index)
{
    static const char outside[] = "index %D is out of range: %N has size %D at axis %d";
    struct context *ctx = step->ctx;
    struct dim size = input->shape[axis];
    need_that(step, index, AT_MOST, dim_sub(ctx, size, dim_of(1)), outside, index, input, size, axis);
    need_that(step, index, AT_LEAST, dim_negated(ctx, size), outside, index, input, size, axis);
    enum truth forward = holds(step, index, AT_LEAST, dim_of(0));
    return forward == YES ? index : forward == NO ? dim_add(ctx, index, size) : dim_unknown();
}

/* ---- Splitting and joining ---- */

void need_split(struct step *step, const struct tensor *input, int axis, struct dims sizes)
{
    struct dim total = dim_of(0);
    for (int i = 0; i < sizes.count; i++) {
        need_that(step, sizes.items[i], AT_LEAST, dim_of(0), "piece %d would have size %D", i, sizes.items[i]);
        total = dim_add(step->ctx, total, sizes.items[i]);
    }
    need_that(step, total, EQUAL, input->shape[axis], "the pieces add up to %D, but %N has size %D at axis %d", total,
              input, input->shape[axis], axis);
}

struct dims split_sizes(struct step *step, const struct tensor *input, int axis, struct dim piece, int64_t count,
                        int64_t least)
{
    struct context *ctx = step->ctx;
    EXPECT(step, count > 0, "it must make at least one piece, not %l", count);
    spend(ctx, count);
    struct dim last = dim_sub(ctx, input->shape[axis], dim_mul(ctx, piece, dim_of(count - 1)));
    need_that(step, last, AT_LEAST, dim_of(least), "%N has size %D at axis %d, too little for %l pieces of %D", input,
              input->shape[axis], axis, count, piece);
    struct dim *sizes = new_dims(ctx, (size_t)count);
    for (int64_t i = 0; i < count; i++)
        sizes[i] = i + 1 < count ? piece : last;
    return (struct dims){(int)count, sizes};
}

struct tensor concatenate_shape(struct step *step, struct tensors tensors, int axis)
{
    EXPECT(step, tensors.count > 0, "it needs at least one tensor");
    for (size_t i = 0; i < tensors.count; i++)
        EXPECT(step, tensors.items[i], "tensor %zu is missing", i);
    const struct tensor *first = tensors.items[0];
    struct dim *shape = copy_of_shape(step, first);
    for (size_t i = 1; i < tensors.count; i++) {
        const struct tensor *next = tensors.items[i];
        need_same_rank(step, first, next);
        for (int j = 0; j < first->rank; j++)
            shape[j] = j == axis ? dim_add(step->ctx, shape[j], next->shape[j])
                                 : need_equal(step, shape[j], next->shape[j],
                                              "%N has size %D at axis %d, but %N has %D; only axis %d may differ",
                                              first, shape[j], j, next, next->shape[j], axis);
    }
    return with_shape(step, first, shape, first->rank);
}

struct dim padded_size(struct step *step, struct dim size, struct dim padding)
{
    struct context *ctx = step->ctx;
    struct dim sum = dim_add(ctx, size, padding);
    struct range range = dim_range(padding);
    if (range.min != 0 || range.max < 1 || range.max == INT64_MAX)
        return sum;
    struct dim window = dim_of(range.max + 1);
    if (holds(step, dim_mod(ctx, sum, window), EQUAL, dim_of(0)) != YES)
        return sum;
    return dim_mul(ctx, window, dim_ceildiv(ctx, size, window));
}

struct tensor pad_shape(struct step *step, const struct tensor *input, const struct dim *before,
                        const struct dim *after)
{
    struct dim *shape = copy_of_shape(step, input);
    for (int i = 0; i < input->rank; i++) {
        shape[i] = padded_size(step, shape[i], dim_add(step->ctx, before[i], after[i]));
        if (dim_is_unknown(shape[i]) || (dim_has_fresh(shape[i]) && dim_range(shape[i]).min == INT64_MIN))
            shape[i] = any_size(step);
        need_that(step, shape[i], AT_LEAST, dim_of(0),
                  "%N has size %D at axis %d, which padding by %D and %D makes negative", input, input->shape[i], i,
                  before[i], after[i]);
    }
    return with_shape(step, input, shape, input->rank);
}

/* ---- Gathering ---- */

struct tensor gather_shape(struct step *step, const struct tensor *input, int axis, const struct tensor *indices)
{
    int rank = input->rank - 1 + indices->rank;
    struct dim *shape = new_dims(step->ctx, (size_t)rank);
    for (int i = 0; i < rank; i++)
        shape[i] = i < axis                   ? input->shape[i]
                   : i < axis + indices->rank ? indices->shape[i - axis]
                                              : input->shape[i + 1 - indices->rank];
    return with_shape(step, input, shape, rank);
}

void need_element_indices_fit(struct step *step, const struct tensor *input, int axis, const struct tensor *indices)
{
    need_same_rank(step, input, indices);
    for (int i = 0; i < input->rank; i++)
        if (i != axis)
            need_at_most(step, indices, input, i);
}
