/* tensor/tensor.c: which tensors can exist, and the one form that each has. */
#include "tensor/tensor.h"

#include "tensor/device.h"
#include "tensor/layout.h"
#include "tensor/sharding.h"

static bool is_negative(struct dim dim)
{
    return dim_is_static(dim) ? dim.value < 0 : !dim_is_run(dim) && dim_range(dim).max < 0;
}

static void check_shape(struct context *ctx, const struct tensor *tensor)
{
    if (tensor->rank > MAX_RANK)
        fail_limit(ctx, LIMIT_RANK);
    int untied_runs = 0;
    for (int i = 0; i < tensor->rank; i++) {
        if (is_negative(tensor->shape[i]))
            fail(ctx, "dimension %d is %s, but a size cannot be negative", i, dim_text(ctx, tensor->shape[i]));
        untied_runs += dim_is_untied_run(tensor->shape[i]);
    }
    if (untied_runs > 1)
        fail(ctx, "a shape can have only one run without a name; name the others, as in *batch");
}

static void check_strides(struct context *ctx, const struct tensor *tensor)
{
    for (int i = 0; i < tensor->rank; i++)
        if (is_negative(tensor->strides[i]) || dim_is_run(tensor->strides[i]))
            fail(ctx, "stride %d is %s, but a stride is a count of elements, 0 or more", i,
                 dim_text(ctx, tensor->strides[i]));
}

static void check_properties(struct context *ctx, const struct tensor *tensor)
{
    bool seen[MAX_RANK] = {0};
    for (int i = 0; i < tensor->rank; i++) {
        struct stride_property property = tensor->properties[i];
        if (property.stride < -1)
            fail(ctx, "stride property %d has a negative stride", i);
        if (property.index == -1)
            continue;
        if (property.index < 0 || property.index >= tensor->rank)
            fail(ctx, "stride property %d has index %d, but the rank is %d", i, property.index, tensor->rank);
        if (seen[property.index])
            fail(ctx, "two stride properties have index %d", property.index);
        seen[property.index] = true;
        if (tensor->strides && property.stride >= 0 &&
            dim_equal(ctx, tensor->strides[property.index], dim_of(property.stride)) == NO)
            fail(ctx, "stride property %d contradicts stride %d", i, property.index);
    }
}

struct tensor tensor_checked(struct context *ctx, const struct tensor *tensor)
{
    check_shape(ctx, tensor);
    if ((tensor->strides || tensor->properties) && !tensor_is_ranked(tensor))
        fail(ctx, "strides need a shape of known rank");
    if (tensor->sharding && !tensor_is_ranked(tensor))
        fail(ctx, "a sharding needs a shape of known rank");
    if (tensor->strides)
        check_strides(ctx, tensor);
    if (tensor->properties)
        check_properties(ctx, tensor);
    struct tensor checked = tensor_canonical(ctx, tensor);
    if (tensor->device)
        checked.device = device_intern(ctx, tensor->device);
    return checked;
}

static bool properties_say_anything(const struct tensor *tensor)
{
    for (int i = 0; i < tensor->rank; i++) {
        struct stride_property property = tensor->properties[i];
        if (property.index >= 0 || property.contiguous != UNKNOWN || property.stride >= 0)
            return true;
    }
    return false;
}

/* Returns NULL unless the properties give every stride. */
static const struct dim *strides_from_properties(struct context *ctx, const struct tensor *tensor)
{
    for (int i = 0; i < tensor->rank; i++)
        if (tensor->properties[i].index < 0 || tensor->properties[i].stride < 0)
            return NULL;
    struct dim *strides = NEW(ctx, struct dim, tensor->rank);
    for (int i = 0; i < tensor->rank; i++)
        strides[tensor->properties[i].index] = dim_of(tensor->properties[i].stride);
    return strides;
}

static bool properties_are_implied(struct context *ctx, const struct tensor *tensor)
{
    if (!tensor->strides || !tensor_is_static(tensor))
        return false;
    struct tensor bare = *tensor;
    bare.properties = NULL;
    const struct stride_property *implied = tensor_properties(ctx, &bare);
    return implied && !memcmp(implied, tensor->properties, tensor->rank * sizeof *implied);
}

struct tensor tensor_canonical(struct context *ctx, const struct tensor *given)
{
    struct tensor tensor = *given;
    if (tensor.rank == 1 && dim_is_untied_run(tensor.shape[0]))
        tensor.rank = RANK_UNKNOWN;
    if (tensor.sharding && tensor.sharding->rank != tensor.rank)
        tensor.sharding = NULL;
    if (tensor.rank <= 0) {
        tensor.shape = tensor.strides = NULL;
        tensor.properties = NULL;
    }
    if (tensor.strides && dims_any_unknown(tensor.strides, tensor.rank))
        tensor.strides = NULL;
    if (tensor.properties && !tensor.strides)
        tensor.strides = strides_from_properties(ctx, &tensor);
    if (tensor.properties && (!properties_say_anything(&tensor) || properties_are_implied(ctx, &tensor)))
        tensor.properties = NULL;
    return tensor;
}
