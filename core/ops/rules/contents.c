/* ops/rules/contents.c: moving the elements of small tensors. */
#include "ops/rules/contents.h"

struct elements elements_of(struct context *ctx, struct value *result)
{
    struct elements elements = {0};
    int count = contents_count(&result->tensor);
    enum dtype_category category = dtype_category(result->tensor.dtype);
    if (count <= 0)
        return elements;
    if (category == CATEGORY_BOOL || category == CATEGORY_INT || category == CATEGORY_UINT) {
        result->integers = elements.integers = new_dims(ctx, (size_t)count);
        elements.count = count;
    } else if (category == CATEGORY_FLOAT && count <= MAX_REALS) {
        result->reals = elements.reals = scratch(ctx, (size_t)count * sizeof(struct real));
        elements.count = count;
    }
    return elements;
}

void copy_element(struct elements to, int at, const struct value *from, int64_t index)
{
    if (to.integers)
        to.integers[at] = from->integers ? from->integers[index] : dim_unknown();
    else if (to.reals)
        to.reals[at] = from->reals ? from->reals[index] : real_unknown();
}

int64_t elements_after(const struct tensor *tensor, int axis)
{
    int64_t count = 1;
    for (int later = axis + 1; later < tensor->rank; later++)
        count *= tensor->shape[later].value;
    return count;
}

void place_broadcast(struct placement *placement, const struct tensor *tensor, int rank)
{
    placement->offset = 0;
    int64_t stride = 1;
    for (int axis = rank - 1, own = tensor->rank - 1; axis >= 0; axis--, own--) {
        int64_t size = own >= 0 ? tensor->shape[own].value : 1;
        placement->strides[axis] = size == 1 ? 0 : stride;
        stride *= size;
    }
}

int64_t placed_index(const struct placement *placement, const struct tensor *tensor, int at)
{
    int64_t index = placement->offset, left = at;
    for (int axis = tensor->rank - 1; left; axis--) {
        index += left % tensor->shape[axis].value * placement->strides[axis];
        left /= tensor->shape[axis].value;
    }
    return index;
}

void copy_placed(struct context *ctx, struct value *result, const struct value *from, const struct placement *placement)
{
    struct elements elements = elements_of(ctx, result);
    for (int at = 0; at < elements.count; at++)
        copy_element(elements, at, from, placed_index(placement, &result->tensor, at));
}
