/* ops/aten/paddings.c: padding and cropping. The amounts come in pairs, from the last axis backwards. */
#include "ops/aten/call.h"

#include "ops/aten/dtypes.h"
#include "ops/aten/strides.h"

enum mode { CONSTANT, REFLECT, REPLICATE, CIRCULAR };

struct padding {
    int first; /* the first axis that has amounts */
    struct dim *before, *after;
};

static struct padding padding_argument(struct step *step, const struct tensor *self)
{
    struct dims amounts = dims_argument(step, 1);
    EXPECT(step, amounts.count % 2 == 0 && amounts.count / 2 <= self->rank,
           "%A has %d entries, but must have 2 for each axis that is padded, and %N is %T", 1, amounts.count, self,
           self);
    struct padding padding = {self->rank - amounts.count / 2, NEW(step->ctx, struct dim, (size_t)self->rank),
                              NEW(step->ctx, struct dim, (size_t)self->rank)};
    for (int i = 0; i < amounts.count; i++)
        (i % 2 ? padding.after : padding.before)[self->rank - 1 - i / 2] = amounts.items[i];
    return padding;
}

/* Negative amounts crop first. If none is positive, the result is a clone of what is left. */
static void pad_constant(struct step *step)
{
    struct context *ctx = step->ctx;
    const struct tensor *self = tensor_argument(step, 0);
    struct padding padding = padding_argument(step, self);
    struct tensor result = pad_shape(step, self, padding.before, padding.after), cropped = result;
    enum truth only_crops = YES;
    for (int axis = padding.first; axis < self->rank; axis++) {
        struct dim before = padding.before[axis], after = padding.after[axis], zero = dim_of(0);
        struct dim cut = dim_add(ctx, smaller_of(step, before, zero), smaller_of(step, after, zero));
        need_that(step, dim_add(ctx, self->shape[axis], cut), AT_LEAST, zero,
                  "%N has size %D at axis %d, too little to crop by %D and %D", self, self->shape[axis], axis, before,
                  after);
        only_crops =
            truth_and(only_crops, truth_and(holds(step, before, AT_MOST, zero), holds(step, after, AT_MOST, zero)));
    }
    cropped.strides = self->strides;
    cropped = compacted(step, &cropped);
    result = formatted_like(step, result, self);
    if (only_crops == UNKNOWN && !same_strides(&cropped, &result))
        result.strides = NULL;
    emit_result(step, only_crops == YES ? cropped : result);
}

/* A reflection leaves the edge out, so it reaches one element less far than a wrap. */
static void need_within_reach(struct step *step, const struct tensor *self, int axis, struct dim amount, enum mode mode)
{
    struct dim reach = dim_sub(step->ctx, self->shape[axis], dim_of(mode == REFLECT));
    need_that(step, amount, AT_MOST, reach, "%N has size %D at axis %d, which allows padding by %D at most, not %D",
              self, self->shape[axis], axis, reach, amount);
}

/* Padding with the tensor's own elements, over 1 to 3 axes after the channels. */
static void pad_from_self(struct step *step, enum mode mode)
{
    const struct tensor *self = tensor_argument(step, 0);
    struct padding padding = padding_argument(step, self);
    int spatial = self->rank - padding.first;
    EXPECT(step, spatial >= 1 && spatial <= 3, "%A must have 2, 4 or 6 entries, but has %d", 1, 2 * spatial);
    need_rank(step, self, spatial + 1, spatial + 2);
    if (mode != CIRCULAR) {
        need_dtype_among(step, self, NUMBERS);
        need_filled(step, self, padding.first - 1);
    }
    struct tensor result = pad_shape(step, self, padding.before, padding.after);
    struct condition any_left = {0};
    for (int axis = padding.first; axis < self->rank; axis++) {
        any_left.any[any_left.count++] = (struct comparison){result.shape[axis], AT_LEAST, dim_of(mode != CIRCULAR)};
        if (mode != REPLICATE) {
            need_within_reach(step, self, axis, padding.before[axis], mode);
            need_within_reach(step, self, axis, padding.after[axis], mode);
        }
    }
    need(step, any_left, "%A leaves nothing of %N, which is %T", 1, self, self);
    emit_result(step, mode != CIRCULAR ? formatted_like(step, result, self) : contiguous(step, result));
}

/* The variant is the mode. The schema's length for `padding` says how many axes there are. */
static void pad_fixed(struct step *step)
{
    int count = dims_argument(step, 1).count;
    int64_t wanted = step->operation->signature->parameters[1].type->length;
    EXPECT(step, count == wanted, "%A must have %l entries, but has %d", 1, wanted, count);
    pad_from_self(step, variant_of(step));
}

static void pad(struct step *step)
{
    int mode = choice_argument(step, 2, (const char *const[]){"constant", "reflect", "replicate", "circular", NULL});
    struct real fill = given(step, 3) ? real_of_value(argument(step, 3)) : real_of(0);
    EXPECT(step, mode == CONSTANT || !real_is_constant(fill) || fill.factor == 0,
           "%A is for the mode \"constant\" only", 3);
    if (mode == CONSTANT)
        pad_constant(step);
    else
        pad_from_self(step, mode);
}

const struct aten_row aten_paddings[] = {
    {"pad(Tensor self, SymInt[] pad, str mode=\"constant\", float? value=None) -> Tensor", pad, AS_FIRST, STORED},
    {"constant_pad_nd(Tensor self, SymInt[] pad, Scalar value=0) -> Tensor", pad_constant, AS_FIRST, STORED, OUT},
    {"reflection_pad1d(Tensor self, SymInt[2] padding) -> Tensor", pad_fixed, AS_FIRST, NUMBERS, OUT, REFLECT},
    {"reflection_pad2d(Tensor self, SymInt[4] padding) -> Tensor", pad_fixed, AS_FIRST, NUMBERS, OUT, REFLECT},
    {"reflection_pad3d(Tensor self, SymInt[6] padding) -> Tensor", pad_fixed, AS_FIRST, NUMBERS, 0, REFLECT},
    {"replication_pad1d(Tensor self, SymInt[2] padding) -> Tensor", pad_fixed, AS_FIRST, NUMBERS, OUT, REPLICATE},
    {"replication_pad2d(Tensor self, SymInt[4] padding) -> Tensor", pad_fixed, AS_FIRST, NUMBERS, OUT, REPLICATE},
    {"replication_pad3d(Tensor self, SymInt[6] padding) -> Tensor", pad_fixed, AS_FIRST, NUMBERS, OUT, REPLICATE},
    {0},
};
