/* formats/coreml/mil.c: ValueType messages. The field numbers are those of MIL.proto. */
#include "formats/coreml/mil.h"

#include <inttypes.h>

enum { TYPE_TENSOR = 1, TYPE_LIST, TYPE_TUPLE, TYPE_DICTIONARY, TYPE_STATE };
enum { TENSOR_DTYPE = 1, TENSOR_RANK, TENSOR_DIMENSION, TENSOR_ATTRIBUTE };
enum {
    LIST_ELEMENT = 1,
    LIST_LENGTH = 2,
    TUPLE_ELEMENT = 1,
    DICTIONARY_KEY = 1,
    DICTIONARY_VALUE = 2,
    STATE_ELEMENT = 1
};
enum { DIMENSION_CONSTANT = 1, DIMENSION_UNKNOWN = 2, CONSTANT_SIZE = 1, UNKNOWN_VARIADIC = 1 };

static const struct {
    const char *name;
    enum dtype dtype;
} data_types[] = {
    [0] = {"UNUSED_TYPE", DTYPE_UNKNOWN},
    [1] = {"BOOL", DTYPE_BOOL},
    [2] = {"STRING", DTYPE_STRING},
    [10] = {"FLOAT16", DTYPE_FLOAT16},
    [11] = {"FLOAT32", DTYPE_FLOAT32},
    [12] = {"FLOAT64", DTYPE_FLOAT64},
    [13] = {"BFLOAT16", DTYPE_BFLOAT16},
    [21] = {"INT8", DTYPE_INT8},
    [22] = {"INT16", DTYPE_INT16},
    [23] = {"INT32", DTYPE_INT32},
    [24] = {"INT64", DTYPE_INT64},
    [25] = {"INT4", DTYPE_INT4},
    [31] = {"UINT8", DTYPE_UINT8},
    [32] = {"UINT16", DTYPE_UINT16},
    [33] = {"UINT32", DTYPE_UINT32},
    [34] = {"UINT64", DTYPE_UINT64},
    [35] = {"UINT4", DTYPE_UINT4},
    [36] = {"UINT2", DTYPE_UINT2},
    [37] = {"UINT1", DTYPE_UINT1},
    [38] = {"UINT6", DTYPE_UINT6},
    [39] = {"UINT3", DTYPE_UINT3},
    [40] = {"FLOAT8E4M3FN", DTYPE_FLOAT8_E4M3FN},
    [41] = {"FLOAT8E5M2", DTYPE_FLOAT8_E5M2},
};

enum dtype mil_dtype(struct context *ctx, int64_t number)
{
    if (!number)
        fail(ctx, "a Core ML tensor type needs a dataType, such as FLOAT32");
    if (number < 0 || number >= (int64_t)COUNT(data_types) || !data_types[number].name)
        fail(ctx, "%" PRId64 " is not a Core ML dataType that this release knows", number);
    return data_types[number].dtype;
}

int64_t mil_dtype_number(const char *name)
{
    for (size_t number = 0; number < COUNT(data_types); number++)
        if (data_types[number].name && !strcmp(name, data_types[number].name))
            return (int64_t)number;
    return -1;
}

const struct type *mil_tensor_type(struct context *ctx, const struct mil_tensor *tensor)
{
    if (tensor->rank < 0)
        fail(ctx, "a Core ML tensor type has the rank %" PRId64 "; for any rank, give one variadic dimension",
             tensor->rank);
    if ((uint64_t)tensor->rank != tensor->dims.count)
        fail(ctx, "a Core ML tensor type has the rank %" PRId64 ", but its dimensions number %zu", tensor->rank,
             tensor->dims.count);
    if (tensor->has_attributes)
        fail(ctx, "a Core ML tensor type has attributes, which no type can express; remove them");
    if (tensor->rank > MAX_RANK)
        fail_limit(ctx, LIMIT_RANK);
    return type_tensor(
        ctx, &(struct tensor){.dtype = tensor->dtype, .rank = (int)tensor->rank, .shape = tensor->dims.items});
}

const struct type *mil_list_type(struct context *ctx, const struct type *element, struct dim length)
{
    return type_list(ctx, element, dim_is_static(length) ? length.value : LENGTH_UNKNOWN);
}

void mil_fail_empty(struct context *ctx)
{
    fail(ctx, "a Core ML ValueType is missing or empty; expected a tensorType, listType, tupleType, dictionaryType or "
              "stateType");
}

static struct dim read_dimension(struct context *ctx, struct proto message)
{
    struct proto_field member = proto_oneof(ctx, message, DIMENSION_CONSTANT, DIMENSION_UNKNOWN);
    if (proto_number(&member) != DIMENSION_CONSTANT)
        return proto_find(ctx, member.data, PROTO_VARINT(UNKNOWN_VARIADIC)).value ? dim_run(ctx, "", 0) : dim_unknown();
    int64_t size = proto_find(ctx, member.data, PROTO_VARINT(CONSTANT_SIZE)).value;
    if (size < 0)
        fail(ctx, "the Core ML size %" PRIu64 " does not fit in 63 bits", (uint64_t)size);
    return dim_of(size);
}

static const struct type *read_tensor(struct context *ctx, struct proto message)
{
    struct mil_tensor tensor = {.dtype = mil_dtype(ctx, proto_find(ctx, message, PROTO_VARINT(TENSOR_DTYPE)).value)};
    for (struct proto_field field; proto_next(ctx, &message, &field);) {
        if (field.tag == PROTO_VARINT(TENSOR_RANK))
            tensor.rank = field.value;
        else if (field.tag == PROTO_BYTES(TENSOR_DIMENSION))
            PUSH(ctx, &tensor.dims, read_dimension(ctx, field.data));
        else if (field.tag == PROTO_BYTES(TENSOR_ATTRIBUTE))
            tensor.has_attributes = true;
    }
    return mil_tensor_type(ctx, &tensor);
}

static const struct type *read_tuple(struct context *ctx, struct proto message)
{
    VECTOR(const struct type *) elements = {0};
    for (struct proto_field field; proto_next(ctx, &message, &field);)
        if (field.tag == PROTO_BYTES(TUPLE_ELEMENT))
            PUSH(ctx, &elements, mil_read_type(ctx, field.data));
    return type_tuple(ctx, elements.items, elements.count);
}

static const struct type *read_part(struct context *ctx, struct proto message, uint32_t number)
{
    return mil_read_type(ctx, proto_message(ctx, message, number));
}

static const struct type *read_member(struct context *ctx, uint32_t number, struct proto body)
{
    const struct type *first;
    switch (number) {
    case TYPE_TENSOR:
        return read_tensor(ctx, body);
    case TYPE_LIST:
        first = read_part(ctx, body, LIST_ELEMENT);
        return mil_list_type(ctx, first, read_dimension(ctx, proto_message(ctx, body, LIST_LENGTH)));
    case TYPE_TUPLE:
        return read_tuple(ctx, body);
    case TYPE_DICTIONARY:
        first = read_part(ctx, body, DICTIONARY_KEY);
        return type_dict(ctx, first, read_part(ctx, body, DICTIONARY_VALUE));
    case TYPE_STATE:
        return type_wrap(ctx, KIND_STATE, read_part(ctx, body, STATE_ELEMENT));
    default:
        mil_fail_empty(ctx);
    }
}

const struct type *mil_read_type(struct context *ctx, struct proto value_type)
{
    struct proto_field member = proto_oneof(ctx, value_type, TYPE_TENSOR, TYPE_STATE);
    descend(ctx);
    const struct type *type = read_member(ctx, proto_number(&member), member.data);
    ascend(ctx);
    return type;
}
