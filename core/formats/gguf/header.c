/* formats/gguf/header.c: a version, two counts, the keys with their values, and then each tensor's name, sizes, type
 * and place. The tensors' bytes follow in that order, each padded to the alignment. */
#include "formats/gguf/header.h"

#include "base/text.h"

enum { FIRST_VERSION = 2, LAST_VERSION = 3, USUAL_ALIGNMENT = 32 };

/* ggml's own bounds. */
enum { MOST_DIMENSIONS = 4, LONGEST_TENSOR_NAME = 63, MOST_ITEMS = 1 << 30 };

static const struct {
    const char *name;
    size_t width;
} value_types[GGUF_TYPE_COUNT] = {
    [GGUF_U8] = {"uint8", 1},   [GGUF_I8] = {"int8", 1},    [GGUF_U16] = {"uint16", 2},  [GGUF_I16] = {"int16", 2},
    [GGUF_U32] = {"uint32", 4}, [GGUF_I32] = {"int32", 4},  [GGUF_F32] = {"float32", 4}, [GGUF_BOOL] = {"bool", 1},
    [GGUF_STRING] = {"string"}, [GGUF_U64] = {"uint64", 8}, [GGUF_I64] = {"int64", 8},   [GGUF_F64] = {"float64", 8},
};

/* By ggml's number, the types that are not in blocks. */
static const enum dtype plain_types[] = {
    [0] = DTYPE_FLOAT32, [1] = DTYPE_FLOAT16,  [24] = DTYPE_INT8,     [25] = DTYPE_INT16,         [26] = DTYPE_INT32,
    [27] = DTYPE_INT64,  [28] = DTYPE_FLOAT64, [30] = DTYPE_BFLOAT16, [43] = DTYPE_FLOAT8_E4M3FN,
};

/* ---- Values ---- */

const char *gguf_type_text(struct context *ctx, const struct gguf_value *value)
{
    const char *name = value_types[value->type].name;
    return value->is_array ? formatted(ctx, "an array of %" PRIu64 " %s", value->count, name) : name;
}

uint64_t gguf_number(struct context *ctx, const struct gguf *gguf, const struct gguf_value *value, uint64_t index)
{
    if (!value->is_array)
        return value->bits;
    char bytes[sizeof(uint64_t)];
    size_t width = value_types[value->type].width;
    source_fill(ctx, gguf->source, value->at + index * width, bytes, width);
    return little_endian(bytes, width);
}

const char *gguf_take_string(struct stream *in, size_t most)
{
    uint64_t size = stream_number(in, sizeof size), kept = size < most ? size : most;
    const char *string = scratch_string(in->ctx, stream_take(in, kept), kept);
    stream_skip(in, size - kept);
    return string;
}

const char *gguf_string(struct context *ctx, const struct gguf *gguf, const char *key)
{
    const struct gguf_value *value = gguf_find(ctx, gguf, key);
    return gguf_is(value, GGUF_STRING)
               ? gguf_take_string(&(struct stream){ctx, gguf->source, "GGUF", value->at}, MAX_NAME)
               : NULL;
}

static uint64_t bounded(struct context *ctx, const char *key, uint64_t count)
{
    if (count > MOST_ITEMS)
        fail(ctx, "the GGUF file is damaged: \"%.120s\" has the length %" PRIu64, key, count);
    return count;
}

static struct gguf_value read_value(struct stream *in)
{
    struct context *ctx = in->ctx;
    struct gguf_value value = {gguf_take_string(in, MAX_NAME + 1), .count = 1};
    if (strlen(value.key) > MAX_NAME)
        fail_limit(ctx, LIMIT_NAME);
    if (!*value.key)
        fail(ctx, "the GGUF file is damaged: the key before byte %" PRIu64 " is empty", in->at);
    uint64_t type = stream_number(in, 4);
    value.is_array = type == GGUF_ARRAY;
    if (value.is_array) {
        type = stream_number(in, 4);
        value.count = bounded(ctx, value.key, stream_number(in, 8));
    }
    if (type >= GGUF_TYPE_COUNT || type == GGUF_ARRAY)
        fail(ctx, "the GGUF file is damaged: \"%.120s\" holds %s", value.key,
             type == GGUF_ARRAY ? "arrays within an array" : "a value of no known type");
    value.type = (enum gguf_type)type;
    value.at = in->at;
    if (type == GGUF_STRING) {
        for (uint64_t i = 0; i < value.count; i++)
            stream_skip(in, bounded(ctx, value.key, stream_number(in, 8)));
    } else if (value.is_array) {
        stream_skip(in, value.count * value_types[type].width);
    } else {
        value.bits = stream_number(in, value_types[type].width);
    }
    return value;
}

static uint64_t alignment_of(struct context *ctx, const struct gguf *gguf)
{
    const struct gguf_value *value = gguf_find(ctx, gguf, "general.alignment");
    if (value && (!gguf_is(value, GGUF_U32) || !value->bits || value->bits & (value->bits - 1)))
        fail(ctx, "the GGUF file is damaged: general.alignment must be a uint32 and a power of two");
    return value ? value->bits : USUAL_ALIGNMENT;
}

/* ---- Tensors ---- */

static const struct encoding *encoding_of(struct context *ctx, const char *name, uint64_t type)
{
    for (size_t i = 0; encoding_at(i); i++)
        if (encoding_at(i)->ggml_type == type)
            return encoding_at(i);
    fail(ctx, "\"%s\" has the ggml type %" PRIu64 ", which %s", name, type,
         type < COUNT(plain_types) ? "llama.cpp no longer reads; quantize the model again"
                                   : "this release does not know");
}

static struct entry read_tensor(struct stream *in)
{
    struct context *ctx = in->ctx;
    struct entry entry = {gguf_take_string(in, LONGEST_TENSOR_NAME + 1)};
    if (strlen(entry.name) > LONGEST_TENSOR_NAME)
        fail(ctx, "the name \"%s...\" is longer than the %d bytes that ggml reads", entry.name, LONGEST_TENSOR_NAME);
    uint64_t rank = stream_number(in, 4);
    if (rank > MOST_DIMENSIONS)
        fail(ctx, "\"%s\" has %" PRIu64 " dimensions, and ggml reads at most %d", entry.name, rank, MOST_DIMENSIONS);
    int64_t sizes[MOST_DIMENSIONS];
    for (size_t axis = rank; axis-- > 0;)
        sizes[axis] = (int64_t)stream_number(in, 8);
    struct shape shape = static_shape(ctx, sizes, rank);
    uint64_t type = stream_number(in, 4);
    enum dtype dtype = type < COUNT(plain_types) ? plain_types[type] : DTYPE_UNKNOWN;
    if (dtype == DTYPE_UNKNOWN)
        entry.encoding = encoding_of(ctx, entry.name, type);
    entry.type = type_tensor(
        ctx,
        &(struct tensor){.dtype = entry.encoding ? DTYPE_FLOAT32 : dtype, .rank = shape.rank, .shape = shape.dims});
    require_whole_blocks(ctx, &entry);
    return entry;
}

static uint64_t padded(uint64_t size, uint64_t alignment)
{
    return (size + alignment - 1) & ~(alignment - 1);
}

/* The last tensor needs no padding, and anything may follow it. */
static void read_tensors(struct stream *in, struct gguf *gguf, uint64_t count)
{
    struct context *ctx = in->ctx;
    uint64_t alignment = alignment_of(ctx, gguf), end = 0;
    for (uint64_t i = 0; i < count; i++) {
        struct entry tensor = read_tensor(in);
        uint64_t offset = stream_number(in, 8);
        if (offset != padded(end, alignment) || offset > INT64_MAX)
            fail(ctx, "the GGUF file is damaged: \"%s\" is placed at %" PRIu64 ", and should be at %" PRIu64,
                 tensor.name, offset, padded(end, alignment));
        struct totals size = {0};
        totals_add_entry(ctx, &size, &tensor);
        end = offset + (uint64_t)size.nbytes;
        PUSH(ctx, &gguf->tensors, tensor);
    }
    if (count)
        stream_skip(in, padded(in->at, alignment) - in->at + end);
}

static void check_version(struct context *ctx, uint64_t version)
{
    if (version && !(version & UINT16_MAX))
        fail(ctx, "the GGUF file is big-endian; give the little-endian one");
    if (version < FIRST_VERSION || version > LAST_VERSION)
        fail(ctx, "the GGUF file is of version %" PRIu64 ", and llama.cpp reads versions %d and %d; convert it again",
             version, FIRST_VERSION, LAST_VERSION);
}

struct gguf gguf_read(struct context *ctx, const struct source *source)
{
    struct gguf gguf = {source};
    struct stream in = {ctx, source, "GGUF"};
    if (!bytes_start_with(stream_take(&in, strlen(GGUF_MAGIC)), strlen(GGUF_MAGIC), GGUF_MAGIC))
        fail(ctx, "it does not start as a GGUF file does");
    check_version(ctx, stream_number(&in, 4));
    uint64_t tensors = stream_number(&in, 8), values = stream_number(&in, 8);
    for (uint64_t i = 0; i < values; i++) {
        struct gguf_value value = read_value(&in);
        if (table_put_name(ctx, &gguf.values, value.key, scratch_copy(ctx, &value, sizeof value)))
            fail(ctx, "the GGUF file is damaged: it has the key \"%.120s\" twice", value.key);
    }
    read_tensors(&in, &gguf, tensors);
    return gguf;
}
