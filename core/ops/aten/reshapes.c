/* ops/aten/reshapes.c: operators that regroup elements into another shape or dtype, as a view if strides allow. */
#include "ops/aten/views.h"

#include "ops/aten/dtypes.h"
#include "ops/aten/strides.h"

/* ---- Whether a view exists ----
 *
 * Two neighbouring axes merge if the outer one's stride spans the inner one. Where they do not, there is a seam, and a
 * view exists if the new shape has a boundary at every seam. */

struct regrouping {
    const struct tensor *from, *to;
    bool needed;    /* there must be a view */
    bool is_result; /* `to` is what the call returns */
    struct dim *strides;
    int placed; /* the axes of `to` from this one on have their strides */
};

/* Gives strides to the axes down to `first`, which lie between two seams. */
static void place_axes(struct step *step, struct regrouping *state, int first, struct dim stride)
{
    while (state->placed > first) {
        state->strides[--state->placed] = stride;
        stride = dim_mul(step->ctx, stride, state->to->shape[state->placed]);
    }
}

/* Notes an equality that would allow a view. One that needs some size to be 1 counts only if the view is needed, as
 * it makes no odds to the strides of a reshape. The count goes on past the room in the condition. */
static void add_chance(struct step *step, const struct regrouping *state, struct condition *chances, struct dim left,
                       struct dim right)
{
    if (holds(step, left, EQUAL, right) == NO)
        return;
    if (!state->needed && (divides(step, left, right) || divides(step, right, left)))
        return;
    if (chances->count < (int)COUNT(chances->any))
        chances->any[chances->count] = (struct comparison){left, EQUAL, right};
    chances->count++;
}

/* The first axis of the new shape that lies inside the seam before old axis `inner`, or -1 if no boundary is known to
 * be there. Each equality that would put one there goes to `chances`, unless that is NULL. */
static int boundary_at(struct step *step, const struct regrouping *state, int inner, struct condition *chances)
{
    struct context *ctx = step->ctx;
    const struct tensor *from = state->from, *to = state->to;
    struct dim inside = dim_product(ctx, from->shape + inner, (size_t)(from->rank - inner));
    struct dim outside = dim_product(ctx, from->shape, (size_t)inner);
    for (int first = 0; first <= state->placed; first++) {
        struct dim size = dim_product(ctx, to->shape + first, (size_t)(to->rank - first));
        if (holds(step, size, EQUAL, inside) == YES || dim_same(dim_product(ctx, to->shape, (size_t)first), outside))
            return first;
        if (chances && (!first || !dim_is(to->shape[first - 1], 1)))
            add_chance(step, state, chances, size, inside);
    }
    return -1;
}

static void need_chance(struct step *step, const struct regrouping *state, int outer, int inner,
                        struct condition chances)
{
    static const char seam[] =
        "axes %d and %d of %N cannot merge without a copy, as their strides are %D and %D; use reshape";
    const struct tensor *from = state->from;
    bool may_vanish = holds(step, from->shape[outer], EQUAL, dim_of(1)) != NO ||
                      holds(step, from->shape[inner], EQUAL, dim_of(1)) != NO;
    if (chances.count > (int)COUNT(chances.any) || (may_vanish && !chances.count)) {
        if (state->is_result)
            emit_alias(step, *state->to);
        cannot_tell(step, "whether axes %d and %d of %N can merge without a copy depends on their sizes", outer, inner,
                    from);
    }
    EXPECT(step, chances.count, seam, outer, inner, from, from->strides[outer], from->strides[inner]);
    need(step, chances, seam, outer, inner, from, from->strides[outer], from->strides[inner]);
}

/* Whether a view gets past two old axes that are not known to merge. `span` is what the inner one spans, and `base` is
 * the least stride since the last seam. */
static enum truth cross_seam(struct step *step, struct regrouping *state, int outer, int inner, struct dim span,
                             struct dim base)
{
    int first = boundary_at(step, state, inner, NULL);
    if (first >= 0) {
        place_axes(step, state, first, base);
        return YES;
    }
    struct condition chances = {0};
    add_chance(step, state, &chances, state->from->strides[outer], span);
    boundary_at(step, state, inner, &chances);
    if (state->needed)
        need_chance(step, state, outer, inner, chances);
    return chances.count ? UNKNOWN : NO;
}

/* Whether `from`, whose strides are known, can be viewed in the shape of `to`, whose strides are set if so. If the view
 * is `needed`, what would allow it is required. */
static enum truth find_view(struct step *step, const struct tensor *from, struct tensor *to, bool needed,
                            bool is_result)
{
    struct regrouping state = {from, to, needed, is_result, new_dims(step->ctx, (size_t)to->rank), to->rank};
    struct dim base = dim_of(1);
    enum truth found = YES;
    for (int outer = from->rank - 1, inner = -1; outer >= 0 && found != NO; outer--) {
        if (dim_is(from->shape[outer], 1))
            continue;
        struct dim span = inner < 0 ? base : dim_mul(step->ctx, from->strides[inner], from->shape[inner]);
        if (holds(step, from->strides[outer], EQUAL, span) != YES) {
            found = inner < 0 ? found : truth_and(found, cross_seam(step, &state, outer, inner, span, base));
            base = from->strides[outer];
        }
        inner = outer;
    }
    place_axes(step, &state, 0, base);
    to->strides = found == YES ? state.strides : NULL;
    return found;
}

void need_flat_view(struct step *step, const struct tensor *tensor)
{
    if (tensor->rank < 2 || is_contiguous(step, tensor))
        return;
    if (!tensor->strides)
        cannot_tell(step, "the strides of %N are not known, and a view depends on them", tensor);
    struct tensor flat = SHAPED(step, element_count(step, tensor));
    find_view(step, tensor, &flat, true, false);
}

/* Variants. */
enum { MAY_COPY, NEVER_COPIES, ALWAYS_COPIES };

static void emit_regrouped(struct step *step, struct tensor result)
{
    const struct tensor *self = tensor_argument(step, 0);
    bool needed = variant_of(step) == NEVER_COPIES;
    enum truth viewed = truth_of(variant_of(step) != ALWAYS_COPIES);
    result.strides = NULL;
    if (viewed == YES && (!self->rank || is_contiguous(step, self)))
        result = contiguous(step, result);
    else if (viewed == YES && self->strides)
        viewed = find_view(step, self, &result, needed, true);
    if (viewed == NO)
        emit_contiguous(step, result);
    else
        emit_alias(step, result);
    if (needed && self->rank && !self->strides)
        cannot_tell(step, "the strides of %N are not known, and a view depends on them", self);
}

/* ---- New shapes ---- */

static void reshape(struct step *step)
{
    emit_regrouped(step, reshape_shape(step, tensor_argument(step, 0), dims_argument(step, 1), false));
}

static void reshape_as(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0), *other = tensor_argument(step, 1);
    need_element_count(step, self, element_count(step, other));
    emit_regrouped(step, *other);
}

static void flatten(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    int first = axis_argument(step, 1, axis_count(self)), last = axis_argument(step, 2, axis_count(self));
    EXPECT(step, first <= last, "%A is axis %d, which comes after %A, axis %d", 1, first, 2, last);
    if (self->rank && first == last)
        emit_alias(step, *self);
    else
        emit_regrouped(step, flatten_shape(step, self, first, self->rank ? last + 1 : 0));
}

static void ravel(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    struct tensor result = contiguous(step, flatten_shape(step, self, 0, self->rank));
    if (is_contiguous(step, self))
        emit_alias(step, result);
    else
        emit_result(step, result);
}

/* The sizes with -1 filled in. What does not multiply up is refused here first, where the axis can be named. */
static const struct dim *factors_of(struct step *step, const struct tensor *self, int axis, struct dims sizes)
{
    struct tensor whole = with_shape(step, self, &self->shape[axis], 1);
    struct dim product = dim_product(step->ctx, sizes.items, (size_t)sizes.count), size = whole.shape[0];
    bool open = holds(step, product, AT_MOST, dim_of(-1)) == YES;
    enum truth fits = holds(step, open ? dim_mod(step->ctx, size, product) : product, EQUAL, open ? dim_of(0) : size);
    EXPECT(step, fits != NO || (!open && holds(step, product, AT_LEAST, dim_of(0)) != YES),
           "%N has size %D at axis %d, but %A multiplies to %s%D", self, size, axis, 2, open ? "a multiple of " : "",
           open ? dim_negated(step->ctx, product) : product);
    return reshape_shape(step, &whole, sizes, false).shape;
}

/* Splitting one axis is always a view. */
static void unflatten(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    need_rank(step, self, 1, MAX_RANK);
    int axis = axis_argument(step, 1, self->rank);
    struct dims sizes = dims_argument(step, 2);
    EXPECT(step, sizes.count, "%A must not be empty", 2);
    sizes.items = factors_of(step, self, axis, sizes);
    struct dim *shape = new_dims(step->ctx, (size_t)self->rank + (size_t)sizes.count);
    int rank = 0;
    for (int own = 0; own < self->rank; own++)
        for (int part = 0; part < (own == axis ? sizes.count : 1); part++)
            shape[rank++] = own == axis ? sizes.items[part] : self->shape[own];
    emit_regrouped(step, with_shape(step, self, shape, rank));
}

/* ---- New dtypes ---- */

/* The strides in elements `times` as wide, or `parts` times as narrow. The last axis is left to the caller. */
static struct tensor rescaled(struct step *step, const struct tensor *self, struct tensor view, int times, int parts)
{
    struct dim *strides = new_dims(step->ctx, (size_t)view.rank);
    for (int axis = 0; view.strides && axis < view.rank; axis++) {
        struct dim stride = view.strides[axis];
        if (!dim_is(view.shape[axis], 1))
            need_that(step, dim_mod(step->ctx, stride, dim_of(times)), EQUAL, dim_of(0),
                      "the stride of axis %d of %N must be a multiple of %d, but is %D", axis, self, times, stride);
        strides[axis] = dim_floordiv(step->ctx, dim_mul(step->ctx, stride, dim_of(parts)), dim_of(times));
    }
    view.strides = view.strides ? strides : NULL;
    return view;
}

static struct tensor without_packed_axis(struct step *step, const struct tensor *self)
{
    need_rank(step, self, 1, MAX_RANK);
    if (!self->strides)
        cannot_tell(step, "the strides of %N are not known, and a view depends on them", self);
    struct dim stride = self->strides[self->rank - 1];
    need_that(step, stride, EQUAL, dim_of(1), "the last stride of %N must be 1, but is %D", self, stride);
    return axis_removed(step, self, self->rank - 1);
}

static void view_as_complex(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    EXPECT(step, self->dtype != DTYPE_BFLOAT16, "%N must be float16, float32 or float64, but is bfloat16", self);
    struct tensor pairs = without_packed_axis(step, self);
    need_size(step, self, self->rank - 1, dim_of(2));
    emit_alias(step, rescaled(step, self, pairs, 2, 1));
}

static void complex_part(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    emit_alias(step, dtype_among(self->dtype, COMPLEXES) ? rescaled(step, self, *self, 1, 2) : *self);
}

static void view_as_real(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    struct tensor parts = rescaled(step, self, *self, 1, 2);
    emit_alias(step, axis_appended(step, &parts, dim_of(2), dim_of(1)));
}

/* The same bytes as another dtype. The last axis makes up for a difference in width. */
static void view_as_dtype(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    int before = (dtype_bits(self->dtype) + 7) / 8, after = (dtype_bits(call_of(step)->dtype) + 7) / 8;
    EXPECT(step, before, "PyTorch has no tensors of %Y", self->dtype);
    if (before == after) {
        emit_alias(step, *self);
        return;
    }
    int times = after > before ? after / before : 1, parts = after > before ? 1 : before / after;
    struct tensor rows = rescaled(step, self, without_packed_axis(step, self), times, parts);
    struct dim size = dim_mul(step->ctx, need_multiple(step, self, self->rank - 1, dim_of(times)), dim_of(parts));
    emit_alias(step, axis_appended(step, &rows, size, dim_of(1)));
}

const struct aten_row aten_reshapes[] = {
    {"view(Tensor(a) self, SymInt[] size) -> Tensor(a)", reshape, AS_FIRST, STORED, 0, NEVER_COPIES},
    {"_unsafe_view(Tensor self, SymInt[] size) -> Tensor", reshape, AS_FIRST, STORED, OUT, NEVER_COPIES},
    {"view_copy(Tensor self, SymInt[] size) -> Tensor", reshape, AS_FIRST, STORED, OUT, ALWAYS_COPIES},
    {"reshape(Tensor(a) self, SymInt[] shape) -> Tensor(a)", reshape, AS_FIRST, STORED},
    {"view_as(Tensor(a) self, Tensor other) -> Tensor(a)", reshape_as, AS_FIRST, STORED, ANY_DEVICES, NEVER_COPIES},
    {"reshape_as(Tensor(a) self, Tensor other) -> Tensor(a)", reshape_as, AS_FIRST, STORED, ANY_DEVICES},
    {"flatten.using_ints(Tensor(a) self, int start_dim=0, int end_dim=-1) -> Tensor(a)", flatten, AS_FIRST, STORED},
    {"unflatten.int(Tensor(a) self, int dim, SymInt[] sizes) -> Tensor(a)", unflatten, AS_FIRST, STORED},
    {"ravel(Tensor(a) self) -> Tensor(a)", ravel, AS_FIRST, STORED},

    {"view.dtype(Tensor(a) self, ScalarType dtype) -> Tensor(a)", view_as_dtype, AS_FIRST, STORED, COPYING},
    {"view_as_complex(Tensor(a) self) -> Tensor(a)", view_as_complex, AS_COMPLEX, FLOATS, COPYING},
    {"view_as_real(Tensor(a) self) -> Tensor(a)", view_as_real, AS_REAL, COMPLEXES, COPYING},
    {"real(Tensor(a) self) -> Tensor(a)", complex_part, AS_REAL, STORED},
    {"imag(Tensor(a) self) -> Tensor(a)", complex_part, AS_REAL, COMPLEXES},
    {0},
};
