/* ops/aten/copies.c: operators that give a tensor of their first argument's shape: converted, filled or overwritten.
 */
#include "ops/aten/views.h"

#include "ops/aten/dtypes.h"
#include "ops/aten/strides.h"
#include "tensor/layout.h"

static void clone(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    int format = format_argument(step, FORMAT_PRESERVE);
    emit_result(step, format == FORMAT_PRESERVE ? compacted(step, self) : in_format(step, *self, format));
}

/* preserve_format passes only where there is nothing to do. */
static void make_contiguous(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    int format = format_argument(step, FORMAT_PRESERVE);
    enum truth done = tensor_is_contiguous(step->ctx, self, format == FORMAT_PRESERVE ? FORMAT_CONTIGUOUS : format);
    if (done == UNKNOWN && format == FORMAT_PRESERVE)
        cannot_tell(step, "preserve_format needs %N to be contiguous, which is not known", self);
    if (done == YES)
        emit_alias(step, *self);
    else
        emit_result(step, in_format(step, *self, format));
}

/* ---- Conversions, which return their input if there is nothing to change ---- */

/* Layouts are the CPU's unless a device says otherwise. */
static enum truth stays_on_device(const char *from, const char *to)
{
    if (from == to || (to && strcmp(from ? from : "cpu", to) == 0))
        return YES;
    return from && to && !may_be_one_device(from, to) ? NO : UNKNOWN;
}

static enum truth suits_format(struct step *step, const struct tensor *self, int format)
{
    if (format == FORMAT_PRESERVE)
        return YES;
    enum truth channels_last = looks_channels_last(step, self);
    if (format == FORMAT_CONTIGUOUS)
        return truth_not(channels_last);
    return self->rank == (format == FORMAT_CHANNELS_LAST ? 4 : 5) ? channels_last : NO;
}

/* The variant is the position of `copy`. */
static void convert_to(struct step *step, enum dtype dtype, const char *device)
{
    const struct tensor *self = tensor_argument(step, 0);
    int format = format_argument(step, FORMAT_PRESERVE);
    struct tensor result = format == FORMAT_PRESERVE ? compacted(step, self) : in_format(step, *self, format);
    enum truth stays = stays_on_device(self->device, device), suits = suits_format(step, self, format);
    result = (struct tensor){dtype, result.rank, result.shape, result.strides, .device = device};
    if (dtype != self->dtype || flag_argument(step, (size_t)variant_of(step)) || stays == NO || suits == NO) {
        emit_tensor(step, result);
        return;
    }
    if (stays == YES && suits == YES)
        result.strides = self->strides;
    else if (!same_strides(self, &result))
        result.strides = NULL;
    emit_view(step, result, self);
}

static void convert(struct step *step)
{
    convert_to(step, call_of(step)->dtype, call_of(step)->device);
}

/* PyTorch lets None stand for a tensor, so where the overload is not named, `to.other` gets the call and fails. */
static void convert_on_device(struct step *step)
{
    const struct node *node = step->node;
    bool taken_for_other = node->argument_count > 1 && !given(step, 1) && !given(step, 2) &&
                           !named_argument(step, "dtype") && !strstr(node->op, "prim_Device");
    EXPECT(step, !taken_for_other, "%A is None, which is taken for a tensor; pass it by keyword, or leave it out", 1);
    convert(step);
}

static void convert_like(struct step *step)
{
    const struct tensor *other = tensor_argument(step, 1);
    convert_to(step, other->dtype, other->device);
}

/* ---- Overwriting ---- */

/* These keep the strides even if they leave gaps, but not if elements share memory. */
static void emit_overwritten(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    bool shared = false;
    for (int axis = 0; self->strides && axis < self->rank; axis++)
        shared |= dim_is(self->strides[axis], 0) && !dim_is(self->shape[axis], 1);
    emit_result(step, shared ? compacted(step, self) : *self);
}

static void copy(struct step *step)
{
    need_broadcasts_to(step, tensor_argument(step, 1), tensor_argument(step, 0));
    emit_overwritten(step);
}

static void select_scatter(struct step *step)
{
    struct tensor part = selected(step, 2);
    need_sizes(step, tensor_argument(step, 1), shape_of(&part));
    emit_overwritten(step);
}

static void slice_scatter(struct step *step)
{
    struct tensor part = sliced(step, 2);
    need_sizes(step, tensor_argument(step, 1), shape_of(&part));
    emit_overwritten(step);
}

static void diagonal_scatter(struct step *step)
{
    struct tensor part = diagonal_of(step, 2);
    need_sizes(step, tensor_argument(step, 1), shape_of(&part));
    emit_overwritten(step);
}

static void fill(struct step *step)
{
    if (argument(step, 1)->kind == VALUE_TENSOR)
        need_rank(step, tensor_argument(step, 1), 0, 0);
    clone(step);
}

/* The same shape, and no format, changes nothing. */
static void resize(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    struct tensor result = shape_argument(step, 1);
    enum truth unchanged = given(step, 2) ? NO : shapes_agree(step, self, &result);
    result = in_format(step, result, format_argument(step, FORMAT_CONTIGUOUS));
    if (unchanged != NO && !is_contiguous(step, self))
        result.strides = unchanged == YES ? self->strides : NULL;
    emit_alias(step, result);
}

/* ---- Reordering ---- */

static void flip(struct step *step)
{
    wrap_axes(step, dims_argument(step, 1), axis_count(tensor_argument(step, 0)), "dims");
    clone(step);
}

/* The variant is the axis. */
static void flip_one(struct step *step)
{
    need_rank(step, tensor_argument(step, 0), variant_of(step) + 1, MAX_RANK);
    clone(step);
}

static void triangle(struct step *step)
{
    need_rank(step, tensor_argument(step, 0), 2, MAX_RANK);
    emit_contiguous(step, *tensor_argument(step, 0));
}

/* ---- Dropout ---- */

static struct real probability_argument(struct step *step)
{
    struct real chance = real_of_value(argument(step, 1));
    EXPECT(step, !real_is_constant(chance) || (chance.factor >= 0 && chance.factor <= 1),
           "%A must be between 0 and 1, but is %V", 1, argument(step, 1));
    return chance;
}

/* The variant is the least rank. */
static void dropout(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct real chance = probability_argument(step);
    bool constant = real_is_constant(chance);
    if (!bool_argument(step, 2) || (constant && chance.factor == 0) || dim_is(element_count(step, input), 0)) {
        emit(step, argument(step, 0));
        return;
    }
    if (!constant || chance.factor < 1) {
        need_dtype_among(step, input, FLOATS);
        need_rank(step, input, variant_of(step), MAX_RANK);
    }
    emit_result(step, ordered_as(step, input));
}

static void dropout_with_mask(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    bool training = !given(step, 2) || bool_argument(step, 2);
    if (dim_is(element_count(step, input), 0)) {
        clone(step);
        clone(step);
        return;
    }
    if (training) {
        probability_argument(step);
        need_castable(step, DTYPE_FLOAT32, input);
    }
    clone(step);
    emit_typed(step, compacted(step, input), DTYPE_BOOL);
}

/* A leaky ReLU whose slopes are drawn between two bounds. The variant is the position of the lower. */
static void random_slopes(struct step *step)
{
    size_t index = (size_t)variant_of(step);
    const struct tensor *self = tensor_argument(step, 0), *noise = index > 1 ? tensor_argument(step, 1) : NULL;
    if (noise)
        need_same_shape(step, self, noise);
    else
        need_ordered(step, index);
    for (size_t bound = 1; bound <= 2 && !noise && !call_of(step)->operation->writes_result; bound++)
        need_finite(step, bound);
    emit_contiguous(step, *self);
    if (noise)
        emit_result(step, compacted(step, noise));
}

static void uniform(struct step *step)
{
    need_ordered(step, 1);
    clone(step);
}

#define SLOPES                                                                                                         \
    "Scalar lower=0.125, Scalar upper=0.33333333333333331, bool training=False, Generator? generator=None) -> "
#define FORMATTED "MemoryFormat? memory_format=None) -> Tensor"
#define CONVERSION "bool non_blocking=False, bool copy=False, " FORMATTED "(a)"
#define LIKE "(Tensor self, *, " TENSOR_OPTIONS ", " FORMATTED
#define DROPOUT "(Tensor input, float p, bool train) -> Tensor"
#define GENERATED ", *, Generator? generator=None) -> Tensor"

const struct aten_row aten_copies[] = {
    {"clone(Tensor self, *, " FORMATTED, clone, AS_FIRST, STORED, OUT},
    {"contiguous(Tensor(a) self, *, MemoryFormat memory_format=0) -> Tensor(a)", make_contiguous, AS_FIRST, STORED},
    {"_to_copy(Tensor self, *, " TENSOR_OPTIONS ", bool non_blocking=False, " FORMATTED, clone, AS_FIRST, STORED},
    {"to.dtype(Tensor(a) self, ScalarType dtype, " CONVERSION, convert, AS_FIRST, STORED, 0, 3},
    {"to.device(Tensor(a) self, Device device, ScalarType dtype, " CONVERSION, convert, AS_FIRST, STORED, 0, 4},
    {"to.dtype_layout(Tensor(a) self, *, " TENSOR_OPTIONS ", " CONVERSION, convert, AS_FIRST, STORED, 0, 6},
    {"to.other(Tensor(a) self, Tensor other, " CONVERSION, convert_like, AS_FIRST, STORED, ANY_DEVICES, 3},
    {"to.prim_Device(Tensor(a) self, Device? device, int? dtype=None, bool non_blocking=False, bool copy=False) -> "
     "Tensor(b|a)",
     convert_on_device, AS_FIRST, STORED, 0, 4},
    {"type_as" BINARY, convert_like, AS_FIRST, STORED, ANY_DEVICES, 2},

    {"empty_like" LIKE, clone, AS_FIRST, STORED},
    {"zeros_like" LIKE, clone, AS_FIRST, STORED},
    {"ones_like" LIKE, clone, AS_FIRST, STORED},
    {"rand_like" LIKE, clone, AS_FIRST, INEXACT},
    {"randn_like" LIKE, clone, AS_FIRST, INEXACT},
    {"full_like(Tensor self, Scalar fill_value, *, " TENSOR_OPTIONS ", " FORMATTED, clone, AS_FIRST, STORED},

    {"copy(Tensor self, Tensor src, bool non_blocking=False) -> Tensor", copy, AS_FIRST, STORED,
     IN_PLACE | ANY_DEVICES | OUT},
    {"select_scatter(Tensor self, Tensor src, int dim, SymInt index) -> Tensor", select_scatter, AS_FIRST, STORED,
     ANY_DEVICES | OUT},
    {"slice_scatter(Tensor self, Tensor src, " SLICE_BOUNDS ") -> Tensor", slice_scatter, AS_FIRST, STORED,
     ANY_DEVICES | OUT},
    {"diagonal_scatter(Tensor self, Tensor src, int offset=0, int dim1=0, int dim2=1) -> Tensor", diagonal_scatter,
     AS_FIRST, STORED, ANY_DEVICES | OUT},
    {"fill.Scalar(Tensor self, Scalar value) -> Tensor", fill, AS_FIRST, STORED, IN_PLACE | SHARED_WRITES | OUT},
    {"fill.Tensor(Tensor self, Tensor value) -> Tensor", fill, AS_FIRST, STORED, IN_PLACE | ANY_DEVICES | OUT},
    {"zero" UNARY, clone, AS_FIRST, STORED, IN_PLACE | SHARED_WRITES},
    {"uniform(Tensor self, float from=0., float to=1." GENERATED, uniform, AS_FIRST, INEXACT, IN_PLACE},
    {"normal_(Tensor(a!) self, float mean=0., float std=1." GENERATED "(a!)", clone, AS_FIRST, INEXACT},
    {"bernoulli.p(Tensor self, float p" GENERATED, clone, AS_FIRST, ORDERED},
    {"bernoulli_.float(Tensor(a!) self, float p=0.5" GENERATED "(a!)", clone, AS_FIRST, ORDERED},
    {"resize_(Tensor(a!) self, SymInt[] size, *, " FORMATTED "(a!)", resize, AS_FIRST, STORED, RESHAPES},

    {"flip(Tensor self, int[] dims) -> Tensor", flip, AS_FIRST, STORED, OUT},
    {"flipud" UNARY, flip_one, AS_FIRST, STORED, 0, 0},
    {"fliplr" UNARY, flip_one, AS_FIRST, STORED, 0, 1},
    {"tril(Tensor self, SymInt diagonal=0) -> Tensor", triangle, AS_FIRST, COMPUTED, IN_PLACE | SHARED_WRITES},
    {"triu(Tensor self, SymInt diagonal=0) -> Tensor", triangle, AS_FIRST, COMPUTED, IN_PLACE | SHARED_WRITES},

    {"dropout" DROPOUT, dropout, AS_FIRST, STORED, IN_PLACE},
    {"feature_dropout" DROPOUT, dropout, AS_FIRST, STORED, IN_PLACE, 2},
    {"alpha_dropout" DROPOUT, dropout, AS_FIRST, STORED, IN_PLACE},
    {"native_dropout(Tensor input, float p, bool? train) -> (Tensor, Tensor)", dropout_with_mask, AS_FIRST, COMPUTED},
    {"rrelu(Tensor self, " SLOPES "Tensor", random_slopes, AS_FIRST, FLOATS, IN_PLACE, 1},
    {"rrelu_with_noise_functional(Tensor self, Tensor noise, " SLOPES "(Tensor, Tensor noise_out)", random_slopes,
     AS_ALL, FLOATS, 0, 2},
    {0},
};
