/* ops/aten/call.c: reading arguments, checking them and emitting results, for every ATen rule. */
#include "ops/aten/call.h"

#include "ops/aten/strides.h"
#include "tensor/layout.h"

#include <math.h>

const char *parameter_name(const struct step *step, size_t index)
{
    return step->operation->signature->parameters[index].name;
}

int axis_argument(struct step *step, size_t index, int count)
{
    return wrap_axis(step, int_argument(step, index), count, parameter_name(step, index));
}

struct dim bounded_argument(struct step *step, size_t index, int64_t least)
{
    struct dim value = dim_argument(step, index);
    need_that(step, value, AT_LEAST, dim_of(least), "%A must be at least %l, but is %D", (int)index, least, value);
    return value;
}

struct tensor shape_argument(struct step *step, size_t index)
{
    struct dims sizes = dims_argument(step, index);
    struct tensor result = with_shape(step, &TENSOR_ANY, sizes.items, sizes.count);
    for (int axis = 0; axis < sizes.count; axis++)
        need_that(step, sizes.items[axis], AT_LEAST, dim_of(0), "entry %d of %A must be at least 0, but is %D", axis,
                  (int)index, sizes.items[axis]);
    return result;
}

struct tensor strided_argument(struct step *step, size_t index)
{
    struct tensor result = shape_argument(step, index), strides = shape_argument(step, index + 1);
    EXPECT(step, result.rank == strides.rank, "%A has %d entries, but %A has %d", (int)index, result.rank,
           (int)index + 1, strides.rank);
    result.strides = strides.shape;
    return result;
}

int choice_argument(struct step *step, size_t index, const char *const *choices)
{
    const struct value *value = argument(step, index);
    if (value->kind == VALUE_NONE)
        return -1;
    for (int choice = 0; value->kind == VALUE_STRING && choices[choice]; choice++)
        if (strcmp(value->string, choices[choice]) == 0)
            return choice;
    struct text known = {.ctx = step->ctx};
    for (int choice = 0; choices[choice]; choice++)
        text_printf(&known, "%s\"%s\"", choice == 0 ? "" : choices[choice + 1] ? ", " : " or ", choices[choice]);
    refuse(step, "%A must be %s, but is %V", (int)index, text_end(&known), value);
}

enum dtype dtype_argument(struct step *step, size_t index, enum dtype fallback)
{
    const struct value *value = argument(step, index);
    if (value->kind != VALUE_DTYPE && value->kind != VALUE_NONE)
        cannot_tell(step, "%A is not known", (int)index);
    return value->kind == VALUE_DTYPE ? value->dtype : fallback;
}

int format_argument(struct step *step, int fallback)
{
    const struct value *format = argument(step, position_of(step, ROLE_MEMORY_FORMAT));
    return format->kind == VALUE_MEMORY_FORMAT ? format->memory_format : fallback;
}

struct real real_of_value(const struct value *value)
{
    if (value->kind == VALUE_BOOL && value->truth != UNKNOWN)
        return real_of(value->truth == YES);
    if (value->kind == VALUE_INT)
        return real_of_dim(value->integer);
    return value->kind == VALUE_FLOAT ? value->real : real_unknown();
}

struct tensors some_tensors_argument(struct step *step, size_t index)
{
    struct tensors tensors = tensors_argument(step, index);
    EXPECT(step, tensors.count, "%A must hold at least one tensor, but is empty", (int)index);
    return tensors;
}

struct tensors tensor_or_list_argument(struct step *step, size_t index)
{
    if (argument(step, index)->kind != VALUE_TENSOR)
        return some_tensors_argument(step, index);
    const struct tensor *tensor = tensor_argument(step, index);
    return (struct tensors){1, scratch_copy(step->ctx, &tensor, sizeof tensor)};
}

void need_not_negative(struct step *step, size_t index)
{
    struct real real = real_of_value(argument(step, index));
    EXPECT(step, !real_is_constant(real) || real.factor >= 0, "%A must be at least 0, but is %V", (int)index,
           argument(step, index));
}

void need_finite(struct step *step, size_t index)
{
    struct real real = real_of_value(argument(step, index));
    EXPECT(step, !real_is_constant(real) || isfinite(real.factor), "%A must be finite, but is %V", (int)index,
           argument(step, index));
}

void need_ordered(struct step *step, size_t index)
{
    struct real lower = real_of_value(argument(step, index)), upper = real_of_value(argument(step, index + 1));
    EXPECT(step, !real_is_constant(lower) || !real_is_constant(upper) || lower.factor <= upper.factor,
           "%A is %V, but %A is only %V", (int)index, argument(step, index), (int)index + 1, argument(step, index + 1));
}

void need_batches_broadcast(struct step *step, const struct tensor *a, const struct tensor *b, int spared)
{
    for (int here = a->rank - spared - 1, there = b->rank - spared - 1; here >= 0 && there >= 0; here--, there--)
        need_broadcast_pair(step, a, here, b, there);
}

void need_pickable(struct step *step, const struct tensor *tensor, int axis, struct dim picks)
{
    need(step, (struct condition){2, {{axis_size(tensor, axis), AT_LEAST, dim_of(1)}, {picks, EQUAL, dim_of(0)}}},
         "%N has size 0 at axis %d, so there is nothing to index", tensor, axis);
}

void need_dtype(struct step *step, const struct tensor *tensor, enum dtype dtype)
{
    EXPECT(step, tensor->dtype == dtype, "%N must be %Y, but is %Y", tensor, dtype, tensor->dtype);
}

void need_dtype_in(struct step *step, size_t index, enum dtype dtype, const enum dtype *choices)
{
    for (int choice = 0; choices[choice]; choice++)
        if (choices[choice] == dtype)
            return;
    struct text known = {.ctx = step->ctx};
    for (int choice = 0; choices[choice]; choice++)
        text_printf(&known, "%s%s",
                    choice == 0           ? ""
                    : choices[choice + 1] ? ", "
                                          : " or ",
                    dtype_name(choices[choice]));
    refuse(step, "%A must be %s, but is %Y", (int)index, text_end(&known), dtype);
}

void need_packed_rows(struct step *step, const struct tensor *tensor)
{
    if (tensor->strides)
        need_that(step, tensor->strides[tensor->rank - 1], EQUAL, dim_of(1),
                  "the rows of %N must be packed; use contiguous", tensor);
}

void need_contiguous(struct step *step, const struct tensor *tensor)
{
    EXPECT(step, !tensor->strides || tensor_is_contiguous(step->ctx, tensor, FORMAT_CONTIGUOUS) != NO,
           "%N must be contiguous", tensor);
}

void need_index_dtype(struct step *step, const struct tensor *tensor)
{
    EXPECT(step, tensor->dtype == DTYPE_INT64 || tensor->dtype == DTYPE_INT32, "%N must be int64 or int32, but is %Y",
           tensor, tensor->dtype);
}

struct tensor tensor_of(struct step *step, const struct dim *shape, int rank)
{
    struct dim *copy = new_dims(step->ctx, (size_t)rank);
    for (int axis = 0; axis < rank; axis++)
        copy[axis] = shape[axis];
    return with_shape(step, &TENSOR_ANY, copy, rank);
}

static struct tensor finished(const struct step *step, const struct tensor *tensor, enum dtype dtype)
{
    return (struct tensor){dtype, tensor->rank, tensor->shape, tensor->strides, .device = call_of(step)->device};
}

void emit_typed(struct step *step, struct tensor tensor, enum dtype dtype)
{
    emit_tensor(step, finished(step, &tensor, dtype));
}

void emit_result(struct step *step, struct tensor tensor)
{
    emit_typed(step, tensor, call_of(step)->dtype);
}

void emit_contiguous(struct step *step, struct tensor tensor)
{
    emit_result(step, contiguous(step, tensor));
}

void emit_alias(struct step *step, struct tensor tensor)
{
    if (call_of(step)->operation->form == FORM_COPYING)
        emit_contiguous(step, tensor);
    else
        emit_view(step, finished(step, &tensor, call_of(step)->dtype), tensor_argument(step, 0));
}

void emit_with_indices(struct step *step, struct tensor tensor)
{
    emit_result(step, tensor);
    if (step->operation->signature->return_count > 1)
        emit_typed(step, tensor, DTYPE_INT64);
}

bool wants_gradient(struct step *step, size_t which)
{
    int index = (int)step->count - 1;
    const struct value *mask = step->arguments[index];
    EXPECT(step, mask->kind == VALUE_LIST && mask->count == 3, "%A must have 3 entries, but is %V", index, mask);
    enum truth wanted = truth_of_value(step, mask->items[which]);
    if (wanted == UNKNOWN)
        cannot_tell(step, "%A is not known", index);
    return wanted == YES;
}

void emit_gradients(struct step *step, const struct tensor *gradients)
{
    for (size_t i = 0; i < 3; i++) {
        if (wants_gradient(step, i))
            emit_typed(step, gradients[i], gradients[i].dtype);
        else
            emit(step, &value_none);
    }
}
