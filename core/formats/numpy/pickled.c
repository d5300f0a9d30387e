/* formats/numpy/pickled.c: where NumPy's two rebuilding functions take an array's facts. */
#include "formats/numpy/pickled.h"

#include "formats/numpy/npy.h"

/* Positions from 0, in the object's state or else among its arguments. NumPy 2 renamed the module. */
static const struct rebuilder {
    const char *name;
    bool in_state;
    size_t shape, dtype, order;
} rebuilders[] = {
    {"numpy._core.multiarray._reconstruct", true, .shape = 1, .dtype = 2, .order = 3},
    {"numpy.core.multiarray._reconstruct", true, .shape = 1, .dtype = 2, .order = 3},
    {"numpy._core.numeric._frombuffer", false, .dtype = 1, .shape = 2, .order = 3},
    {"numpy.core.numeric._frombuffer", false, .dtype = 1, .shape = 2, .order = 3},
};

static _Noreturn void damaged(struct context *ctx)
{
    fail(ctx, "the checkpoint is damaged: a NumPy array's shape and dtype cannot be read");
}

static struct shape read_shape(struct context *ctx, const struct pickled *tuple)
{
    int64_t sizes[MAX_RANK];
    for (size_t i = 0; i < tuple->items.count && i < MAX_RANK; i++) {
        if (tuple->items.items[i]->kind != PICKLE_INTEGER)
            damaged(ctx);
        sizes[i] = tuple->items.items[i]->integer;
    }
    return static_shape(ctx, sizes, tuple->items.count);
}

static bool rebuild(struct context *ctx, const struct rebuilder *at, const struct pickled *facts, struct tensor *tensor)
{
    const struct pickled *shape = pickled_item(facts, at->shape), *order = pickled_item(facts, at->order),
                         *code = pickled_item(pickled_item(facts, at->dtype), 0);
    enum dtype dtype = code && code->kind == PICKLE_STRING ? numpy_dtype(ctx, code->bytes) : DTYPE_UNKNOWN;
    if (dtype == DTYPE_UNKNOWN)
        return false;
    if (!shape || shape->kind != PICKLE_SEQUENCE || !order)
        damaged(ctx);
    bool fortran_order = order->kind == PICKLE_INTEGER ? order->integer : pickled_is(order, PICKLE_STRING, "F");
    *tensor = numpy_tensor(ctx, dtype, read_shape(ctx, shape), fortran_order);
    /* The bytes are then in some other order of the axes. */
    if (pickled_is(order, PICKLE_STRING, "K")) {
        const struct pickled *axes = pickled_item(facts, at->order + 1);
        struct shape places = read_shape(ctx, axes ? axes : order);
        struct dim *sizes = NEW(ctx, struct dim, (size_t)places.rank);
        for (int i = 0; i < places.rank; i++) {
            if (places.dims[i].value >= tensor->rank)
                damaged(ctx);
            sizes[i] = tensor->shape[places.dims[i].value];
        }
        *tensor = (struct tensor){.dtype = dtype, .rank = places.rank, .shape = sizes};
    }
    return true;
}

bool numpy_pickled_array(struct context *ctx, const struct pickled *value, struct tensor *tensor)
{
    for (const struct rebuilder *at = rebuilders; at < rebuilders + COUNT(rebuilders); at++)
        if (pickled_is_call(value, at->name))
            return rebuild(ctx, at, at->in_state ? value->state : value->arguments, tensor);
    return false;
}
