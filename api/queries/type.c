/* api/queries/type.c: the queries that describe one type: `type` and `tensor`. */
#include "api/json/answer.h"
#include "api/json/sharding_json.h"
#include "api/json/type_json.h"
#include "api/query.h"
#include "tensor/layout.h"
#include "types/map.h"
#include "types/print.h"
#include "types/traits.h"

static enum truth answer_type(struct request *request)
{
    struct context *ctx = request->ctx;
    struct text *out = &request->out;
    const struct type *type = read_type(request, request_field(request, "type"));
    if (read_flag(request, request_field(request, "unshaped"), false))
        type = type_unshaped(ctx, type);

    struct text annotation = {.ctx = ctx};
    type_write_annotation(&annotation, type);
    put_type_and_text(out, type);
    put_string(out, "annotation", text_end(&annotation));
    put_string(out, "schema_text", type_schema_text(ctx, type));
    put_bool(out, "has_free_variables", type->traits & HAS_VARIABLES);
    put_bool(out, "contains_any", type->traits & HAS_ANY);
    put_bool(out, "inferable_from_members", type_is_inferable(type));
    if (type_scalar_dtype(type))
        put_string(out, "scalar_dtype", dtype_name(type_scalar_dtype(type)));
    const struct type *tensor = type_as_tensor(ctx, type);
    if (tensor)
        put_type(out, "as_tensor", tensor);
    return YES;
}

const struct query query_type = {
    .name = "type",
    .summary = "Read a type in any notation, and describe it",
    .fields = FIELDS("type", "unshaped", "rules"),
    .example = "{\"type\":\"Dict[str, f32[batch,3]]\"}",
    .answer = answer_type,
};

static void put_count(struct text *out, const char *key, int count, bool known)
{
    if (known)
        put_int(out, key, count);
    else
        put_null(out, key);
}

static void put_size(struct text *out, const char *key, struct dim size)
{
    if (dim_is_unknown(size))
        put_null(out, key);
    else if (dim_is_static(size))
        put_int(out, key, size.value);
    else
        put_string(out, key, dim_text(out->ctx, size));
}

static void put_sizes(struct text *out, const struct tensor *tensor)
{
    int bits = dtype_bits(tensor->dtype);
    put_count(out, "rank", tensor->rank, tensor_is_ranked(tensor));
    put_size(out, "numel", tensor_numel(out->ctx, tensor));
    put_count(out, "itemsize", (bits + 7) / 8, bits > 0);
    put_size(out, "nbytes", tensor_nbytes(out->ctx, tensor));
    put_size(out, "storage_nbytes", tensor_storage_nbytes(out->ctx, tensor));
}

static void put_strides(struct text *out, const struct tensor *tensor)
{
    const struct stride_property *properties = tensor_properties(out->ctx, tensor);
    if (tensor->strides || tensor->rank == 0)
        put_dims(out, "strides", tensor->strides, tensor->rank);
    else
        put_null(out, "strides");
    if (properties || tensor->rank == 0)
        put_stride_properties(out, "stride_properties", properties, tensor->rank);
    else
        put_null(out, "stride_properties");
}

/* `laid_out` is the format that the tensor was just given, or -1. It holds even where `?` hides the strides. */
static void put_contiguity(struct text *out, const struct tensor *tensor, int laid_out)
{
    static const char *const keys[] = {"contiguous", "channels_last", "channels_last_3d"};
    for (int format = 0; format < (int)COUNT(keys); format++)
        put_truth(out, keys[format], format == laid_out ? YES : tensor_is_contiguous(out->ctx, tensor, format));
    put_truth(out, "dense", laid_out >= 0 ? YES : tensor_is_dense(out->ctx, tensor));
}

static enum truth answer_tensor(struct request *request)
{
    struct context *ctx = request->ctx;
    struct text *out = &request->out;
    struct field given = request_field(request, "type"), format = request_field(request, "memory_format");
    const struct type *type = read_type(request, given);
    if (type->kind != KIND_TENSOR)
        field_fail(request, given, "expected a tensor type such as f32[2,3], found %s", type_brief(ctx, type));
    int laid_out = field_given(format) ? read_choice(request, format, memory_format_names, -1) : -1;
    if (laid_out >= 0) {
        blame(request, format);
        struct tensor tensor = tensor_laid_out(ctx, &type->tensor, laid_out);
        type = type_tensor(ctx, &tensor);
    }

    blame(request, given);
    put_type_and_text(out, type);
    put_sizes(out, &type->tensor);
    put_strides(out, &type->tensor);
    put_contiguity(out, &type->tensor, laid_out);
    put_bool(out, "complete", tensor_is_complete(ctx, &type->tensor));
    put_bool(out, "summarized", tensor_is_summarized(ctx, &type->tensor));
    struct field mesh = request_field(request, "mesh");
    return field_given(mesh) ? put_shard(request, mesh, &type->tensor) : YES;
}

const struct query query_tensor = {
    .name = "tensor",
    .summary = "Give a tensor's sizes in bytes, strides and contiguity",
    .fields = FIELDS("type", "memory_format", "mesh", "rules"),
    .example = "{\"type\":\"f32[8,3,224,224]\",\"memory_format\":\"channels_last\"}",
    .answer = answer_tensor,
};
