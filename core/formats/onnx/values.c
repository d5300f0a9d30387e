/* formats/onnx/values.c: initializers and attributes as values. The numbers are those of onnx.proto. */
#include "formats/onnx/values.h"

#include "formats/wire/bytes.h"
#include "ops/onnx/onnx.h"
#include "tensor/range.h"

#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { TENSOR_FLOATS = 4, TENSOR_INT32S = 5, TENSOR_INT64S = 7, TENSOR_DOUBLES = 10, TENSOR_UINT64S = 11 };
enum { ATTRIBUTE_NAME = 1, ATTRIBUTE_KIND = 20, ATTRIBUTE_REFERENCE = 21 };

/* The fields that hold an attribute's value. */
enum holder {
    HOLDS_FLOAT = 2,
    HOLDS_INT = 3,
    HOLDS_STRING = 4,
    HOLDS_TENSOR = 5,
    HOLDS_GRAPH = 6,
    HOLDS_FLOATS = 7,
    HOLDS_INTS = 8,
    HOLDS_STRINGS = 9,
    HOLDS_TYPE = 14,
    HOLDS_SPARSE = 22,
};

/* The field for each AttributeProto.AttributeType. No operator takes the other lists. */
static const enum holder holders[] = {
    [1] = HOLDS_FLOAT,  [2] = HOLDS_INT,  [3] = HOLDS_STRING,  [4] = HOLDS_TENSOR,  [5] = HOLDS_GRAPH,
    [6] = HOLDS_FLOATS, [7] = HOLDS_INTS, [8] = HOLDS_STRINGS, [11] = HOLDS_SPARSE, [13] = HOLDS_TYPE,
};

/* The most strings that a rule reads of a list: the activations of a bidirectional LSTM. */
enum { MAX_STRINGS = 6 };

/* ---- Numbers, each first as the bits that the file holds ---- */

static void add_fixed(struct context *ctx, struct proto data, size_t width, proto_integers *bits)
{
    for (size_t at = 0; at + width <= data.size; at += width)
        PUSH(ctx, bits, (int64_t)little_endian(data.bytes + at, width));
}

static double half_of(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    double size = exponent == 31 ? NAN : exponent ? ldexp(fraction + 1024, exponent - 25) : ldexp(fraction, -24);
    return bits >> 15 & 1 ? -size : size;
}

static struct real real_from(uint64_t bits, enum dtype dtype)
{
    union {
        uint32_t bits;
        float number;
    } single = {(uint32_t)(dtype == DTYPE_BFLOAT16 ? bits << 16 : bits)};
    union {
        uint64_t bits;
        double number;
    } wide = {bits};
    double number = dtype == DTYPE_FLOAT64 ? wide.number : dtype == DTYPE_FLOAT16 ? half_of(bits) : single.number;
    return isfinite(number) ? real_of(number) : real_unknown();
}

static struct dim integer_from(uint64_t bits, enum dtype dtype)
{
    int spare = 64 - dtype_bits(dtype);
    if (dtype_category(dtype) == CATEGORY_INT)
        return dim_of((int64_t)(bits << spare) >> spare);
    bits = dtype == DTYPE_BOOL ? bits != 0 : bits << spare >> spare;
    return bits > INT64_MAX ? dim_unknown() : dim_of((int64_t)bits);
}

/* ---- Tensors ---- */

static proto_integers element_bits(struct context *ctx, const struct onnx_tensor *found, struct proto message)
{
    proto_integers bits = {0};
    if (found->raw.bytes) {
        add_fixed(ctx, found->raw, (size_t)dtype_bits(found->tensor.dtype) / 8, &bits);
        return bits;
    }
    for (struct proto_field field; proto_next(ctx, &message, &field);) {
        uint32_t number = proto_number(&field);
        if (number == TENSOR_FLOATS || number == TENSOR_DOUBLES)
            add_fixed(ctx, field.data, number == TENSOR_FLOATS ? sizeof(float) : sizeof(double), &bits);
        else if (number == TENSOR_INT32S || number == TENSOR_INT64S || number == TENSOR_UINT64S)
            proto_add_integers(ctx, &field, &bits);
    }
    return bits;
}

static void read_contents(struct context *ctx, const struct onnx_tensor *found, struct proto message,
                          struct value *value)
{
    enum dtype dtype = found->tensor.dtype;
    enum dtype_category category = dtype_category(dtype);
    int count = contents_count(&found->tensor);
    bool integers = dtype_bits(dtype) >= 8 && category != CATEGORY_FLOAT && category != CATEGORY_COMPLEX;
    bool reals = dtype_bits(dtype) >= 16 && category == CATEGORY_FLOAT && count <= MAX_REALS;
    if (count <= 0 || found->external || !(integers || reals))
        return;
    proto_integers bits = element_bits(ctx, found, message);
    if (bits.count != (size_t)count)
        return;
    struct dim *dims = integers ? new_dims(ctx, bits.count) : NULL;
    struct real *numbers = integers ? NULL : scratch(ctx, bits.count * sizeof *numbers);
    for (int at = 0; at < count; at++) {
        if (integers)
            dims[at] = integer_from((uint64_t)bits.items[at], dtype);
        else
            numbers[at] = real_from((uint64_t)bits.items[at], dtype);
    }
    value->integers = dims;
    value->reals = numbers;
}

static double element_total(const struct tensor *tensor)
{
    double count = 1;
    for (int axis = 0; axis < tensor->rank; axis++)
        count *= (double)tensor->shape[axis].value;
    return count;
}

/* Of a table of positions that is too long to have contents, or of a mask. */
static void read_positions(struct context *ctx, const struct onnx_tensor *found, struct proto message,
                           struct value *value)
{
    enum dtype dtype = found->tensor.dtype;
    if ((dtype != DTYPE_INT64 && dtype != DTYPE_INT32 && dtype != DTYPE_BOOL) || found->external)
        return;
    double count = element_total(&found->tensor);
    if (count <= MAX_CONTENTS || count > ONNX_MAX_LISTED)
        return;
    proto_integers bits = element_bits(ctx, found, message);
    if ((double)bits.count != count)
        return;
    for (size_t at = 0; dtype != DTYPE_INT64 && at < bits.count; at++)
        bits.items[at] = integer_from((uint64_t)bits.items[at], dtype).value;
    struct positions all = {dim_of(INT64_MAX), dim_of(INT64_MIN), true,
                            .fingerprint = XXH3_64bits(bits.items, bits.count * sizeof *bits.items)};
    all.stride = (int64_t)((uint64_t)bits.items[1] - (uint64_t)bits.items[0]);
    for (size_t at = 0; at < bits.count; at++) {
        all.least.value = lesser(bits.items[at], all.least.value);
        all.most.value = greater(bits.items[at], all.most.value);
        if (at && (all.stride < 0 || (uint64_t)bits.items[at] - (uint64_t)bits.items[at - 1] != (uint64_t)all.stride))
            all.stride = 0;
    }
    value->positions = scratch_copy(ctx, &all, sizeof all);
}

/* A tensor that was stripped of all its bytes is let pass, as one with absent external data is. */
static bool raw_size_fits(const struct onnx_tensor *found)
{
    double bits = dtype_bits(found->tensor.dtype) * element_total(&found->tensor);
    return !found->raw.size || found->external || ceil(bits / 8) == (double)found->raw.size;
}

struct onnx_constant onnx_read_initializer(struct context *ctx, struct proto tensor)
{
    struct onnx_tensor found = onnx_read_tensor(ctx, tensor);
    struct value *value = value_tensor(ctx, found.tensor);
    struct onnx_constant constant = {.name = found.name, .value = value, .place = found.place};
    if (raw_size_fits(&found)) {
        read_contents(ctx, &found, tensor, value);
        read_positions(ctx, &found, tensor, value);
    } else {
        constant.flaw = formatted(ctx, "is %s, which its %zu bytes do not fit", value_text(ctx, value), found.raw.size);
    }
    return constant;
}

struct onnx_constant onnx_read_sparse_initializer(struct context *ctx, struct proto sparse)
{
    struct onnx_tensor found = onnx_read_sparse_tensor(ctx, sparse);
    return (struct onnx_constant){.name = found.name, .value = value_tensor(ctx, found.tensor)};
}

/* ---- Attributes ---- */

static const struct value *number_list(struct context *ctx, const proto_integers *bits, enum holder holder)
{
    const struct value **items = scratch(ctx, bits->count * sizeof *items);
    bool kept = bits->count <= (holder == HOLDS_INTS ? ONNX_MAX_LISTED : MAX_CONTENTS);
    for (size_t i = 0; i < bits->count; i++) {
        if (!kept && i)
            items[i] = items[0];
        else if (holder == HOLDS_INTS)
            items[i] = value_int(ctx, kept ? dim_of(bits->items[i]) : dim_unknown());
        else
            items[i] = value_float(ctx, kept ? real_from((uint64_t)bits->items[i], DTYPE_FLOAT32) : real_unknown());
    }
    return value_list(ctx, items, bits->count);
}

static const struct value *string_list(struct context *ctx, const struct proto *first, size_t count)
{
    static const struct value unread = {VALUE_STRING, .string = "..."};
    const struct value **items = scratch(ctx, count * sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = i < MAX_STRINGS ? value_string(ctx, scratch_string(ctx, first[i].bytes, first[i].size)) : &unread;
    return value_list(ctx, items, count);
}

/* What an AttributeProto's fields hold. */
struct holdings {
    enum holder holder;
    struct proto_field last; /* of those that hold a value */
    proto_integers numbers;
    size_t strings;
    struct proto first_strings[MAX_STRINGS];
};

static const struct value *held_value(struct context *ctx, const struct holdings *held, struct onnx_constant *constant)
{
    struct proto_field field = proto_number(&held->last) == held->holder ? held->last : (struct proto_field){0};
    switch (held->holder) {
    case HOLDS_FLOAT:
        return value_float(ctx, real_from((uint64_t)field.value, DTYPE_FLOAT32));
    case HOLDS_INT:
        return value_int(ctx, dim_of(field.value));
    case HOLDS_STRING:
        return value_string(ctx, scratch_string(ctx, field.data.bytes, field.data.size));
    case HOLDS_FLOATS:
    case HOLDS_INTS:
        return number_list(ctx, &held->numbers, held->holder);
    case HOLDS_STRINGS:
        return string_list(ctx, held->first_strings, held->strings);
    case HOLDS_TENSOR: {
        struct onnx_constant tensor = onnx_read_initializer(ctx, field.data);
        constant->flaw = tensor.flaw;
        constant->place = tensor.place;
        return tensor.value;
    }
    case HOLDS_SPARSE:
        return onnx_read_sparse_initializer(ctx, field.data).value;
    case HOLDS_TYPE:
        return value_copy(ctx, (struct value){VALUE_OPAQUE, .type = onnx_read_type(ctx, field.data)});
    case HOLDS_GRAPH:
        constant->graph = field.data.bytes ? field.data : (struct proto){"", 0};
        return NULL;
    default:
        return value_copy(ctx, (struct value){VALUE_OPAQUE, .type = type_plain(KIND_ANY_LIST)});
    }
}

struct onnx_constant onnx_read_attribute(struct context *ctx, struct proto attribute)
{
    struct onnx_constant constant = {0};
    struct holdings held = {0};
    uint64_t type = 0;
    for (struct proto_field field; proto_next(ctx, &attribute, &field);) {
        uint32_t number = proto_number(&field);
        if (field.tag == PROTO_BYTES(ATTRIBUTE_NAME))
            constant.name = field.data;
        else if (field.tag == PROTO_BYTES(ATTRIBUTE_REFERENCE))
            constant.reference = field.data;
        else if (field.tag == PROTO_VARINT(ATTRIBUTE_KIND))
            type = (uint64_t)field.value;
        else if ((number >= HOLDS_FLOAT && number <= HOLDS_STRINGS) || number == HOLDS_TYPE || number == HOLDS_SPARSE)
            held.last = field;
        if (number == HOLDS_INTS)
            proto_add_integers(ctx, &field, &held.numbers);
        else if (number == HOLDS_FLOATS)
            add_fixed(ctx, field.data, sizeof(float), &held.numbers);
        else if (number == HOLDS_STRINGS && held.strings < MAX_STRINGS)
            held.first_strings[held.strings] = field.data;
        held.strings += number == HOLDS_STRINGS;
    }
    /* The oldest files do not say which field counts. */
    held.holder = !type ? proto_number(&held.last) : type < COUNT(holders) ? holders[type] : 0;
    if (!constant.reference.size)
        constant.value = held_value(ctx, &held, &constant);
    return constant;
}
