/* api/json/type_write.c: types and dimensions in answers. A type's JSON is written once and then kept with the type. */
#include "api/json/answer.h"
#include "api/json/sharding_json.h"
#include "api/json/type_json.h"
#include "types/print.h"

/* ---- Dimensions ---- */

static void put_range(struct text *out, const char *key, struct dim dim)
{
    struct range range = dim_range(dim);
    const char *name = dim_name(dim);
    put_open(out, key, '{');
    if (name)
        put_string(out, "name", name);
    if (!name || dim_has_ranges(dim))
        put_int(out, "min", range.min);
    if (range.max != INT64_MAX)
        put_int(out, "max", range.max);
    put_close(out, '}');
}

void put_dim(struct text *out, const char *key, struct dim dim)
{
    const char *name = dim_is_symbol(dim) ? dim_name(dim) : NULL;
    if (dim_is_static(dim))
        put_int(out, key, dim.value);
    else if (dim_has_fresh(dim) || dim_same(dim, dim_unknown()))
        put_null(out, key);
    else if (name ? dim_has_ranges(dim) || !dim_name_is_plain(name, strlen(name)) : dim_is_unknown(dim))
        put_range(out, key, dim);
    else
        put_string(out, key, name ? name : dim_text(out->ctx, dim));
}

void put_dims(struct text *out, const char *key, const struct dim *dims, int count)
{
    put_open(out, key, '[');
    for (int i = 0; i < count; i++)
        put_dim(out, NULL, dims[i]);
    put_close(out, ']');
}

/* A dimension of a tensor. An expression brings the ranges of those of its names that are not yet `stated`. */
static void put_dim_where(struct text *out, struct dim dim, dim_vector *stated)
{
    size_t next = stated->count;
    if (dim_has_ranges(dim) && !dim_is_symbol(dim) && !dim_has_fresh(dim))
        dim_collect_symbols(out->ctx, dim, stated);
    while (next < stated->count && !dim_has_ranges(stated->items[next]))
        next++;
    if (next == stated->count) {
        put_dim(out, NULL, dim);
        return;
    }
    put_open(out, NULL, '{');
    put_dim(out, "name", dim);
    put_open(out, "where", '[');
    for (; next < stated->count; next++)
        if (dim_has_ranges(stated->items[next]))
            put_range(out, NULL, stated->items[next]);
    put_close(out, ']');
    put_close(out, '}');
}

static void put_dims_where(struct text *out, const char *key, const struct dim *dims, int count, dim_vector *stated)
{
    for (int i = 0; i < count; i++)
        if (dim_is_symbol(dims[i]))
            PUSH(out->ctx, stated, dims[i]);
    put_open(out, key, '[');
    for (int i = 0; i < count; i++)
        put_dim_where(out, dims[i], stated);
    put_close(out, ']');
}

/* ---- Tensors ---- */

static bool strides_are_known(const struct tensor *tensor)
{
    for (int i = 0; tensor->strides && i < tensor->rank; i++)
        if (dim_has_fresh(tensor->strides[i]))
            return false;
    return tensor->strides;
}

void put_stride_properties(struct text *out, const char *key, const struct stride_property *properties, int count)
{
    put_open(out, key, '[');
    for (const struct stride_property *one = properties; count--; one++) {
        if (one->index < 0 && one->contiguous == UNKNOWN && one->stride < 0) {
            put_null(out, NULL);
            continue;
        }
        put_open(out, NULL, '{');
        if (one->index >= 0)
            put_int(out, "index", one->index);
        if (one->contiguous != UNKNOWN)
            put_truth(out, "contiguous", one->contiguous);
        if (one->stride >= 0)
            put_int(out, "stride", one->stride);
        put_close(out, '}');
    }
    put_close(out, ']');
}

static void put_tensor_fields(struct text *out, const struct tensor *tensor)
{
    dim_vector stated = {0};
    if (tensor->dtype != DTYPE_UNKNOWN)
        put_string(out, "dtype", dtype_name(tensor->dtype));
    if (tensor->rank != RANK_UNKNOWN)
        put_dims_where(out, "shape", tensor->shape, tensor->rank, &stated);
    if (strides_are_known(tensor))
        put_dims_where(out, "strides", tensor->strides, tensor->rank, &stated);
    if (tensor->properties)
        put_stride_properties(out, "stride_properties", tensor->properties, tensor->rank);
    if (tensor->device)
        put_string(out, "device", tensor->device);
    if (tensor->requires_grad != UNKNOWN)
        put_truth(out, "requires_grad", tensor->requires_grad);
    if (tensor->definedness != DEFINED)
        put_truth(out, "undefined", tensor->definedness == UNDEFINED ? YES : UNKNOWN);
    if (tensor->sharding)
        put_sharding(out, tensor->sharding);
    if (tensor->weak)
        put_bool(out, "weak", true);
    if (tensor->inferred)
        put_bool(out, "inferred", true);
}

/* ---- Types ---- */

static void write_object(struct text *out, const struct type *type);

static void put_object(struct text *out, const char *key, const struct type *type)
{
    put_start(out, key);
    write_object(out, type);
}

static void put_parts(struct text *out, const char *key, const struct type *type)
{
    put_open(out, key, '[');
    for (size_t i = 0; i < type->count; i++)
        put_object(out, NULL, type->parts[i]);
    put_close(out, ']');
}

static void put_labels(struct text *out, const char *key, const struct type *type)
{
    put_open(out, key, '[');
    for (size_t i = 0; i < type->label_count; i++)
        put_string(out, NULL, type->labels[i]);
    put_close(out, ']');
}

static void put_literal(struct text *out, const struct literal *literal)
{
    if (literal->kind == KIND_STR)
        put_string(out, "value", literal->string);
    else if (literal->kind == KIND_INT)
        put_int(out, "value", literal->number);
    else
        put_bool(out, "value", literal->number);
}

static void put_class_fields(struct text *out, const struct type *type)
{
    if (type->kind == KIND_CLASS) {
        put_open(out, "attributes", '{');
        for (size_t i = 0; i < type->count; i++) {
            put_key(out, type->labels[i]);
            put_object(out, NULL, type->parts[i]);
        }
        put_close(out, '}');
    }
    put_open(out, "methods", '[');
    for (size_t i = 0; i < type->method_count; i++)
        put_string(out, NULL, signature_text(out->ctx, type->methods[i]));
    put_close(out, ']');
    if (type->module)
        put_bool(out, "module", true);
}

static void put_fields(struct text *out, const struct type *type)
{
    switch (type->kind) {
    case KIND_TENSOR:
        put_tensor_fields(out, &type->tensor);
        break;
    case KIND_CALLABLE:
        if (!type->open)
            put_parts(out, "parameters", &(struct type){.count = type->count - 1, .parts = type->parts});
        put_object(out, "result", type->parts[type->count - 1]);
        break;
    case KIND_DICT:
    case KIND_MAPPING:
        put_object(out, "key", type->parts[0]);
        put_object(out, "value", type->parts[1]);
        break;
    case KIND_TUPLE:
        if (type->name)
            put_labels(out, "fields", type);
        if (type->open)
            put_object(out, "rest", type->parts[0]);
        else
            put_parts(out, "elements", type);
        break;
    case KIND_UNION:
        put_parts(out, "members", type);
        break;
    case KIND_LITERAL:
        put_literal(out, &type->literal);
        break;
    case KIND_ENUM:
        put_object(out, "value", type->parts[0]);
        put_labels(out, "members", type);
        break;
    case KIND_CLASS:
    case KIND_INTERFACE:
        put_class_fields(out, type);
        break;
    case KIND_FUNCTION:
        put_string(out, "signature", signature_text(out->ctx, type->methods[0]));
        break;
    default:
        if (type->count)
            put_object(out, "element", type->parts[0]);
        if (type->kind == KIND_LIST && type->length != LENGTH_UNKNOWN)
            put_int(out, "length", type->length);
    }
}

static void write_object(struct text *out, const struct type *type)
{
    if (type->renderings && type->renderings[RENDERED_JSON].bytes) {
        text_add(out, type->renderings[RENDERED_JSON].bytes, type->renderings[RENDERED_JSON].size);
        return;
    }
    text_put(out, "{\"kind\":\"");
    text_put(out, kind_name(type->kind));
    text_char(out, '"');
    if (type->name)
        put_string(out, "name", type->name);
    put_fields(out, type);
    put_close(out, '}');
}

/* Only the whole is kept: keeping each part too would take memory in proportion to size times depth. */
void put_type(struct text *out, const char *key, const struct type *type)
{
    put_start(out, key);
    size_t start = out->size;
    write_object(out, type);
    if (type->renderings && !type->renderings[RENDERED_JSON].bytes)
        type->renderings[RENDERED_JSON] =
            (struct rendering){lasting_copy(out->ctx, out->data + start, out->size - start), out->size - start};
}

void put_type_and_text(struct text *out, const struct type *type)
{
    put_type(out, "type", type);
    put_string(out, "text", type_text(out->ctx, type));
}
