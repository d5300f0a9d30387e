/* formats/tflite/tensors.c: a tensor's type, its bytes and its quantisation. */
#include "formats/tflite/tflite.h"

#include "formats/elements.h"
#include "formats/wire/bytes.h"

#include <math.h>

enum { TENSOR_SHAPE, TENSOR_TYPE, TENSOR_BUFFER, TENSOR_NAME, TENSOR_QUANTISATION, TENSOR_IS_VARIABLE };
enum { TENSOR_SPARSITY = 6, TENSOR_SIGNATURE, TENSOR_HAS_RANK, TENSOR_EXTERNAL_BUFFER = 10 };
enum { BUFFER_DATA, BUFFER_OFFSET, BUFFER_SIZE };
enum { QUANTISATION_SCALES = 2, QUANTISATION_ZERO_POINTS, QUANTISATION_DETAILS, QUANTISATION_AXIS = 6 };

/* DTYPE_UNKNOWN stands for a resource or a variant. */
static const enum dtype dtypes[] = {
    DTYPE_FLOAT32,  DTYPE_FLOAT16, DTYPE_INT32,     DTYPE_UINT8,         DTYPE_INT64,       DTYPE_STRING,
    DTYPE_BOOL,     DTYPE_INT16,   DTYPE_COMPLEX64, DTYPE_INT8,          DTYPE_FLOAT64,     DTYPE_COMPLEX128,
    DTYPE_UINT64,   DTYPE_UNKNOWN, DTYPE_UNKNOWN,   DTYPE_UINT32,        DTYPE_UINT16,      DTYPE_INT4,
    DTYPE_BFLOAT16, DTYPE_INT2,    DTYPE_UINT4,     DTYPE_FLOAT8_E4M3FN, DTYPE_FLOAT8_E5M2,
};

enum dtype tflite_dtype(struct context *ctx, int64_t number)
{
    if ((uint64_t)number >= COUNT(dtypes))
        fail(ctx, "the TensorFlow Lite file has the element type %" PRId64 ", which this release does not know",
             number);
    return dtypes[number];
}

/* A negative size is `?` if the shape is `open`. Otherwise it is 0, as in a list that starts empty. */
static struct tensor tensor_of(struct context *ctx, enum dtype dtype, struct flat_vector sizes, bool open)
{
    if (sizes.count > MAX_RANK)
        fail_limit(ctx, LIMIT_RANK);
    struct dim *shape = new_dims(ctx, sizes.count);
    for (size_t i = 0; i < sizes.count; i++) {
        int64_t size = flat_signed_at(sizes, i);
        shape[i] = size >= 0 ? dim_of(size) : open ? dim_unknown() : dim_of(0);
    }
    return (struct tensor){dtype, (int)sizes.count, shape};
}

/* A file of over 2 GB has its weights after the FlatBuffer, and an offset of 1 there stands for none. */
static void find_bytes(const struct tflite *model, struct tflite_tensor *tensor)
{
    struct flat_table buffer = flat_child_at(model->buffers, tensor->buffer);
    struct flat_vector data = flat_vector(buffer, BUFFER_DATA, 1);
    tensor->offset = data.at ? data.at : flat_unsigned(buffer, BUFFER_OFFSET, 8);
    tensor->size = data.at ? data.count : tensor->offset > 1 ? flat_unsigned(buffer, BUFFER_SIZE, 8) : 0;
    uint64_t total = model->source->size;
    if (tensor->size && (tensor->offset > total || tensor->size > total - tensor->offset))
        fail(model->ctx,
             "the TensorFlow Lite file is cut off: it has %" PRIu64
             " bytes, and \"%.120s\" lies past them; copy it again",
             total, tensor->name);
    tensor->is_constant |= tensor->size > 0;
}

struct tflite_tensor tflite_tensor(const struct tflite *model, struct flat_table subgraph, int64_t index)
{
    struct flat_table table = flat_child_at(flat_vector(subgraph, SUBGRAPH_TENSORS, FLAT_OFFSET), (uint64_t)index);
    enum dtype dtype = tflite_dtype(model->ctx, flat_signed(table, TENSOR_TYPE, 1, 0));
    struct tflite_tensor tensor = {
        table,
        flat_string(table, TENSOR_NAME),
        tensor_of(model->ctx, dtype, flat_vector(table, TENSOR_SHAPE, 4), false),
        .is_handle = dtype == DTYPE_UNKNOWN,
        .is_state = flat_unsigned(table, TENSOR_IS_VARIABLE, 1),
        .is_constant = flat_unsigned(table, TENSOR_EXTERNAL_BUFFER, 4),
        .is_sparse = flat_child(table, TENSOR_SPARSITY).at,
        .says_ranked = flat_unsigned(table, TENSOR_HAS_RANK, 1),
        .buffer = flat_unsigned(table, TENSOR_BUFFER, 4),
    };
    if (tensor.buffer)
        find_bytes(model, &tensor);
    return tensor;
}

struct tensor tflite_signature(const struct tflite *model, const struct tflite_tensor *tensor)
{
    struct flat_vector sizes = flat_vector(tensor->table, TENSOR_SIGNATURE, 4);
    struct tensor open = tensor_of(model->ctx, tensor->stored.dtype,
                                   sizes.count ? sizes : flat_vector(tensor->table, TENSOR_SHAPE, 4), true);
    open.rank = open.rank || tensor->says_ranked ? open.rank : RANK_UNKNOWN;
    return open;
}

const char *tflite_short_name(struct context *ctx, struct table *taken, const char *name, int64_t index)
{
    enum { LONGEST = 400 };
    size_t size = strcspn(name, ";");
    name = scratch_string(ctx, name, utf8_span(name, size < LONGEST ? size : LONGEST));
    if (!*name || table_get_name(ctx, taken, name))
        name = formatted(ctx, "%s#%" PRId64, name, index);
    while (table_put_name(ctx, taken, name, name))
        name = formatted(ctx, "%s#%" PRIu32, name, taken->count);
    return name;
}

/* ---- Quantisation ---- */

struct quantisation tflite_quantisation(const struct tflite_tensor *tensor)
{
    struct flat_table table = flat_child(tensor->table, TENSOR_QUANTISATION);
    struct flat_vector scales = flat_vector(table, QUANTISATION_SCALES, 4),
                       zero_points = flat_vector(table, QUANTISATION_ZERO_POINTS, 8);
    struct quantisation found = {.given = scales.count || flat_unsigned(table, QUANTISATION_DETAILS, 1)};
    if (scales.count == 1 && zero_points.count == 1) {
        found.scale = element_double((uint64_t)flat_signed_at(scales, 0), DTYPE_FLOAT32);
        found.zero_point = flat_signed_at(zero_points, 0);
    }
    return found;
}

const char *tflite_quantisation_text(struct context *ctx, const struct tflite_tensor *tensor)
{
    struct flat_table table = flat_child(tensor->table, TENSOR_QUANTISATION);
    struct flat_vector scales = flat_vector(table, QUANTISATION_SCALES, 4),
                       zero_points = flat_vector(table, QUANTISATION_ZERO_POINTS, 8);
    if (!scales.count || dtype_category(tensor->stored.dtype) > CATEGORY_INT)
        return NULL;
    struct text out = {.ctx = ctx};
    spend(ctx, 8 * (int64_t)(scales.count + zero_points.count));
    for (size_t i = 0; i < scales.count; i++)
        text_printf(&out, "%s%.9g", i ? ", " : "scale ",
                    element_double((uint64_t)flat_signed_at(scales, i), DTYPE_FLOAT32));
    for (size_t i = 0; i < zero_points.count; i++)
        text_printf(&out, "%s%" PRId64, i ? ", " : " and zero point ", flat_signed_at(zero_points, i));
    if (scales.count > 1)
        text_printf(&out, " along axis %" PRId64, flat_signed(table, QUANTISATION_AXIS, 4, 0));
    return text_end(&out);
}

static const char *quantisation_flaw(struct context *ctx, const struct tflite_tensor *tensor)
{
    struct flat_table table = flat_child(tensor->table, TENSOR_QUANTISATION);
    size_t scales = flat_vector(table, QUANTISATION_SCALES, 4).count,
           zero_points = flat_vector(table, QUANTISATION_ZERO_POINTS, 8).count;
    int64_t axis = flat_signed(table, QUANTISATION_AXIS, 4, 0);
    const struct tensor *stored = &tensor->stored;
    if (!scales || flat_unsigned(table, QUANTISATION_DETAILS, 1) > 1)
        return NULL;
    if (scales != zero_points)
        return formatted(ctx, "has %zu scales, but %zu zero points", scales, zero_points);
    if (axis < 0 || (stored->rank && axis >= stored->rank))
        return formatted(ctx, "is %s, but is quantised along axis %" PRId64, tensor_text(ctx, stored), axis);
    if (scales != 1 && stored->rank && !dim_is(stored->shape[axis], (int64_t)scales))
        return formatted(ctx, "is %s, but has %zu scales along axis %" PRId64, tensor_text(ctx, stored), scales, axis);
    return NULL;
}

/* ---- Constants ---- */

static bool lacks_bytes(const struct tflite_tensor *tensor)
{
    return ceil(dtype_bits(tensor->stored.dtype) * element_total(&tensor->stored) / 8) > (double)tensor->size;
}

/* The interpreter multiplies the sizes as unsigned numbers, for every tensor whose elements have a fixed width. */
static bool overflows(const struct tflite_tensor *tensor)
{
    struct flat_vector sizes = flat_vector(tensor->table, TENSOR_SHAPE, 4);
    uint64_t count = 1;
    if (tensor->is_handle || tensor->stored.dtype == DTYPE_STRING)
        return false;
    for (size_t i = 0; i < sizes.count; i++)
        if (__builtin_mul_overflow(count, (uint64_t)flat_signed_at(sizes, i), &count))
            return true;
    return count > INT64_MAX;
}

const char *tflite_tensor_flaw(const struct tflite *model, const struct tflite_tensor *tensor)
{
    if (overflows(tensor))
        return "is stored with a negative size, or with too many elements";
    if (tensor->size && tensor->is_state)
        return "is a state, and so may not be stored in the file";
    if (tensor->size && !tensor->is_sparse && lacks_bytes(tensor))
        return formatted(model->ctx, "is %s, but has only %" PRIu64 " bytes", tensor_text(model->ctx, &tensor->stored),
                         tensor->size);
    return quantisation_flaw(model->ctx, tensor);
}

const struct value *tflite_stored_value(const struct tflite *model, const struct tflite_tensor *tensor)
{
    struct context *ctx = model->ctx;
    struct value *value = value_tensor(ctx, tensor->stored);
    bool wanted = takes_contents(&tensor->stored) || takes_positions(&tensor->stored);
    if (!tensor->size || (!wanted && !is_unread_table(value)) || tflite_quantisation(tensor).given)
        return value;
    if (!wanted || tensor->is_sparse || lacks_bytes(tensor)) {
        if (is_unread_table(value))
            set_unread(value, source_part(ctx, model->source, tensor->offset, tensor->size));
        return value;
    }
    size_t count = (size_t)element_total(&tensor->stored), width = (size_t)dtype_bits(tensor->stored.dtype) / 8;
    const char *bytes = source_read(ctx, model->source, tensor->offset, count * width).bytes;
    int64_t *bits = NEW(ctx, int64_t, count);
    spend(ctx, (int64_t)count);
    for (size_t at = 0; at < count; at++)
        bits[at] = (int64_t)little_endian(bytes + at * width, width);
    set_elements(ctx, value, bits, count);
    return value;
}
