/* graph/value_type.c: from types to values and back. */
#include "graph/value.h"

#include "types/print.h"

static const struct value *tensor_of_type(struct context *ctx, struct tensor tensor)
{
    struct dim *shape = NULL;
    tensor.properties = NULL;
    for (int i = 0; i < tensor.rank; i++) {
        if (dim_is_static(tensor.shape[i]))
            continue;
        if (dim_is_run(tensor.shape[i])) {
            tensor.rank = RANK_UNKNOWN;
            tensor.shape = tensor.strides = NULL;
        } else if (dim_is_unknown(tensor.shape[i])) {
            if (!shape)
                tensor.shape = shape = scratch_copy(ctx, tensor.shape, (size_t)tensor.rank * sizeof *shape);
            shape[i] = dim_fresh(ctx, dim_range(shape[i]));
        }
    }
    return value_tensor(ctx, tensor);
}

static struct dim forget_fresh(struct context *ctx, struct dim dim, void *state)
{
    (void)ctx, (void)state;
    return dim_has_fresh(dim) ? dim_unknown() : dim;
}

/* Each item of a sequence may have other sizes, so those that are unknown stay so. */
static const struct value *element_of_type(struct context *ctx, const struct type *type)
{
    return value_change_dims(ctx, value_of_type(ctx, type), forget_fresh, NULL);
}

static const struct value *sequence_of_type(struct context *ctx, const struct type *type)
{
    bool counted = type->kind == KIND_LIST && type->length != LENGTH_UNKNOWN;
    if (type->kind == KIND_TUPLE ? type->open : !counted || type->length > MAX_CONTENTS) {
        struct dim length = counted ? dim_of(type->length) : dim_fresh(ctx, RANGE_ANY_SIZE);
        const struct value *element = element_of_type(ctx, type->parts[0]);
        return value_copy(ctx, (struct value){.kind = VALUE_SEQUENCE, .element = element, .length = length});
    }
    size_t count = counted ? (size_t)type->length : type->count;
    const struct value **items = NEW(ctx, const struct value *, count);
    spend(ctx, 8 * (int64_t)count);
    for (size_t i = 0; i < count; i++)
        items[i] = value_of_type(ctx, type->parts[counted ? 0 : i]);
    return value_list(ctx, items, count);
}

const struct value *value_of_type(struct context *ctx, const struct type *type)
{
    switch (type->kind) {
    case KIND_TENSOR:
        return tensor_of_type(ctx, type->tensor);
    case KIND_ANY:
        return &value_unknown;
    case KIND_NONE:
        return &value_none;
    case KIND_BOOL:
    case KIND_SYMBOOL:
        return value_bool(UNKNOWN);
    case KIND_INT:
    case KIND_SYMINT:
        return value_int(ctx, dim_fresh(ctx, (struct range){INT64_MIN, INT64_MAX}));
    case KIND_FLOAT:
    case KIND_SYMFLOAT:
        return value_float(ctx, real_unknown());
    case KIND_COMPLEX:
        return value_copy(ctx, (struct value){.kind = VALUE_COMPLEX});
    case KIND_LITERAL:
        if (type->literal.kind == KIND_STR)
            return value_string(ctx, type->literal.string);
        return type->literal.kind == KIND_INT ? value_int(ctx, dim_of(type->literal.number))
                                              : value_bool(truth_of(type->literal.number));
    case KIND_SEQUENCE:
    case KIND_LIST:
    case KIND_TUPLE:
        return sequence_of_type(ctx, type);
    case KIND_OPTIONAL:
        return value_copy(ctx, (struct value){.kind = VALUE_OPTIONAL, .element = value_of_type(ctx, type->parts[0])});
    default:
        return value_copy(ctx, (struct value){.kind = VALUE_OPAQUE, .type = type});
    }
}

static bool any_fresh(const struct dim *dims, int count)
{
    for (int i = 0; i < count; i++)
        if (!dim_is_static(dims[i]) && (dim_has_fresh(dims[i]) || dim_is_unknown(dims[i])))
            return true;
    return false;
}

static const struct type *tensor_type(struct context *ctx, struct tensor tensor)
{
    struct dim shape[MAX_RANK];
    if (tensor.rank <= MAX_RANK && any_fresh(tensor.shape, tensor.rank)) {
        for (int i = 0; i < tensor.rank; i++)
            shape[i] = forget_fresh(ctx, tensor.shape[i], NULL);
        tensor.shape = shape;
        tensor.strides = NULL;
    }
    if (tensor.strides && any_fresh(tensor.strides, tensor.rank))
        tensor.strides = NULL;
    return type_tensor(ctx, &tensor);
}

/* A list of what its items have in common, or failing that a tuple. */
static const struct type *list_type(struct context *ctx, const struct value *list)
{
    const struct value *common = list->count ? list->items[0] : &value_unknown;
    spend(ctx, 4 * (int64_t)list->count);
    for (size_t i = 1; common && i < list->count; i++)
        common = value_join(ctx, common, list->items[i]);
    if (common)
        return type_list(ctx, value_type(ctx, common), (int64_t)list->count);
    const struct type **elements = NEW(ctx, const struct type *, list->count);
    for (size_t i = 0; i < list->count; i++)
        elements[i] = value_type(ctx, list->items[i]);
    return type_tuple(ctx, elements, list->count);
}

static const struct type *container_type(struct context *ctx, const struct value *value)
{
    descend(ctx);
    const struct type *type = value->kind == VALUE_LIST ? list_type(ctx, value) : value_type(ctx, value->element);
    ascend(ctx);
    if (value->kind == VALUE_SEQUENCE)
        return type_list(ctx, type, dim_is_static(value->length) ? value->length.value : LENGTH_UNKNOWN);
    return value->kind == VALUE_OPTIONAL ? type_wrap(ctx, KIND_OPTIONAL, type) : type;
}

const struct type *value_type(struct context *ctx, const struct value *value)
{
    static const enum kind plain[] = {
        [VALUE_UNKNOWN] = KIND_ANY,    [VALUE_NONE] = KIND_NONE,         [VALUE_BOOL] = KIND_BOOL,
        [VALUE_INT] = KIND_SYMINT,     [VALUE_FLOAT] = KIND_FLOAT,       [VALUE_COMPLEX] = KIND_COMPLEX,
        [VALUE_STRING] = KIND_STR,     [VALUE_DTYPE] = KIND_SCALAR_TYPE, [VALUE_MEMORY_FORMAT] = KIND_MEMORY_FORMAT,
        [VALUE_GRAPH] = KIND_PYOBJECT,
    };
    if (value->kind == VALUE_TENSOR)
        return tensor_type(ctx, value->tensor);
    if (value->kind == VALUE_LIST || value->kind == VALUE_SEQUENCE || value->kind == VALUE_OPTIONAL)
        return container_type(ctx, value);
    if (value->kind == VALUE_INT && dim_is_static(value->integer))
        return type_literal(ctx, (struct literal){.kind = KIND_INT, .number = value->integer.value});
    if (value->kind == VALUE_BOOL && value->truth != UNKNOWN)
        return type_literal(ctx, (struct literal){.kind = KIND_BOOL, .number = value->truth == YES});
    return value->kind == VALUE_OPAQUE ? value->type : type_plain(plain[value->kind]);
}

const char *tensor_text(struct context *ctx, const struct tensor *tensor)
{
    return formatted(ctx, "%s%s", tensor->dtype ? dtype_name_in(tensor->dtype, NAMING_SHORT) : "Tensor",
                     tensor->rank == RANK_UNKNOWN ? "[...]" : shape_text(ctx, tensor->shape, tensor->rank));
}

static const char *list_text(struct context *ctx, const struct value *list)
{
    enum { MOST_SHOWN = 16 };
    struct text out = {.ctx = ctx};
    descend(ctx);
    text_char(&out, '[');
    for (size_t i = 0; i < list->count && i <= MOST_SHOWN; i++) {
        spend(ctx, 16);
        text_printf(&out, "%s%s", i ? ", " : "", i < MOST_SHOWN ? value_text(ctx, list->items[i]) : "...");
    }
    text_char(&out, ']');
    ascend(ctx);
    return text_end(&out);
}

const char *value_text(struct context *ctx, const struct value *value)
{
    if (value->kind == VALUE_TENSOR)
        return tensor_text(ctx, &value->tensor);
    if (value->kind == VALUE_INT)
        return dim_text(ctx, value->integer);
    if (value->kind == VALUE_FLOAT && real_is_constant(value->real)) {
        const char *digits = formatted(ctx, "%g", value->real.factor);
        return strpbrk(digits, ".en") ? digits : formatted(ctx, "%s.0", digits);
    }
    if (value->kind == VALUE_BOOL && value->truth != UNKNOWN)
        return value->truth == YES ? "True" : "False";
    if (value->kind == VALUE_STRING)
        return formatted(ctx, "\"%.80s\"", value->string);
    if (value->kind == VALUE_DTYPE)
        return dtype_name(value->dtype);
    return value->kind == VALUE_LIST ? list_text(ctx, value) : type_text(ctx, value_type(ctx, value));
}

const char *brief_text(struct context *ctx, const struct type *type)
{
    return type->kind == KIND_TENSOR ? tensor_text(ctx, &type->tensor) : type_text(ctx, type);
}
