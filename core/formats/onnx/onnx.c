/* formats/onnx/onnx.c: an ONNX model's interface. The field numbers are those of onnx.proto. */
#include "formats/onnx/onnx.h"

#include "formats/onnx/loading.h"
#include "formats/onnx/values.h"
#include "formats/wire/outline.h"
#include "graph/stored.h"
#include "tensor/scope.h"

#include <inttypes.h>

enum { MODEL_IR_VERSION = 1, MODEL_GRAPH = 7 };
enum { GRAPH_NODE = 1, GRAPH_INITIALIZER = 5, GRAPH_INPUT = 11, GRAPH_OUTPUT = 12, GRAPH_SPARSE_INITIALIZER = 15 };
enum { NODE_OUTPUT = 2, NODE_OP_TYPE = 4, NODE_ATTRIBUTE = 5, NODE_DOMAIN = 7 };
enum { ATTRIBUTE_TENSOR = 5, ATTRIBUTE_FLOATS = 7, ATTRIBUTE_INTS = 8, ATTRIBUTE_STRINGS = 9 };
enum { ATTRIBUTE_NAME = 1, ATTRIBUTE_SPARSE_TENSOR = 22 };
enum { VALUE_NAME = 1, VALUE_TYPE = 2 };
enum { TYPE_TENSOR = 1, TYPE_SEQUENCE = 4, TYPE_MAP = 5, TYPE_OPAQUE = 7, TYPE_SPARSE = 8, TYPE_OPTIONAL = 9 };
enum { TYPE_ELEMENT = 1, TYPE_SHAPE = 2, MAP_KEY = 1, MAP_VALUE = 2, SHAPE_DIM = 1, DIM_VALUE = 1, DIM_NAME = 2 };
enum {
    TENSOR_DIMS = 1,
    TENSOR_DTYPE = 2,
    TENSOR_NAME = 8,
    TENSOR_RAW = 9,
    TENSOR_EXTERNAL_DATA = 13,
    TENSOR_LOCATION = 14
};
enum { SPARSE_VALUES = 1, SPARSE_DIMS = 3 };

/* ---- Types ---- */

static enum dtype known_dtype(struct context *ctx, int64_t number)
{
    enum dtype dtype = dtype_from_onnx(number);
    if (dtype == DTYPE_UNKNOWN)
        fail(ctx, "the ONNX file has the element type %" PRId64 ", which this release does not know", number);
    return dtype;
}

/* A name is a label, whatever it spells. Exporters write some to mean that a size has none. */
static struct dim labelled(struct context *ctx, struct proto label)
{
    static const char *const unnamed[] = {"", "?", "*", "_", "None", "-1"};
    for (size_t i = 0; i < COUNT(unnamed); i++)
        if (proto_is(label, unnamed[i]))
            return dim_unknown();
    return dim_named(ctx, proto_string(ctx, label), label.size);
}

static struct dim read_dimension(struct context *ctx, struct proto message)
{
    struct dim dim = dim_unknown();
    for (struct proto_field field; proto_next(ctx, &message, &field);) {
        if (field.tag == PROTO_VARINT(DIM_VALUE))
            dim = field.value < 0 ? dim_unknown() : dim_of(field.value);
        else if (field.tag == PROTO_BYTES(DIM_NAME))
            dim = labelled(ctx, field.data);
    }
    return dim;
}

static const struct type *read_tensor_type(struct context *ctx, struct proto message)
{
    struct dim dims[MAX_RANK];
    struct tensor tensor = TENSOR_ANY;
    int64_t dtype = proto_find(ctx, message, PROTO_VARINT(TYPE_ELEMENT)).value;
    if (dtype)
        tensor.dtype = known_dtype(ctx, dtype);
    struct proto shape = proto_message(ctx, message, TYPE_SHAPE);
    if (shape.bytes) {
        tensor.rank = 0;
        tensor.shape = dims;
    }
    for (struct proto_field field; proto_next(ctx, &shape, &field);) {
        if (field.tag != PROTO_BYTES(SHAPE_DIM))
            continue;
        if (tensor.rank == MAX_RANK)
            fail_limit(ctx, LIMIT_RANK);
        dims[tensor.rank++] = read_dimension(ctx, field.data);
    }
    return type_tensor(ctx, &tensor);
}

static const struct type *read_inner_type(struct context *ctx, struct proto message, uint32_t number)
{
    descend(ctx);
    const struct type *type = onnx_read_type(ctx, proto_message(ctx, message, number));
    ascend(ctx);
    return type;
}

static const struct type *read_map_type(struct context *ctx, struct proto message)
{
    enum dtype key = known_dtype(ctx, proto_find(ctx, message, PROTO_VARINT(MAP_KEY)).value);
    const struct type *value = read_inner_type(ctx, message, MAP_VALUE);
    /* Operators take no other keys, so those keep their dtype. */
    if (key != DTYPE_STRING && key != DTYPE_INT64)
        return type_dict(ctx, type_tensor(ctx, &(struct tensor){.dtype = key}), value);
    return type_dict(ctx, type_plain(key == DTYPE_STRING ? KIND_STR : KIND_INT), value);
}

/* The type's denotation is numbered among the members of its oneof, so they are asked for on either side. */
static struct proto_field member_of(struct context *ctx, struct proto type)
{
    struct proto_field member = proto_oneof(ctx, type, TYPE_TENSOR, TYPE_MAP);
    return member.tag ? member : proto_oneof(ctx, type, TYPE_OPAQUE, TYPE_OPTIONAL);
}

static const struct type *read_member(struct context *ctx, struct proto_field member)
{
    switch (proto_number(&member)) {
    case TYPE_TENSOR:
    case TYPE_SPARSE:
        return read_tensor_type(ctx, member.data);
    case TYPE_SEQUENCE:
        return type_list(ctx, read_inner_type(ctx, member.data, TYPE_ELEMENT), LENGTH_UNKNOWN);
    case TYPE_OPTIONAL:
        return type_wrap(ctx, KIND_OPTIONAL, read_inner_type(ctx, member.data, TYPE_ELEMENT));
    case TYPE_MAP:
        return read_map_type(ctx, member.data);
    default:
        return type_plain(KIND_ANY);
    }
}

const struct type *onnx_read_type(struct context *ctx, struct proto type)
{
    return read_member(ctx, member_of(ctx, type));
}

static bool lacks_elements(const struct type *type)
{
    if (type->kind == KIND_TENSOR)
        return !type->tensor.dtype;
    const struct type *held = type->count ? type->parts[type->count - 1] : NULL;
    return held && (held->kind == KIND_ANY || lacks_elements(held));
}

struct onnx_declaration onnx_read_declaration(struct context *ctx, struct proto value_info)
{
    const char *name = proto_string(ctx, proto_find(ctx, value_info, PROTO_BYTES(VALUE_NAME)).data);
    struct proto_field member = member_of(ctx, proto_message(ctx, value_info, VALUE_TYPE));
    uint32_t kind = proto_number(&member);
    struct onnx_declaration found = {{name, read_member(ctx, member)}};
    found.foreign = kind == TYPE_SPARSE ? "sparse" : kind == TYPE_OPAQUE ? "opaque" : NULL;
    found.incomplete =
        lacks_elements(found.entry.type) || (kind == TYPE_OPTIONAL && found.entry.type->kind == KIND_ANY);
    return found;
}

/* ---- Tensors ---- */

static void set_shape(struct context *ctx, struct onnx_tensor *tensor, const proto_integers *sizes)
{
    struct shape shape = static_shape(ctx, sizes->items, sizes->count);
    tensor->tensor.rank = shape.rank;
    tensor->tensor.shape = shape.dims;
}

struct onnx_tensor onnx_read_tensor(struct context *ctx, struct proto tensor)
{
    struct onnx_tensor found = {0};
    proto_integers sizes = {0};
    int64_t dtype = 0;
    const char *start = tensor.bytes;
    for (struct proto_field field; proto_next(ctx, &tensor, &field); start = tensor.bytes) {
        if (proto_number(&field) == TENSOR_DIMS)
            proto_add_integers(ctx, &field, &sizes);
        else if (field.tag == PROTO_VARINT(TENSOR_DTYPE))
            dtype = field.value;
        else if (field.tag == PROTO_BYTES(TENSOR_NAME))
            found.name = field.data;
        else if (field.tag == PROTO_BYTES(TENSOR_RAW))
            found.raw = field.data;
        else if (field.tag == PROTO_VARINT(OUTLINE_OMITTED + TENSOR_RAW))
            found.raw = (struct proto){NULL, (size_t)field.value};
        else if (field.tag == PROTO_BYTES(TENSOR_EXTERNAL_DATA))
            found.place = (struct proto){found.place.size ? found.place.bytes : start,
                                         (size_t)(tensor.bytes - (found.place.size ? found.place.bytes : start))};
        else if (field.tag == PROTO_VARINT(TENSOR_LOCATION))
            found.external = field.value != 0;
    }
    found.place.size = found.external ? found.place.size : 0;
    found.tensor.dtype = known_dtype(ctx, dtype);
    set_shape(ctx, &found, &sizes);
    return found;
}

uint64_t onnx_longest_table(enum dtype dtype)
{
    /* Weights are never int64. They are often single bytes, and may be packed into other integers. */
    bool is_wide = dtype_category(dtype) == CATEGORY_INT && dtype_bits(dtype) > 8;
    return dtype == DTYPE_INT64 ? 1 << 23 : is_wide || dtype == DTYPE_BOOL ? MAX_POSITIONS : 0;
}

struct onnx_tensor onnx_read_sparse_tensor(struct context *ctx, struct proto sparse)
{
    struct onnx_tensor found = onnx_read_tensor(ctx, proto_message(ctx, sparse, SPARSE_VALUES));
    proto_integers sizes = {0};
    for (struct proto_field field; proto_next(ctx, &sparse, &field);)
        if (proto_number(&field) == SPARSE_DIMS)
            proto_add_integers(ctx, &field, &sizes);
    set_shape(ctx, &found, &sizes);
    found.raw = (struct proto){0};
    return found;
}

/* ---- Constants ---- */

static void count_constant(struct context *ctx, const struct source *source, struct proto attribute,
                           struct totals *totals)
{
    static const struct {
        const char *name;
        enum dtype dtype;
        int rank;
    } plain[] = {
        {"value_float", DTYPE_FLOAT32, 0}, {"value_floats", DTYPE_FLOAT32, 1}, {"value_int", DTYPE_INT64, 0},
        {"value_ints", DTYPE_INT64, 1},    {"value_string", DTYPE_STRING, 0},  {"value_strings", DTYPE_STRING, 1},
    };
    struct proto name = proto_find(ctx, attribute, PROTO_BYTES(ATTRIBUTE_NAME)).data;
    struct onnx_tensor value = {0};
    if (proto_is(name, "value"))
        value = onnx_read_tensor(ctx, proto_message(ctx, attribute, ATTRIBUTE_TENSOR));
    else if (proto_is(name, "sparse_value"))
        value = onnx_read_sparse_tensor(ctx, proto_message(ctx, attribute, ATTRIBUTE_SPARSE_TENSOR));
    struct dim length;
    for (size_t i = 0; !value.tensor.dtype && i < COUNT(plain); i++) {
        if (proto_is(name, plain[i].name)) {
            length = dim_of((int64_t)onnx_list_length(ctx, source, attribute));
            value.tensor = (struct tensor){.dtype = plain[i].dtype, .rank = plain[i].rank, .shape = &length};
        }
    }
    if (value.tensor.dtype)
        totals_add(ctx, totals, &value.tensor);
}

static void read_node(struct context *ctx, const struct source *source, struct proto node, struct totals *constants)
{
    if (!proto_is(proto_find(ctx, node, PROTO_BYTES(NODE_OP_TYPE)).data, "Constant"))
        return;
    struct proto domain = proto_find(ctx, node, PROTO_BYTES(NODE_DOMAIN)).data;
    if (domain.size && !proto_is(domain, "ai.onnx"))
        return;
    for (struct proto_field field; proto_next(ctx, &node, &field);)
        if (field.tag == PROTO_BYTES(NODE_ATTRIBUTE))
            count_constant(ctx, source, field.data, constants);
}

/* ---- The model ---- */

static struct entry weight_of(struct context *ctx, struct onnx_tensor tensor)
{
    return (struct entry){.name = proto_string(ctx, tensor.name), .type = type_tensor(ctx, &tensor.tensor)};
}

static bool holds_positions(struct context *ctx, struct proto before, uint64_t size)
{
    enum { LONGEST_VARINT = 10 };
    enum dtype dtype = dtype_from_onnx(proto_find(ctx, before, PROTO_VARINT(TENSOR_DTYPE)).value);
    return size <= LONGEST_VARINT * onnx_longest_table(dtype);
}

struct proto onnx_model(struct context *ctx, struct model_file *file)
{
    enum { MODEL = OUTLINE_ROOT, GRAPH, FUNCTION, NODE, ATTRIBUTE, SPARSE, TENSOR };
    enum { MODEL_TRAINING = 20, MODEL_FUNCTION = 25, FUNCTION_NODE = 7, ATTRIBUTE_GRAPH = 6 };
    static const struct outline_rule rules[] = {
        {MODEL, MODEL_GRAPH, GRAPH},
        {MODEL, MODEL_FUNCTION, FUNCTION},
        {MODEL, MODEL_TRAINING, OUTLINE_BULK},
        {FUNCTION, FUNCTION_NODE, NODE},
        {GRAPH, GRAPH_NODE, NODE},
        {GRAPH, GRAPH_INITIALIZER, TENSOR},
        {GRAPH, GRAPH_SPARSE_INITIALIZER, SPARSE},
        {NODE, NODE_ATTRIBUTE, ATTRIBUTE},
        {ATTRIBUTE, ATTRIBUTE_TENSOR, TENSOR, onnx_tensor_is_stored},
        {ATTRIBUTE, ATTRIBUTE_FLOATS, OUTLINE_IN_PLACE},
        {ATTRIBUTE, ATTRIBUTE_INTS, OUTLINE_IN_PLACE},
        {ATTRIBUTE, ATTRIBUTE_STRINGS, OUTLINE_IN_PLACE},
        {ATTRIBUTE, ATTRIBUTE_GRAPH, GRAPH},
        {ATTRIBUTE, ATTRIBUTE_SPARSE_TENSOR, SPARSE},
        {SPARSE, 0, TENSOR},
        {TENSOR, TENSOR_NAME, OUTLINE_KEPT},
        {TENSOR, TENSOR_DIMS, OUTLINE_KEPT},
        {TENSOR, TENSOR_RAW, OUTLINE_BULK, holds_positions},
        {TENSOR, 0, OUTLINE_IN_PLACE, holds_positions},
    };
    if (!file->parsed) {
        struct proto model = proto_outline(ctx, file->source, rules, COUNT(rules));
        file->parsed = scratch_copy(ctx, &model, sizeof model);
    }
    return *(const struct proto *)file->parsed;
}

/* No operator takes what ZipMap gives, so that goes straight to an output. */
static void read_labels(struct context *ctx, const struct source *source, struct proto node, entry_vector *outputs)
{
    if (!proto_is(proto_find(ctx, node, PROTO_BYTES(NODE_OP_TYPE)).data, "ZipMap"))
        return;
    struct proto name = proto_find(ctx, node, PROTO_BYTES(NODE_OUTPUT)).data;
    name_vector labels = {0};
    for (struct proto_field field; proto_next(ctx, &node, &field);) {
        const struct value *list =
            field.tag == PROTO_BYTES(NODE_ATTRIBUTE) ? onnx_read_attribute(ctx, source, field.data).value : NULL;
        if (!list || !list->stored || list->stored->kind == VALUE_FLOAT)
            continue;
        struct stored_cursor *cursor = list->stored->open(ctx, list->stored);
        for (struct stored_item item; cursor->next(cursor, &item);)
            PUSH(ctx, &labels,
                 list->stored->kind == VALUE_INT
                     ? formatted(ctx, "%" PRId64, item.integer)
                     : proto_string(ctx, (struct proto){item.string.bytes, item.string.size}));
    }
    spend(ctx, (int64_t)outputs->count);
    for (size_t i = 0; i < outputs->count; i++)
        if (proto_is(name, outputs->items[i].name))
            outputs->items[i].labels = labels;
}

static void find_labels(struct context *ctx, const struct source *source, struct proto graph, entry_vector *outputs)
{
    bool all_tensors = true;
    for (size_t i = 0; i < outputs->count; i++)
        all_tensors &= outputs->items[i].type->kind == KIND_TENSOR;
    for (struct proto_field field; !all_tensors && proto_next(ctx, &graph, &field);)
        if (field.tag == PROTO_BYTES(GRAPH_NODE))
            read_labels(ctx, source, field.data, outputs);
}

static void read_signature(struct context *ctx, struct model_file *file, struct interface *interface)
{
    struct proto model = onnx_model(ctx, file), graph = proto_message(ctx, model, MODEL_GRAPH);
    entry_vector inputs = {0};
    struct table stored = {0};
    for (struct proto_field field; proto_next(ctx, &graph, &field);) {
        if (field.tag == PROTO_BYTES(GRAPH_INPUT)) {
            PUSH(ctx, &inputs, onnx_read_declaration(ctx, field.data).entry);
        } else if (field.tag == PROTO_BYTES(GRAPH_OUTPUT)) {
            PUSH(ctx, &interface->outputs, onnx_read_declaration(ctx, field.data).entry);
        } else if (field.tag == PROTO_BYTES(GRAPH_INITIALIZER) || field.tag == PROTO_BYTES(GRAPH_SPARSE_INITIALIZER)) {
            bool sparse = field.tag == PROTO_BYTES(GRAPH_SPARSE_INITIALIZER);
            struct proto tensor = sparse ? proto_message(ctx, field.data, SPARSE_VALUES) : field.data;
            struct proto name = proto_find(ctx, tensor, PROTO_BYTES(TENSOR_NAME)).data;
            table_put(ctx, &stored, name.size ? name.bytes : "", name.size, file);
        }
    }
    find_labels(ctx, file->source, proto_message(ctx, model, MODEL_GRAPH), &interface->outputs);
    /* Until IR version 4 every weight had to be listed as an input, so listing one meant nothing. */
    bool overridable = proto_find(ctx, model, PROTO_VARINT(MODEL_IR_VERSION)).value >= 4;
    for (size_t i = 0; i < inputs.count; i++) {
        if (!table_get_name(ctx, &stored, inputs.items[i].name))
            PUSH(ctx, &interface->inputs, inputs.items[i]);
        else if (overridable)
            PUSH(ctx, &interface->overridable, inputs.items[i]);
    }
}

static void read_weights(struct context *ctx, struct model_file *file, struct interface *interface)
{
    struct proto graph = proto_message(ctx, onnx_model(ctx, file), MODEL_GRAPH);
    for (struct proto_field field; proto_next(ctx, &graph, &field);) {
        if (field.tag == PROTO_BYTES(GRAPH_NODE))
            read_node(ctx, file->source, field.data, &interface->constants);
        else if (field.tag == PROTO_BYTES(GRAPH_INITIALIZER))
            PUSH(ctx, &interface->weights, weight_of(ctx, onnx_read_tensor(ctx, field.data)));
        else if (field.tag == PROTO_BYTES(GRAPH_SPARSE_INITIALIZER))
            PUSH(ctx, &interface->weights, weight_of(ctx, onnx_read_sparse_tensor(ctx, field.data)));
    }
}

static bool recognises(struct context *ctx, struct model_file *file)
{
    return is_protobuf_with(ctx, file, MODEL_GRAPH, MODEL_GRAPH);
}

const struct format format_onnx = {"onnx",
                                   recognises,
                                   read_signature,
                                   read_weights,
                                   onnx_read_program,
                                   .loader = &onnx_loader,
                                   .traits = NAMES_ARE_LABELS,
                                   .unenforced_least = 1};
