/* folders/conversion.c: each step of a conversion, on shapes alone. */
#include "folders/conversion.h"

#include "base/text.h"
#include "folders/loading.h"

static struct shape resized(struct context *ctx, struct shape shape, int axis, int64_t size)
{
    struct dim *dims = scratch_copy(ctx, shape.dims, (size_t)shape.rank * sizeof *dims);
    dims[axis] = dim_of(size);
    return (struct shape){shape.rank, dims};
}

/* -1 if there is no such axis. */
static int axis_in(int axis, int rank)
{
    return axis >= rank || axis < -rank ? -1 : axis < 0 ? axis + rank : axis;
}

static const char *piece_text(struct context *ctx, struct made_tensor piece)
{
    const char *shape = shape_text(ctx, piece.shape.dims, piece.shape.rank);
    return piece.count == 1 ? formatted(ctx, "%s is %s", piece.first->name, shape)
                            : formatted(ctx, "the %zu tensors like %s make %s", piece.count, piece.first->name, shape);
}

static const char *lacks_axis(struct context *ctx, struct made_tensor piece)
{
    return formatted(ctx, "%s, which has too few dimensions", piece_text(ctx, piece));
}

/* Each of these changes the pieces, and returns NULL or why it cannot. */

static const char *join(struct context *ctx, made_vector *pieces, int axis)
{
    struct made_tensor whole = pieces->items[0];
    if ((axis = axis_in(axis, whole.shape.rank)) < 0)
        return lacks_axis(ctx, whole);
    int64_t size = whole.shape.dims[axis].value;
    for (size_t i = 1; i < pieces->count; i++) {
        struct made_tensor next = pieces->items[i];
        bool fits =
            next.shape.rank == whole.shape.rank && !__builtin_add_overflow(size, next.shape.dims[axis].value, &size);
        for (int k = 0; fits && k < whole.shape.rank; k++)
            fits = k == axis || dim_same(next.shape.dims[k], whole.shape.dims[k]);
        if (!fits)
            return formatted(ctx, "%s, but %s", piece_text(ctx, pieces->items[0]), piece_text(ctx, next));
        whole.count += next.count;
    }
    whole.shape = resized(ctx, whole.shape, axis, size);
    pieces->items[0] = whole;
    pieces->count = 1;
    return NULL;
}

static const char *stack(struct context *ctx, const entry_list *tensors, int axis, made_vector *pieces)
{
    struct made_tensor first = {shape_of_tensor(tensors->items[0]), tensors->items[0], 1};
    for (size_t i = 1; i < tensors->count; i++)
        if (!shape_fits(first.shape, shape_of_tensor(tensors->items[i])))
            return formatted(
                ctx, "%s, but %s", piece_text(ctx, first),
                piece_text(ctx, (struct made_tensor){shape_of_tensor(tensors->items[i]), tensors->items[i], 1}));
    if ((axis = axis_in(axis, first.shape.rank + 1)) < 0)
        return lacks_axis(ctx, first);
    struct dim *dims = NEW(ctx, struct dim, (size_t)first.shape.rank + 1);
    for (int i = 0; i <= first.shape.rank; i++)
        dims[i] = i == axis ? dim_of((int64_t)tensors->count) : first.shape.dims[i - (i > axis)];
    PUSH(ctx, pieces, {{first.shape.rank + 1, dims}, first.first, tensors->count});
    return NULL;
}

/* As torch.chunk() does, it makes the last part the smallest, or leaves it out. */
static const char *cut(struct context *ctx, made_vector *pieces, int axis, size_t parts)
{
    struct made_tensor whole = pieces->items[0];
    if ((axis = axis_in(axis, whole.shape.rank)) < 0)
        return lacks_axis(ctx, whole);
    int64_t left = whole.shape.dims[axis].value, each = left / (int64_t)parts + (left % (int64_t)parts != 0);
    for (pieces->count = 0; left > 0; left -= each)
        PUSH(ctx, pieces, {resized(ctx, whole.shape, axis, left < each ? left : each), whole.first, whole.count});
    return pieces->count ? NULL : formatted(ctx, "%s, which is empty", piece_text(ctx, whole));
}

static const char *transpose(struct context *ctx, struct made_tensor *piece, const int *axes)
{
    struct shape shape = piece->shape;
    int a = axis_in(axes[0], shape.rank), b = axis_in(axes[1], shape.rank);
    if (a < 0 || b < 0)
        return lacks_axis(ctx, *piece);
    piece->shape = resized(ctx, resized(ctx, shape, a, shape.dims[b].value), b, shape.dims[a].value);
    return NULL;
}

/* Stacking comes first if at all, and makes one piece of each source's tensors. */
const char *convert_shapes(struct context *ctx, const struct gathering *gathering, made_vector *pieces)
{
    const struct weight_conversion *conversion = gathering->conversion;
    const struct conversion_step *step = conversion->steps.items, *end = step + conversion->steps.count;
    const char *trouble = NULL;
    for (const entry_list *list = gathering->sources; !trouble && list < gathering->sources + conversion->sources.count;
         list++) {
        if (list->count && step->kind == STEP_STACK)
            trouble = stack(ctx, list, step->axes[0], pieces);
        for (size_t i = 0; step->kind != STEP_STACK && i < list->count; i++)
            PUSH(ctx, pieces, {shape_of_tensor(list->items[i]), list->items[i], 1});
    }
    for (; !trouble && pieces->count && step < end; step++) {
        if (step->kind == STEP_JOIN)
            trouble = join(ctx, pieces, step->axes[0]);
        else if (step->kind == STEP_CUT)
            trouble = cut(ctx, pieces, step->axes[0], conversion->targets.count);
        else if (step->kind == STEP_TRANSPOSE ||
                 (step->kind == STEP_ALIGN && !shape_fits(gathering->weight->shape, pieces->items[0].shape)))
            trouble = transpose(ctx, &pieces->items[0], step->axes);
    }
    return trouble;
}
