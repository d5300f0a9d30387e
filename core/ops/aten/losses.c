/* ops/aten/losses.c: loss functions. */
#include "ops/aten/call.h"

#include "ops/aten/dtypes.h"
#include "ops/aten/strides.h"

enum { UNREDUCED, MEAN };

static void emit_loss(struct step *step, struct tensor losses, enum dtype dtype)
{
    bool reduced = int_argument(step, position_of(step, ROLE_REDUCTION)) != UNREDUCED;
    emit_typed(step, reduced ? contiguous(step, tensor_of(step, NULL, 0)) : losses, dtype);
}

static struct tensor pairs_of(struct step *step, const struct tensor *first, const struct tensor *second)
{
    const struct tensor *both[] = {first, second};
    return ordered_like(step, broadcast_shape(step, both, 2), (struct tensors){2, both});
}

static void distance_loss(struct step *step)
{
    emit_loss(step, pairs_of(step, tensor_argument(step, 0), tensor_argument(step, 1)), call_of(step)->dtype);
}

/* It is a difference, so integers pass unless their mean is taken. */
static void absolute_loss(struct step *step)
{
    need_dtype_among(step, tensor_argument(step, 0), NUMBERS);
    need_dtype_among(step, tensor_argument(step, 1), NUMBERS);
    enum dtype dtype = call_of(step)->dtype;
    int64_t reduction = int_argument(step, 2);
    if (dtype_among(dtype, INTEGERS) && reduction == MEAN)
        need_dtype_among(step, tensor_argument(step, 0), INEXACT);
    emit_loss(step, pairs_of(step, tensor_argument(step, 0), tensor_argument(step, 1)),
              dtype_among(dtype, INTEGERS) && reduction != UNREDUCED ? DTYPE_INT64 : dtype);
}

static void huber_loss(struct step *step)
{
    struct real delta = real_of_value(argument(step, 3));
    EXPECT(step, !real_is_constant(delta) || delta.factor > 0, "%A must be more than 0, but is %V", 3,
           argument(step, 3));
    need_dtype_among(step, tensor_argument(step, 1), ORDERED);
    distance_loss(step);
}

static void divergence(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0), *target = tensor_argument(step, 1);
    need_dtype_among(step, self, FLOATS);
    need_dtype_among(step, target, FLOATS);
    emit_loss(step, pairs_of(step, target, self), call_of(step)->dtype);
}

static void binary_cross_entropy(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    need_same_dtype(step, self, tensor_argument(step, 1));
    if (tensor_argument(step, 1)->rank)
        need_same_shape(step, self, tensor_argument(step, 1));
    if (given(step, 2))
        need_broadcasts_to(step, tensor_argument(step, 2), self);
    emit_loss(step, compacted(step, self), self->dtype);
}

/* It starts from `1 - target`, and works on that in place. */
static void binary_cross_entropy_with_logits(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0), *target = tensor_argument(step, 1);
    need_dtype_among(step, target, INEXACT);
    need_broadcasts_to(step, self, target);
    for (size_t index = 2; index <= 3; index++) {
        const struct tensor *weight = optional_tensor_argument(step, index), *weighed = index == 2 ? target : self;
        if (weight) {
            need_broadcasts_to(step, weight, weighed);
            need_castable(step, weight->dtype, weighed);
        }
    }
    if (given(step, 3))
        need_castable(step, target->dtype, self);
    emit_loss(step, ordered_as(step, target), target->dtype);
}

/* ---- Classes, which lie along axis 1, or along the only axis ---- */

static int class_axis_of(struct step *step, const struct tensor *self)
{
    need_rank(step, self, 1, MAX_RANK);
    const struct tensor *weight = optional_tensor_argument(step, 2);
    if (weight) {
        need_rank(step, weight, 1, 1);
        need_same_size(step, weight, 0, self, self->rank > 1);
    }
    return self->rank > 1;
}

/* The variant is the highest rank. */
static void nll_loss(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0), *target = tensor_argument(step, 1);
    need_rank(step, self, 1, variant_of(step));
    struct tensor samples = axis_removed(step, self, class_axis_of(step, self));
    if (target->dtype != DTYPE_UINT8 || self->rank > 2)
        need_dtype(step, target, DTYPE_INT64);
    if (self->rank == 1 && target->rank == 1)
        need_size(step, target, 0, dim_of(1));
    else
        need_sizes(step, target, shape_of(&samples));
    if (given(step, 2))
        need_same_dtype(step, self, tensor_argument(step, 2));
    emit_loss(step, contiguous(step, samples), self->dtype);
    if (step->operation->signature->return_count > 1)
        emit_contiguous(step, tensor_of(step, NULL, 0));
}

/* A target of the input's own shape holds probabilities, and any other the classes' indices. */
static void cross_entropy(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0), *target = tensor_argument(step, 1);
    const struct tensor *weight = optional_tensor_argument(step, 2);
    struct real smoothing = real_of_value(argument(step, 5));
    EXPECT(step, !real_is_constant(smoothing) || smoothing.factor <= 1, "%A must be at most 1, but is %V", 5,
           argument(step, 5));
    if (target->rank != self->rank || (self->rank == 1 && shapes_agree(step, self, target) == NO)) {
        nll_loss(step);
        return;
    }
    need_same_shape(step, self, target);
    need_dtype_among(step, target, FLOATS);
    need_that(step, dim_argument(step, 4), AT_MOST, dim_of(-1), "%A is for targets that hold indices", 4);
    enum dtype dtype = promoted_pair(step, self->dtype, target->dtype);
    struct tensor samples = axis_removed(step, self, class_axis_of(step, self));
    emit_loss(step, contiguous(step, samples), weight ? promoted_pair(step, dtype, weight->dtype) : dtype);
}

#define AGAINST "(Tensor self, Tensor target, "
#define CLASSES AGAINST "Tensor? weight=None, int reduction=1, SymInt ignore_index=-100"

const struct aten_row aten_losses[] = {
    {"mse_loss" AGAINST "int reduction=1) -> Tensor", distance_loss, AS_PROMOTED, FLOATS, OUT},
    {"l1_loss" AGAINST "int reduction=1) -> Tensor", absolute_loss, AS_REAL, NUMBERS},
    {"smooth_l1_loss" AGAINST "int reduction=1, float beta=1.) -> Tensor", distance_loss, AS_PROMOTED, FLOATS, OUT},
    {"huber_loss" AGAINST "int reduction=1, float delta=1.) -> Tensor", huber_loss, AS_FIRST, FLOATS, OUT},
    {"kl_div" AGAINST "int reduction=1, *, bool log_target=False) -> Tensor", divergence, AS_PROMOTED, FLOATS},
    {"binary_cross_entropy" AGAINST "Tensor? weight=None, int reduction=1) -> Tensor", binary_cross_entropy, AS_FIRST,
     FLOATS},
    {"binary_cross_entropy_with_logits" AGAINST
     "Tensor? weight=None, Tensor? pos_weight=None, int reduction=1) -> Tensor",
     binary_cross_entropy_with_logits, AS_FIRST, FLOATS, OUT},
    {"nll_loss" CLASSES ") -> Tensor", nll_loss, AS_FIRST, FLOATS, OUT, 2},
    {"nll_loss_nd" CLASSES ") -> Tensor", nll_loss, AS_FIRST, FLOATS, 0, MAX_RANK},
    {"nll_loss_forward" AGAINST
     "Tensor? weight, int reduction, SymInt ignore_index) -> (Tensor output, Tensor total_weight)",
     nll_loss, AS_FIRST, FLOATS, 0, 2},
    {"cross_entropy_loss" CLASSES ", float label_smoothing=0.) -> Tensor", cross_entropy, AS_FIRST, FLOATS, 0,
     MAX_RANK},
    {0},
};
