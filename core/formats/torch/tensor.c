/* formats/torch/tensor.c: where each of PyTorch's rebuilding functions takes a tensor's facts. */
#include "formats/torch/tensor.h"

#include "formats/wire/bytes.h"
#include "types/print.h"

#define FROM_TYPE "torch._tensor._rebuild_from_type"

/* Positions among the arguments, counted from 1; 0 where the function takes none. `inner` is a tensor to start from,
 * and the offset follows `storage`. */
static const struct rebuilder {
    const char *name;
    int inner, storage, dtype, sizes, strides, device, requires_grad;
} rebuilders[] = {
    {"torch._utils._rebuild_tensor_v2", .storage = 1, .sizes = 3, .strides = 4, .requires_grad = 5},
    {"torch._utils._rebuild_parameter", .inner = 1, .requires_grad = 2},
    {"torch._utils._rebuild_tensor_v3", .storage = 1, .sizes = 3, .strides = 4, .requires_grad = 5, .dtype = 7},
    {"torch._utils._rebuild_tensor", .storage = 1, .sizes = 3, .strides = 4},
    {"torch._utils._rebuild_qtensor", .storage = 1, .sizes = 3, .strides = 4, .requires_grad = 6},
    {"torch._utils._rebuild_parameter_with_state", .inner = 1, .requires_grad = 2},
    {"torch._utils._rebuild_meta_tensor_no_storage", .dtype = 1, .sizes = 2, .strides = 3, .requires_grad = 4},
    {"torch._utils._rebuild_wrapper_subclass", .dtype = 2, .sizes = 3, .strides = 4, .device = 7, .requires_grad = 8},
    {"torch._utils._rebuild_device_tensor_from_cpu_tensor", .inner = 1, .dtype = 2, .device = 3, .requires_grad = 4},
    {"torch.nn.parameter.Parameter", .inner = 1},
};

static _Noreturn void damaged(struct context *ctx, const char *part)
{
    fail(ctx, "the checkpoint is damaged: a tensor's %s cannot be read", part);
}

/* `position` counts from 1. */
static const struct pickled *item(struct context *ctx, const struct pickled *tuple, int position)
{
    if (tuple->kind != PICKLE_SEQUENCE || (size_t)position > tuple->items.count)
        damaged(ctx, "arguments");
    return tuple->items.items[position - 1];
}

static int64_t read_integer(struct context *ctx, const struct pickled *value, const char *part)
{
    if (value->kind != PICKLE_INTEGER)
        damaged(ctx, part);
    return value->integer;
}

struct shape torch_sizes(struct context *ctx, const struct pickled *value)
{
    if (value && pickled_is_call(value, "torch.Size"))
        value = item(ctx, value->arguments, 1);
    if (!value || value->kind != PICKLE_SEQUENCE)
        damaged(ctx, "sizes");
    int64_t sizes[MAX_RANK];
    for (size_t i = 0; i < value->items.count && i < MAX_RANK; i++)
        sizes[i] = read_integer(ctx, value->items.items[i], "sizes");
    return static_shape(ctx, sizes, value->items.count);
}

/* A string, or a call of torch.device with a type and perhaps an index. */
static const char *read_device(struct context *ctx, const struct pickled *value)
{
    const struct pickled *arguments = pickled_is_call(value, "torch.device") ? value->arguments : NULL;
    const struct pickled *name = arguments ? item(ctx, arguments, 1) : value;
    if (name->kind != PICKLE_STRING)
        damaged(ctx, "device");
    const char *device = intern_name(ctx, name->bytes, name->size);
    if (!arguments || arguments->items.count < 2)
        return device;
    return formatted(ctx, "%s:%" PRId64, device, read_integer(ctx, item(ctx, arguments, 2), "device"));
}

enum dtype torch_dtype(struct context *ctx, const struct pickled *value)
{
    if (!value || value->kind != PICKLE_GLOBAL || strlen(value->bytes) != value->size)
        damaged(ctx, "dtype");
    const char *name = strrchr(value->bytes, '.') + 1, *storage = strstr(name, "Storage");
    enum dtype dtype = !storage ? dtype_from(NAMING_TORCH, name, strlen(name))
                       : strstr(name, "UntypedStorage")
                           ? DTYPE_UINT8
                           : dtype_from(NAMING_TORCHSCRIPT, name, (size_t)(storage - name));
    if (dtype == DTYPE_UNKNOWN)
        fail(ctx, "the checkpoint has a tensor of %.80s, which this release does not know", value->bytes);
    return dtype;
}

bool torch_storage(struct context *ctx, const struct pickled *id, struct torch_storage *storage)
{
    if (id->kind != PICKLE_SEQUENCE || !pickled_is(item(ctx, id, 1), PICKLE_STRING, "storage"))
        return false;
    storage->dtype = torch_dtype(ctx, item(ctx, id, 2));
    storage->key = item(ctx, id, 3);
    storage->device = read_device(ctx, item(ctx, id, 4));
    int64_t elements = read_integer(ctx, item(ctx, id, 5), "storage");
    if (storage->key->kind != PICKLE_STRING || elements < 0 ||
        __builtin_mul_overflow(elements, dtype_bits(storage->dtype) / 8, &storage->nbytes))
        damaged(ctx, "storage");
    return true;
}

static void read_inner(struct context *ctx, const struct pickled *value, struct tensor *tensor)
{
    descend(ctx);
    if (!torch_tensor(ctx, value, tensor))
        damaged(ctx, "data");
    ascend(ctx);
}

/* Returns its bytes. */
static int64_t read_storage(struct context *ctx, const struct pickled *value, struct tensor *tensor)
{
    struct torch_storage storage;
    if (value->kind != PICKLE_PERSISTENT || !torch_storage(ctx, value->arguments, &storage))
        damaged(ctx, "storage");
    tensor->dtype = storage.dtype;
    tensor->device = storage.device;
    return storage.nbytes;
}

/* The sizes of the narrowest quantized types count parts of a byte. */
static void require_within(struct context *ctx, const struct tensor *tensor, int64_t offset, int64_t nbytes)
{
    if (tensor->dtype == DTYPE_QUINT4X2 || tensor->dtype == DTYPE_QUINT2X4)
        return;
    int64_t last = offset, step;
    bool wild = offset < 0;
    for (int i = 0; i < tensor->rank; i++) {
        if (!tensor->shape[i].value)
            return;
        wild |= __builtin_mul_overflow(tensor->shape[i].value - 1, tensor->strides[i].value, &step) ||
                __builtin_add_overflow(last, step, &last);
    }
    if (wild || __builtin_mul_overflow(last, dtype_bits(tensor->dtype) / 8, &last) || last >= nbytes)
        fail(ctx,
             "the checkpoint is damaged: a tensor of shape %.120s reaches outside its storage of %" PRId64 " bytes",
             shape_text(ctx, tensor->shape, tensor->rank), nbytes);
}

static void rebuild(struct context *ctx, const struct rebuilder *at, const struct pickled *arguments,
                    struct tensor *tensor)
{
    *tensor = (struct tensor){.device = "meta"};
    if (at->inner)
        read_inner(ctx, item(ctx, arguments, at->inner), tensor);
    int64_t nbytes = at->storage ? read_storage(ctx, item(ctx, arguments, at->storage), tensor) : 0;
    if (at->dtype)
        tensor->dtype = torch_dtype(ctx, item(ctx, arguments, at->dtype));
    if (at->device)
        tensor->device = read_device(ctx, item(ctx, arguments, at->device));
    if (at->sizes) {
        struct shape shape = torch_sizes(ctx, item(ctx, arguments, at->sizes));
        struct shape strides = torch_sizes(ctx, item(ctx, arguments, at->strides));
        if (strides.rank != shape.rank)
            damaged(ctx, "strides");
        tensor->rank = shape.rank;
        tensor->shape = shape.dims;
        tensor->strides = strides.dims;
    }
    if (at->storage)
        require_within(ctx, tensor, read_integer(ctx, item(ctx, arguments, at->storage + 1), "offset"), nbytes);
    tensor->requires_grad =
        at->requires_grad ? truth_of(read_integer(ctx, item(ctx, arguments, at->requires_grad), "flags")) : UNKNOWN;
}

/* The parts are one or two tensors of indices, the values and the size. */
static void rebuild_sparse(struct context *ctx, const struct pickled *parts, struct tensor *tensor)
{
    const struct pickled *third = item(ctx, parts, 3);
    int values = third->kind == PICKLE_SEQUENCE || pickled_is_call(third, "torch.Size") ? 2 : 3;
    read_inner(ctx, item(ctx, parts, values), tensor);
    struct shape shape = torch_sizes(ctx, item(ctx, parts, values + 1));
    *tensor =
        (struct tensor){.dtype = tensor->dtype, .rank = shape.rank, .shape = shape.dims, .device = tensor->device};
}

/* A subclass, or a tensor with attributes: the arguments are a function, the class, and the function's arguments. */
static struct pickled subclass_call(struct context *ctx, const struct pickled *arguments)
{
    item(ctx, arguments, 3);
    return (struct pickled){PICKLE_OBJECT, .callable = arguments->items.items[0],
                            .arguments = arguments->items.items[2]};
}

/* The call within any wrappers of a parameter or a subclass, as its function and its arguments. */
static struct pickled unwrapped(struct context *ctx, struct pickled call)
{
    for (;; spend(ctx, 1)) {
        const struct pickled *function = call.callable, *first = pickled_item(&call, 0);
        if (function->kind != PICKLE_GLOBAL || !first)
            return call;
        if (bytes_start_with(function->bytes, function->size, FROM_TYPE) && pickled_item(&call, 2))
            call = subclass_call(ctx, call.arguments);
        else if (bytes_start_with(function->bytes, function->size, "torch._utils._rebuild_parameter") &&
                 first->kind == PICKLE_OBJECT)
            call = *first;
        else
            return call;
    }
}

struct pickled *torch_nested_values(struct context *ctx, const struct pickled *value)
{
    if (value->kind != PICKLE_OBJECT)
        return NULL;
    struct pickled call = unwrapped(ctx, *value);
    if (pickled_is_call(&call, "torch._utils._rebuild_nested_tensor"))
        return pickled_item(&call, 0);
    /* Its one argument is a dict, which a subclass's call gives without a tuple around it. */
    if (pickled_is_call(&call, "torch.nested._internal.nested_tensor._rebuild_njt"))
        return pickled_member(ctx, call.arguments->keyed ? call.arguments : pickled_item(&call, 0), "values");
    return NULL;
}

bool torch_tensor(struct context *ctx, const struct pickled *value, struct tensor *tensor)
{
    if (value->kind != PICKLE_OBJECT || value->callable->kind != PICKLE_GLOBAL)
        return false;
    const struct pickled *function = value->callable;
    for (size_t i = 0; i < COUNT(rebuilders); i++) {
        if (!strcmp(function->bytes, rebuilders[i].name)) {
            rebuild(ctx, &rebuilders[i], value->arguments, tensor);
            return true;
        }
    }
    if (pickled_is_call(value, "torch._utils._rebuild_sparse_tensor"))
        rebuild_sparse(ctx, item(ctx, value->arguments, 2), tensor);
    else if (bytes_start_with(function->bytes, function->size, FROM_TYPE))
        read_inner(ctx, (struct pickled[]){subclass_call(ctx, value->arguments)}, tensor);
    else if (bytes_start_with(function->bytes, function->size, "torch._utils._rebuild_"))
        fail(ctx, "the checkpoint has a tensor made by %.80s, whose shape this release cannot read", function->bytes);
    else
        return false;
    return true;
}
