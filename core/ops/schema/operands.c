/* ops/schema/operands.c: inputs, attributes and results, as ONNX spells them. */
#include "ops/schema/operands.h"

#include "graph/stored.h"
#include "tensor/range.h"

/* The longest list of integers that a rule reads: the sizes of a Split, in practice. */
enum { MAX_INTEGERS = 1 << 16 };

const struct value *attribute_as_stored(const struct step *step, const char *name)
{
    const struct value *value = step->node->named_count ? named_argument(step, name) : NULL;
    return value && value->kind != VALUE_NONE ? value : NULL;
}

const struct value *attribute(const struct step *step, const char *name)
{
    const struct value *value = attribute_as_stored(step, name);
    return value && value->kind == VALUE_SEQUENCE ? stored_unpacked(step->ctx, value) : value;
}

struct range attribute_range(struct step *step, const char *name)
{
    const struct value *list = attribute_as_stored(step, name);
    struct scratch_mark mark = scratch_mark(step->ctx);
    struct stored_cursor *cursor = list ? list->stored->open(step->ctx, list->stored) : NULL;
    struct range range = {INT64_MAX, INT64_MIN};
    for (struct stored_item item; cursor && cursor->next(cursor, &item);)
        range = (struct range){lesser(range.min, item.integer), greater(range.max, item.integer)};
    scratch_rewind(step->ctx, mark);
    return range;
}

/* A rule may ask for what only other opsets define, which the schema has shown to be absent. */
int64_t int_attribute(const struct step *step, const char *name, int64_t fallback)
{
    const struct value *value = attribute(step, name);
    return value ? value->integer.value : fallback;
}

bool attribute_is(const struct step *step, const char *name, const char *string)
{
    const struct value *value = attribute(step, name);
    return value && !strcmp(value->string, string);
}

struct dim positive_attribute(struct step *step, const char *name, int64_t fallback)
{
    return dim_of(bounded_attribute(step, name, fallback, 1, INT64_MAX));
}

int64_t bounded_attribute(struct step *step, const char *name, int64_t fallback, int64_t least, int64_t most)
{
    int64_t number = int_attribute(step, name, fallback);
    EXPECT(step, number >= least, "attribute %s is %l, but must be at least %l", name, number, least);
    EXPECT(step, number <= most, "attribute %s is %l, but must be at most %l", name, number, most);
    return number;
}

int axis_attribute(struct step *step, int64_t fallback, int rank)
{
    return wrap_axis(step, int_attribute(step, "axis", fallback), rank, "axis");
}

struct dims list_attribute(struct step *step, const char *name)
{
    return integers_of(step, attribute(step, name), name);
}

enum dtype dtype_attribute(struct step *step, const char *name, enum dtype fallback)
{
    const struct value *value = attribute(step, name);
    if (!value)
        return fallback;
    enum dtype dtype = value->kind == VALUE_STRING ? dtype_from(NAMING_ONNX, value->string, strlen(value->string))
                                                   : dtype_from_onnx(value->integer.value);
    if (dtype == DTYPE_UNKNOWN && step->node->version > opset(step))
        cannot_tell(step, "attribute %s is %V, which is no dtype of opset %d", name, value, opset(step));
    EXPECT(step, dtype != DTYPE_UNKNOWN, "attribute %s is %V, which is no ONNX dtype", name, value);
    return dtype;
}

struct tensors all_tensors(struct step *step)
{
    const struct tensor **items = scratch(step->ctx, step->count * sizeof *items);
    for (size_t i = 0; i < step->count; i++)
        items[i] = tensor_argument(step, i);
    return (struct tensors){step->count, items};
}

const struct tensor *stand_in(struct step *step, size_t index, struct tensor tensor)
{
    const struct value **arguments = scratch_copy(step->ctx, step->arguments, step->count * sizeof *arguments);
    arguments[index] = value_tensor(step->ctx, tensor);
    step->arguments = arguments;
    return any_tensor(step, index);
}

const struct tensor *matrix_input(struct step *step, size_t index, const char *transposed)
{
    const struct tensor *input = tensor_argument(step, index);
    if (!int_attribute(step, transposed, 0))
        return input;
    need_rank(step, input, 2, MAX_RANK);
    return stand_in(step, index, axes_swapped(step, input, input->rank - 2, input->rank - 1));
}

const struct value *operand(const struct step *step, size_t index, const char *name)
{
    return given(step, index) ? argument(step, index) : attribute(step, name);
}

static int integer_count(struct step *step, const struct value *value, const char *what)
{
    struct dim count = value->kind == VALUE_LIST            ? dim_of((int64_t)value->count)
                       : value->tensor.rank == RANK_UNKNOWN ? dim_unknown()
                                                            : element_count(step, &value->tensor);
    if (!dim_is_static(count))
        cannot_tell(step, "the number of entries in %s is not known", what);
    if (count.value > MAX_INTEGERS)
        cannot_tell(step, "%s has %D entries, and at most %d are read", what, count, MAX_INTEGERS);
    return (int)count.value;
}

struct dims integers_of(struct step *step, const struct value *value, const char *what)
{
    if (!value || value->kind == VALUE_NONE)
        return (struct dims){0};
    int count = integer_count(step, value, what);
    if (value->kind == VALUE_TENSOR && value->integers)
        return (struct dims){count, value->integers};
    spend(step->ctx, count);
    struct dim *items = new_dims(step->ctx, (size_t)count);
    for (int i = 0; i < count; i++)
        items[i] = value->kind == VALUE_LIST ? value->items[i]->integer : dim_unknown();
    return (struct dims){count, items};
}

struct dim integer_input(struct step *step, size_t index, int64_t fallback)
{
    const struct value *value = argument(step, index);
    if (value->kind == VALUE_NONE)
        return dim_of(fallback);
    if (contents_count(&value->tensor) != 1)
        return dim_unknown();
    if (value->reals)
        return real_round(step->ctx, value->reals[0], ROUND_TO_ZERO);
    return value->integers ? value->integers[0] : dim_unknown();
}

const struct dim *uniform_entries(struct step *step, int count, int64_t entry)
{
    struct dim *items = new_dims(step->ctx, (size_t)count);
    for (int i = 0; i < count; i++)
        items[i] = dim_of(entry);
    return items;
}

void need_entries(struct step *step, struct dims entries, int count, const char *what)
{
    EXPECT(step, entries.count == count, "%s has %d entries, but needs %d", what, entries.count, count);
}

const int *chosen_axes(struct step *step, const struct value *axes, int rank, int count, const char *what)
{
    struct dims listed = integers_of(step, axes, "axes");
    EXPECT(step, !axes || listed.count == count, "%s is for %d axes, but axes has %d", what, count, listed.count);
    EXPECT(step, count <= rank, "%s is for %d axes, but %A has %d", what, count, 0, rank);
    if (!all_static(listed))
        return NULL;
    wrap_axes(step, listed, rank, "axes");
    int *chosen = NEW(step->ctx, int, (size_t)count);
    for (int i = 0; i < count; i++)
        chosen[i] = axes ? wrap_axis(step, listed.items[i].value, rank, "axes") : i;
    return chosen;
}

axis_set axes_in(struct step *step, struct dims axes, int rank)
{
    axis_set set = 0;
    for (int i = 0; i < axes.count; i++)
        set |= (axis_set)1 << wrap_axis(step, need_static(step, axes.items[i], "an axis"), rank, "axes");
    return set;
}

struct dim size_from(struct step *step, struct dim integer, int64_t least, const char *what)
{
    if (dim_is_unknown(integer))
        return dim_fresh(step->ctx, (struct range){least, INT64_MAX});
    need_that(step, integer, AT_LEAST, dim_of(least), "%s gives %D, but a size of at least %l is needed", what, integer,
              least);
    return integer;
}

static const char *input_name(const struct step *step, size_t index)
{
    return formal_at(&schema_of(step)->inputs, index)->name;
}

struct dim size_input(struct step *step, size_t index, int64_t least)
{
    return size_from(step, integer_input(step, index, 0), least, input_name(step, index));
}

struct dims sizes_of(struct step *step, const struct value *value, const char *what)
{
    struct dims integers = integers_of(step, value, what);
    struct dim *sizes = new_dims(step->ctx, (size_t)integers.count);
    for (int i = 0; i < integers.count; i++)
        sizes[i] = size_from(step, integers.items[i], 0, what);
    return (struct dims){integers.count, sizes};
}

struct dim exact_quotient(struct step *step, struct dim dividend, struct dim divisor, const char *what, const char *by)
{
    need_that(step, divisor, AT_LEAST, dim_of(1), "%s is %D, but must be at least 1", by, divisor);
    need_that(step, dim_mod(step->ctx, dividend, divisor), EQUAL, dim_of(0), "%s, %D, is no multiple of %s, %D", what,
              dividend, by, divisor);
    return dim_floordiv(step->ctx, dividend, divisor);
}

void need_shape(struct step *step, size_t index, struct dims shape)
{
    if (given(step, index))
        need_sizes(step, tensor_argument(step, index), shape);
}

void need_count(struct step *step, size_t index, struct dim count)
{
    if (given(step, index))
        need_element_count(step, tensor_argument(step, index), count);
}

void need_one_or_each(struct step *step, size_t index, struct dim count)
{
    const struct tensor *tensor = optional_tensor_argument(step, index);
    if (!tensor || !tensor->rank)
        return;
    need_rank(step, tensor, 0, 1);
    need(step, (struct condition){2, {{tensor->shape[0], EQUAL, count}, {tensor->shape[0], EQUAL, dim_of(1)}}},
         "%N is %T, but must hold one element or %D", tensor, tensor, count);
}

void need_given(struct step *step, size_t index, bool wanted, const char *when)
{
    EXPECT(step, given(step, index) == wanted, "input %s %s %s", input_name(step, index),
           wanted ? "is needed" : "must be left out", when);
}

void need_none_empty(struct step *step)
{
    for (size_t i = 0; i < step->count; i++)
        need_given(step, i, true, "if the node lists it at all");
}

void need_float_attribute(struct step *step, const char *name)
{
    enum dtype dtype = dtype_attribute(step, name, DTYPE_FLOAT32);
    WELL_FORMED(step, dtype_category(dtype) == CATEGORY_FLOAT, "attribute %s is %Y, but must be a float", name, dtype);
}

bool is_stored_input(struct step *step, size_t index)
{
    const struct variable *variable = index < step->node->argument_count ? step->node->arguments[index].variable : NULL;
    return variable && variable->stored;
}

void need_scalar_if_stored(struct step *step, size_t index)
{
    if (is_stored_input(step, index))
        need_rank(step, tensor_argument(step, index), 0, 0);
}

void need_together(struct step *step, size_t first, size_t second)
{
    EXPECT(step, given(step, first) == given(step, second), "it needs both %s and %s, or neither",
           input_name(step, first), input_name(step, second));
}

void need_elements_within(struct step *step, size_t index, struct dim least, struct dim most)
{
    if (optional_tensor_argument(step, index))
        need_positions_within(step, argument(step, index), positions_of(step, argument(step, index)), (int)index, least,
                              most);
}

void need_indices_below(struct step *step, size_t index, struct dim count)
{
    need_elements_within(step, index, dim_of(0), dim_sub(step->ctx, count, dim_of(1)));
}

struct value *result(struct step *step, struct tensor tensor)
{
    const struct formal *formal = formal_at(&schema_of(step)->outputs, step->outputs.count);
    if (!(formal->dtypes & (formal->dtypes - 1)))
        tensor.dtype = (enum dtype)__builtin_ctzll(formal->dtypes);
    else if (formal->like != NO_INPUT && given(step, (size_t)formal->like))
        tensor.dtype = held_dtype(argument(step, (size_t)formal->like));
    return emit_tensor(step, tensor);
}

struct value *result_typed(struct step *step, enum dtype dtype, struct dims shape)
{
    struct tensor like = {.dtype = dtype};
    return result(step, with_shape(step, &like, extended(step, &like, 0, shape).items, shape.count));
}

struct value *result_shaped(struct step *step, struct dims shape)
{
    return result_typed(step, DTYPE_UNKNOWN, shape);
}

struct value *result_retyped(struct step *step, enum dtype dtype)
{
    struct tensor tensor = *any_tensor(step, 0);
    tensor.dtype = dtype;
    return result(step, tensor);
}

void result_of_rank(struct step *step, int rank)
{
    EXPECT(step, rank >= 0, "more axes are named than %A has", 0);
    struct dim *shape = new_dims(step->ctx, (size_t)rank);
    for (int axis = 0; axis < rank; axis++)
        shape[axis] = any_size(step);
    result_shaped(step, (struct dims){rank, shape});
}

void same_shape(struct step *step)
{
    result(step, *any_tensor(step, 0));
}

void identity(struct step *step)
{
    emit(step, argument(step, 0));
}

void along_axis(struct step *step)
{
    axis_attribute(step, -1, tensor_argument(step, 0)->rank);
    same_shape(step);
}
