/* api/queries/array.c: the `array` query: a .npy file of zeros or ones. Only its header is ever held in memory. */
#include "array/array.h"
#include "api/json/type_json.h"
#include "api/query.h"
#include "array/npy.h"
#include "base/suggest.h"
#include "types/print.h"

struct sizes {
    int64_t items[MAX_RANK];
    size_t count;
};

static int64_t read_size(struct request *request, struct field field)
{
    int64_t size = read_integer(request, field);
    if (size < 0)
        field_fail(request, field, "expected a size of 0 or more, found %lld", (long long)size);
    return size;
}

/* What `dims` gives for a name or a run. */
static struct field given_for(struct request *request, struct dim named)
{
    struct field dims = request_field(request, "dims"), given = field_member(dims, dim_name(named));
    if (given.json)
        return given;
    struct suggestion nearest = suggest_start(given.key, strlen(given.key));
    for (void *at = json_object_iter(dims.json); at; at = json_object_iter_next(dims.json, at))
        suggest_offer(&nearest, json_object_iter_key(at));
    field_fail(request, dims, "the type needs %s for \"%.80s\"; give it in \"dims\"%s",
               dim_is_run(named) ? "an array of sizes" : "a size", given.key,
               nearest.best ? formatted(request->ctx, ", which has \"%s\"", nearest.best) : "");
}

static struct dim size_of_name(struct context *ctx, struct dim symbol, void *request)
{
    struct field given = given_for(request, symbol);
    int64_t size = read_size(request, given);
    struct range range = dim_range(symbol);
    if (size < range.min || size > range.max)
        field_fail(request, given, "expected %s to be at %s %lld, found %lld", dim_text(ctx, symbol),
                   size < range.min ? "least" : "most", (long long)(size < range.min ? range.min : range.max),
                   (long long)size);
    return dim_of(size);
}

static void append(struct context *ctx, struct sizes *sizes, int64_t size)
{
    if (sizes->count == MAX_RANK)
        fail_limit(ctx, LIMIT_RANK);
    sizes->items[sizes->count++] = size;
}

static void append_fixed(struct request *request, struct sizes *sizes, struct dim dim, int axis)
{
    struct context *ctx = request->ctx;
    if (dim_is_unknown(dim) || (dim_is_run(dim) && !dim_has_names(dim)))
        fail(ctx, "dimension %d is unknown; write a size, or a name that \"dims\" fixes", axis);
    if (!dim_is_run(dim)) {
        append(ctx, sizes, dim_substitute(ctx, dim, size_of_name, request).value);
        return;
    }
    struct field run = given_for(request, dim);
    for (size_t i = 0, count = read_array(request, run); i < count; i++)
        append(ctx, sizes, read_size(request, field_item(run, i)));
}

/* A model's optional input is made as if it were required. */
static const struct tensor *read_shaped_tensor(struct request *request, struct field field)
{
    const struct type *type = read_type(request, field);
    if (type->kind == KIND_OPTIONAL)
        type = type->parts[0];
    if (type->kind != KIND_TENSOR || type->tensor.dtype == DTYPE_UNKNOWN || type->tensor.rank == RANK_UNKNOWN)
        field_fail(request, field, "expected a tensor with a dtype and a shape, such as f32[2,3], found %.200s",
                   type_text(request->ctx, type));
    return &type->tensor;
}

/* Names that the type lacks are allowed, so that one set of sizes serves all of a model's inputs. */
static void check_dims(struct request *request, struct field dims)
{
    read_object(request, dims, NULL);
    for (void *at = json_object_iter(dims.json); at; at = json_object_iter_next(dims.json, at)) {
        struct field given = field_member(dims, json_object_iter_key(at));
        if (!json_is_array(given.json))
            read_size(request, given);
    }
}

static enum truth answer_array(struct request *request)
{
    struct context *ctx = request->ctx;
    enum fill fill = read_choice(request, request_field(request, "fill"), FIELDS("zeros", "ones"), FILL_ZEROS);
    if (field_given(request_field(request, "dims")))
        check_dims(request, request_field(request, "dims"));
    struct field type = request_field(request, "type");
    const struct tensor *tensor = read_shaped_tensor(request, type);

    blame(request, type);
    struct sizes sizes = {.count = 0};
    for (int axis = 0; axis < tensor->rank; axis++)
        append_fixed(request, &sizes, tensor->shape[axis], axis);
    npy_write_header(&request->out, tensor->dtype, sizes.items, sizes.count);
    int64_t size = array_bytes(ctx, tensor->dtype, sizes.items, sizes.count);
    if (size < 0 || size > MAX_ARRAY)
        fail_limit(ctx, LIMIT_ARRAY);
    request->filler =
        (struct filler){element_bytes(ctx, tensor->dtype, fill), element_size(ctx, tensor->dtype), (uint64_t)size};
    return YES;
}

const struct query query_array = {
    .name = "array",
    .summary = "Make a .npy file of zeros or ones for a tensor type",
    .fields = FIELDS("type", "fill", "dims", "rules"),
    .example = "{\"type\":\"f32[batch,3]\",\"fill\":\"ones\",\"dims\":{\"batch\":2}}",
    .binary = true,
    .answer = answer_array,
};
