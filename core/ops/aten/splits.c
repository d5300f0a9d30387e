/* ops/aten/splits.c: operators that cut one axis into pieces.
 *
 * Where the number of pieces depends on a name, a node's outputs say how many there are, and that goes to `requires`.
 */
#include "ops/aten/call.h"

#include "ops/aten/strides.h"

/* Steps of work for one piece, whose number a single argument may make huge. */
enum { PIECE_COST = 100 };

static int split_axis(struct step *step, const struct tensor *self)
{
    need_rank(step, self, 1, MAX_RANK);
    return axis_argument(step, position_of(step, ROLE_DIM), self->rank);
}

static int64_t piece_count(struct step *step, struct dim count)
{
    int64_t named = (int64_t)step->node->output_count;
    if (!dim_is_static(count) && named) {
        need_that(step, count, EQUAL, dim_of(named), "there are %D pieces, but the node has %l outputs", count, named);
        return named;
    }
    int64_t pieces = need_static(step, count, "the number of pieces");
    spend(step->ctx, pieces < MAX_WORK ? pieces * PIECE_COST : INT64_MAX / 2);
    return pieces;
}

static void emit_piece(struct step *step, const struct tensor *self, int axis, struct dim size)
{
    emit_alias(step, axis_resized(step, self, axis, size, dim_of(1)));
}

static void emit_even_pieces(struct step *step, const struct tensor *self, int axis, struct dim piece, int64_t count)
{
    struct dims sizes = split_sizes(step, self, axis, piece, count, 0);
    for (int i = 0; i < sizes.count; i++)
        emit_piece(step, self, axis, sizes.items[i]);
}

static void split(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    int axis = split_axis(step, self);
    struct dim size = self->shape[axis], piece = bounded_argument(step, 1, dim_is(size, 0) ? 0 : 1);
    struct dim count = dim_of(1);
    if (holds(step, size, AT_MOST, piece) != YES)
        count = dim_max(step->ctx, dim_ceildiv(step->ctx, size, piece), dim_of(1));
    emit_even_pieces(step, self, axis, piece, piece_count(step, count));
}

/* Pieces are rounded up, so there may be fewer than asked for. */
static void chunk(struct step *step)
{
    struct context *ctx = step->ctx;
    const struct tensor *self = tensor_argument(step, 0);
    int axis = split_axis(step, self);
    struct dim size = self->shape[axis], count = bounded_argument(step, 1, 1), piece = dim_ceildiv(ctx, size, count);
    struct dim before_last = dim_mul(ctx, piece, dim_sub(ctx, count, dim_of(1)));
    if (!dim_is(size, 0) && holds(step, size, AT_MOST, before_last) != NO)
        count = dim_ceildiv(ctx, size, piece);
    emit_even_pieces(step, self, axis, piece, piece_count(step, count));
}

static void split_with_sizes(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    int axis = split_axis(step, self);
    struct dims sizes = dims_argument(step, 1);
    need_split(step, self, axis, sizes);
    for (int i = 0; i < sizes.count; i++)
        emit_piece(step, self, axis, sizes.items[i]);
}

/* The first `size % count` pieces have one element more. */
static void split_in_sections(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    int axis = split_axis(step, self);
    int64_t count = piece_count(step, bounded_argument(step, 1, 1));
    for (int64_t i = 0; i < count; i++)
        emit_piece(step, self, axis,
                   dim_ceildiv(step->ctx, dim_sub(step->ctx, self->shape[axis], dim_of(i)), dim_of(count)));
}

static void split_at_indices(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    int axis = split_axis(step, self);
    struct dims cuts = dims_argument(step, 1);
    for (int i = 0; i <= cuts.count; i++) {
        struct dim start = i ? cuts.items[i - 1] : dim_of(0), end = i < cuts.count ? cuts.items[i] : dim_of(INT64_MAX);
        emit_piece(step, self, axis, slice_of(step, self->shape[axis], start, end, dim_of(1)).length);
    }
}

static void unbind(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    int axis = split_axis(step, self);
    struct tensor piece = axis_removed(step, self, axis);
    for (int64_t left = piece_count(step, self->shape[axis]); left > 0; left--)
        emit_alias(step, piece);
}

#define WHOLE "(Tensor(a -> *) self, "
#define INTO_PIECES "int dim=0) -> Tensor(a)[]"

const struct aten_row aten_splits[] = {
    {"split.Tensor" WHOLE "SymInt split_size, " INTO_PIECES, split, AS_FIRST, STORED, COPYING},
    {"split.sizes" WHOLE "SymInt[] split_size, " INTO_PIECES, split_with_sizes, AS_FIRST, STORED},
    {"split_with_sizes" WHOLE "SymInt[] split_sizes, " INTO_PIECES, split_with_sizes, AS_FIRST, STORED, COPYING},
    {"unsafe_split.Tensor(Tensor self, SymInt split_size, int dim=0) -> Tensor[]", split, AS_FIRST, STORED},
    {"chunk" WHOLE "int chunks, " INTO_PIECES, chunk, AS_FIRST, STORED},
    {"unsafe_chunk(Tensor self, int chunks, int dim=0) -> Tensor[]", chunk, AS_FIRST, STORED},
    {"tensor_split.sections" WHOLE "SymInt sections, " INTO_PIECES, split_in_sections, AS_FIRST, STORED},
    {"tensor_split.indices" WHOLE "SymInt[] indices, " INTO_PIECES, split_at_indices, AS_FIRST, STORED},
    {"unbind.int" WHOLE INTO_PIECES, unbind, AS_FIRST, STORED, COPYING},
    {0},
};
