/* ops/rules/product.c: broadcasting under what a walk requires, and the matrix product. */
#include "ops/rules/rules.h"
#include "tensor/broadcast.h"

static const char clash[] =
    "%N has size %D at axis %d, but %N has %D at axis %d; to broadcast they must be equal, or one must be 1";

/* Broadcasts the tensors, less their last `spared` axes, into a shape that has room for `spared` more. */
static struct dim *broadcast_front(struct step *step, const struct tensor *const *tensors, size_t count, int spared,
                                   int *rank)
{
    *rank = 0;
    for (size_t i = 0; i < count; i++)
        if (tensors[i] && tensors[i]->rank - spared > *rank)
            *rank = tensors[i]->rank - spared;
    struct dim *shape = new_dims(step->ctx, (size_t)*rank + (size_t)spared);
    for (int back = 1; back <= *rank; back++) {
        const struct tensor *source = NULL;
        struct dim size = dim_of(1);
        for (size_t i = 0; i < count; i++) {
            int axis = tensors[i] ? tensors[i]->rank - spared - back : -1;
            struct dim other = axis < 0 ? dim_of(1) : tensors[i]->shape[axis], both = other;
            if (dim_is(other, 1) || dim_same(other, size))
                continue;
            if (source) {
                struct condition needed;
                int source_axis = source->rank - spared - back;
                if (!broadcast_dims(step->ctx, settled(step, size), settled(step, other), &both, &needed))
                    refuse(step, clash, source, size, source_axis, tensors[i], other, axis);
                if (needed.count) {
                    need(step, needed, clash, source, size, source_axis, tensors[i], other, axis);
                    broadcast_dims(step->ctx, settled(step, size), settled(step, other), &both, &needed);
                }
            }
            source = source && dim_same(both, size) ? source : tensors[i];
            /* A formula over sizes that data decides says nothing, and would grow with every node. */
            bool vague =
                dim_is_unknown(both) || (dim_has_fresh(both) && !dim_same(both, size) && !dim_same(both, other));
            size = vague ? dim_fresh(step->ctx, dim_range(both)) : both;
        }
        shape[*rank - back] = size;
    }
    return shape;
}

struct tensor broadcast_shape(struct step *step, const struct tensor *const *tensors, size_t count)
{
    int rank;
    const struct dim *shape = broadcast_front(step, tensors, count, 0, &rank);
    size_t first = 0;
    while (first < count && !tensors[first])
        first++;
    EXPECT(step, first < count, "it needs at least one tensor");
    return with_shape(step, tensors[first], shape, rank);
}

void need_broadcasts_to(struct step *step, const struct tensor *from, const struct tensor *to)
{
    static const char misfit[] = "%N has size %D at axis %d, which does not broadcast to size %D of %N";
    EXPECT(step, from->rank <= to->rank, "%N is %T, which has too many axes to broadcast to %T", from, from, to);
    for (int i = 0; i < from->rank; i++) {
        struct dim size = from->shape[i], target = to->shape[i + to->rank - from->rank];
        struct condition needed;
        if (dim_same(size, target))
            continue;
        if (!dim_expands_to(step->ctx, size, target, &needed))
            refuse(step, misfit, from, size, i, target, to);
        if (needed.count)
            need(step, needed, misfit, from, size, i, target, to);
    }
}

struct tensor matmul_shape(struct step *step, const struct tensor *a, const struct tensor *b)
{
    need_rank(step, a, 1, MAX_RANK);
    need_rank(step, b, 1, MAX_RANK);
    struct dim depth = need_same_size(step, a, a->rank - 1, b, b->rank > 1 ? b->rank - 2 : 0);
    int rank;
    struct dim *shape = broadcast_front(step, (const struct tensor *const[]){a, b}, 2, 2, &rank);
    if (a->rank > 1)
        shape[rank++] = a->shape[a->rank - 2];
    if (b->rank > 1)
        shape[rank++] = b->shape[b->rank - 1];
    struct tensor result = with_shape(step, a, shape, rank);
    count_products(step, &result, depth);
    return result;
}

void need_broadcast_pair(struct step *step, const struct tensor *a, int a_axis, const struct tensor *b, int b_axis)
{
    struct dim left = a->shape[a_axis], right = b->shape[b_axis], one = dim_of(1);
    if (!dim_same(left, right))
        need(step, (struct condition){3, {{left, EQUAL, right}, {left, EQUAL, one}, {right, EQUAL, one}}},
             "%N has size %D at axis %d, but %N has %D at axis %d", a, left, a_axis, b, right, b_axis);
}

void count_shaped(struct step *step, struct dims shape, struct dim depth)
{
    count_products(step, &(struct tensor){.rank = shape.count, .shape = shape.items}, depth);
}
