/* formats/coreml/values.c: Value messages, and the small tensors in a weight file. */
#include "formats/coreml/values.h"

#include "formats/beside.h"
#include "formats/coreml/mil.h"
#include "formats/elements.h"
#include "formats/wire/bytes.h"
#include "tensor/layout.h"

#include <math.h>

enum { IMMEDIATE_TENSOR = 1, BLOB_FILE = 1, BLOB_OFFSET = 2, LISTED = 1 };
enum { TENSOR_FLOATS = 1, TENSOR_INTS, TENSOR_BOOLS, TENSOR_STRINGS, TENSOR_LONGS, TENSOR_DOUBLES, TENSOR_BYTES };

/* In a weight file a tensor follows a header, which has a mark and says where the bytes are. */
enum { HEADER_BYTES = 64, HEADER_SIZE_AT = 8, HEADER_OFFSET_AT = 16 };
#define HEADER_MARK 0xDEADBEEFU

#define MODEL_PATH "@model_path/"

static void add_elements(struct context *ctx, struct proto data, size_t width, proto_integers *bits)
{
    for (size_t at = 0; at + width <= data.size; at += width)
        PUSH(ctx, bits, (int64_t)little_endian(data.bytes + at, width));
}

/* Long tensors of single bytes are quantised weights. */
static bool is_followed(const struct tensor *tensor)
{
    return takes_contents(tensor) ||
           (takes_positions(tensor) && tensor->dtype != DTYPE_INT8 && tensor->dtype != DTYPE_UINT8);
}

/* ---- In the specification ---- */

static proto_integers immediate_bits(struct context *ctx, struct proto_field held, enum dtype dtype)
{
    uint32_t holder = proto_number(&held);
    size_t width = holder == TENSOR_FLOATS    ? sizeof(float)
                   : holder == TENSOR_DOUBLES ? sizeof(double)
                                              : (size_t)dtype_bits(dtype) / 8;
    proto_integers bits = {0};
    for (struct proto_field field; proto_next(ctx, &held.data, &field);) {
        if (proto_number(&field) != LISTED)
            continue;
        if (holder == TENSOR_INTS || holder == TENSOR_BOOLS || holder == TENSOR_LONGS)
            proto_add_integers(ctx, &field, &bits);
        else if (holder != TENSOR_STRINGS)
            add_elements(ctx, field.data, width, &bits);
    }
    return bits;
}

/* ---- In a weight file ---- */

static struct weight_file *file_named(struct context *ctx, struct coreml_constants *constants, const char *name)
{
    name += starts_with(name, MODEL_PATH) ? strlen(MODEL_PATH) : 0;
    struct weight_file *file = table_get_name(ctx, &constants->by_name, name);
    if (!file) {
        file = scratch_copy(ctx, &(struct weight_file){name, open_beside(ctx, constants->file, name)}, sizeof *file);
        table_put_name(ctx, &constants->by_name, name, file);
        PUSH(ctx, &constants->files, file);
    }
    return file;
}

/* None if the file does not hold so many bytes there. */
static proto_integers stored_bits(struct context *ctx, const struct source *source, uint64_t offset, size_t size,
                                  enum dtype dtype)
{
    proto_integers bits = {0};
    if (!source || offset > source->size || source->size - offset < HEADER_BYTES)
        return bits;
    const char *header = source_read(ctx, source, offset, HEADER_BYTES).bytes;
    uint64_t start = little_endian(header + HEADER_OFFSET_AT, sizeof start);
    if (little_endian(header, sizeof(uint32_t)) != HEADER_MARK ||
        little_endian(header + HEADER_SIZE_AT, sizeof(uint64_t)) != size || start > source->size)
        return bits;
    spend(ctx, (int64_t)size / 8);
    struct file data = source_read(ctx, source, start, size);
    add_elements(ctx, (struct proto){data.bytes, data.size}, (size_t)dtype_bits(dtype) / 8, &bits);
    return bits;
}

/* Notes what the tensor needs of its file. Returns its elements if they may be sizes or indices. */
static proto_integers read_in_file(struct context *ctx, struct coreml_constants *constants, struct proto place,
                                   const struct tensor *tensor, struct variable *variable)
{
    struct weight_file *file = file_named(ctx, constants, coreml_name(ctx, place, BLOB_FILE));
    uint64_t offset = (uint64_t)proto_find(ctx, place, PROTO_VARINT(BLOB_OFFSET)).value;
    double bytes = ceil(element_total(tensor) * dtype_bits(tensor->dtype) / 8);
    if (!(bytes + (double)offset < 0x1p62))
        fail(ctx, "the Core ML file is damaged: \"%.80s\" lies past the end of any file", variable->name);
    uint64_t end = offset + HEADER_BYTES + (uint64_t)bytes;
    file->least = end > file->least ? end : file->least;
    variable->tied = table_put(ctx, &file->offsets, scratch_copy(ctx, &offset, sizeof offset), sizeof offset, file);
    if (!is_followed(tensor) || dtype_category(tensor->dtype) == CATEGORY_FLOAT || dtype_bits(tensor->dtype) == 8)
        return (proto_integers){0};
    proto_integers bits = stored_bits(ctx, file->source, offset, (size_t)bytes, tensor->dtype);
    constants->incomplete |= !bits.count;
    return bits;
}

void coreml_add_file_needs(struct context *ctx, const struct coreml_constants *constants, name_vector *needs)
{
    for (size_t i = 0; i < constants->files.count; i++)
        PUSH(ctx, needs,
             formatted(ctx, "data %" PRIu64 " %s", constants->files.items[i]->least, constants->files.items[i]->name));
}

/* ---- Either ---- */

void coreml_read_constant(struct context *ctx, struct coreml_constants *constants, struct proto message,
                          struct variable *variable)
{
    const struct type *type = mil_read_type(ctx, proto_message(ctx, message, VALUE_TYPE));
    if (type->kind != KIND_TENSOR) {
        variable->value = value_of_type(ctx, type);
        return;
    }
    const struct tensor *tensor = &type->tensor;
    if (!tensor_is_static(tensor))
        fail(ctx, "the Core ML file is damaged: the constant \"%.80s\" has no fixed shape", variable->name);
    struct proto place = proto_message(ctx, message, VALUE_IN_FILE);
    struct proto immediate = proto_message(ctx, proto_message(ctx, message, VALUE_IMMEDIATE), IMMEDIATE_TENSOR);
    struct proto_field held = proto_oneof(ctx, immediate, TENSOR_FLOATS, TENSOR_BYTES);
    if (tensor->dtype == DTYPE_STRING && !tensor->rank) {
        struct proto text = coreml_string(ctx, held.data, LISTED);
        variable->value = value_string(ctx, scratch_string(ctx, text.bytes ? text.bytes : "", text.size));
        return;
    }
    struct value *value = value_tensor(ctx, *tensor);
    proto_integers bits = place.bytes           ? read_in_file(ctx, constants, place, tensor, variable)
                          : is_followed(tensor) ? immediate_bits(ctx, held, tensor->dtype)
                                                : (proto_integers){0};
    if (bits.count)
        set_elements(ctx, value, bits.items, bits.count);
    /* Sizes and indices that could not be read are no data. */
    value->computed =
        dtype_category(tensor->dtype) != CATEGORY_FLOAT && dtype_bits(tensor->dtype) > 8 && is_followed(tensor);
    if (is_unread_table(value) && !is_followed(tensor)) {
        set_unread(value, place.bytes ? file_named(ctx, constants, coreml_name(ctx, place, BLOB_FILE))->source
                                      : source_of_bytes(ctx, (struct file){held.data.bytes, held.data.size}));
        constants->incomplete |= !value->record;
    }
    variable->value = value;
}

const struct value *coreml_type_value(struct context *ctx, const struct type *type)
{
    return value_copy(ctx, (struct value){VALUE_OPAQUE, .type = type});
}
