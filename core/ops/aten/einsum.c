/* ops/aten/einsum.c: Einstein summation. The shape is the shared rule's; the dtype and the strides follow from the
 * way that PyTorch computes it: it lines all operands up on the same axes, and contracts them two at a time. */
#include "ops/aten/call.h"

#include "ops/aten/dtypes.h"
#include "ops/aten/strides.h"
#include "ops/rules/einsum.h"

/* The operands have one axis for each of the result's, and then one for each that is summed. */
struct contraction {
    int kept, rank;
    size_t count;
    struct tensor *operands;
    size_t users[MAX_RANK]; /* how many operands still vary along each axis */
};

static bool varies(const struct tensor *operand, int axis)
{
    return !dim_is(operand->shape[axis], 1);
}

/* Axes of one operand that share a place are its diagonal. */
static struct tensor lined_up(struct step *step, const struct tensor *operand, const int *places, int rank)
{
    struct dim *shape = new_dims(step->ctx, (size_t)rank), *strides = NEW(step->ctx, struct dim, (size_t)rank);
    for (int axis = 0; axis < rank; axis++)
        shape[axis] = dim_of(1);
    for (int axis = 0; axis < operand->rank; axis++) {
        shape[places[axis]] = operand->shape[axis];
        if (operand->strides)
            strides[places[axis]] = dim_add(step->ctx, strides[places[axis]], operand->strides[axis]);
    }
    struct tensor result = with_shape(step, operand, shape, rank);
    result.strides = operand->strides || !operand->rank ? strides : NULL;
    return result;
}

static struct tensor summed(struct step *step, const struct tensor *operand, axis_set axes)
{
    struct tensor sum = contiguous(step, reduce_shape(step, operand, axes, true));
    sum.dtype = dtype_among(sum.dtype, BITWISE) ? DTYPE_INT64 : sum.dtype;
    return sum;
}

/* A batched matrix product. From the slowest, its axes are those of both operands, of the left one and of the right
 * one; but the operands change places if that leaves the axes in order. */
static struct tensor multiplied(struct step *step, const struct tensor *left, const struct tensor *right,
                                struct tensor result, axis_set contracted)
{
    EXPECT(step, left->dtype == right->dtype, "operands of %Y and %Y are contracted; convert one with to()",
           left->dtype, right->dtype);
    if (left->dtype == DTYPE_BOOL) {
        struct dim all = element_count(step, &result);
        struct tensor kept = reduce_shape(step, &result, contracted, true);
        need_that(step, all, AT_MOST, element_count(step, &kept),
                  "bool cannot be contracted; convert the operands with to()");
    }
    axis_set groups[3] = {0};
    for (axis_set rest = all_axes(result.rank) & ~contracted; rest; rest &= rest - 1) {
        int axis = __builtin_ctzll(rest);
        groups[!varies(left, axis) ? 0 : !varies(right, axis) ? 1 : 2] |= (axis_set)1 << axis;
    }
    bool exchanged = groups[0] && groups[1] && groups[0] < (groups[1] & -groups[1]);
    axis_set from_fastest[] = {groups[exchanged], contracted, groups[!exchanged], groups[2]};
    int order[MAX_RANK], count = 0;
    for (size_t group = 0; group < COUNT(from_fastest); group++)
        for (int axis = MAX_RANK - 1; axis >= 0; axis--)
            if (has_axis(from_fastest[group], axis))
                order[count++] = axis;
    return dense_in_order(step, reduce_shape(step, &result, contracted, true), order);
}

/* Nothing is summed along an axis of size 1, so it neither widens integers nor needs equal dtypes. */
static void need_plainly_varying(struct step *step, const struct tensor *operand, axis_set axes)
{
    for (; axes; axes &= axes - 1) {
        struct dim size = operand->shape[__builtin_ctzll(axes)];
        if (holds(step, size, EQUAL, dim_of(1)) == UNKNOWN)
            cannot_tell(step, "the dtype depends on whether %D is 1", size);
    }
}

static struct tensor contracted_pair(struct step *step, struct contraction *state, struct tensor left,
                                     struct tensor right)
{
    axis_set shared = 0, left_only = 0, right_only = 0;
    for (int axis = state->kept; axis < state->rank; axis++) {
        bool in_left = varies(&left, axis), in_right = varies(&right, axis);
        state->users[axis] -= in_left && in_right;
        if (state->users[axis] == 1 && (in_left || in_right))
            *(!in_right ? &left_only : !in_left ? &right_only : &shared) |= (axis_set)1 << axis;
    }
    bool integral = dtype_among(left.dtype, BITWISE) || dtype_among(right.dtype, BITWISE);
    if (left.dtype != right.dtype || (integral && left.dtype != DTYPE_INT64)) {
        need_plainly_varying(step, &left, left.dtype != right.dtype ? left_only | shared : left_only);
        need_plainly_varying(step, &right, left.dtype != right.dtype ? right_only | shared : right_only);
    }
    left = left_only ? summed(step, &left, left_only) : left;
    right = right_only ? summed(step, &right, right_only) : right;
    const struct tensor *both[] = {&left, &right};
    struct tensor result = broadcast_shape(step, both, 2);
    if (shared)
        return multiplied(step, &left, &right, result, shared);
    result.dtype = promoted_pair(step, left.dtype, right.dtype);
    return ordered_like(step, result, (struct tensors){2, both});
}

static struct tensor take_operand(struct contraction *state, size_t index)
{
    struct tensor taken = state->operands[index];
    memmove(state->operands + index, state->operands + index + 1, (--state->count - index) * sizeof taken);
    return taken;
}

/* Each pair of `path` names two of the operands that are left, and their result goes last. */
static struct tensor contracted_along(struct step *step, struct contraction *state, struct dims path)
{
    EXPECT(step, (size_t)path.count == 2 * (state->count - 1), "path must have %zu entries, but has %d",
           2 * (state->count - 1), path.count);
    for (int at = 0; at < path.count; at += 2) {
        int64_t a = need_static(step, path.items[at], "path"), b = need_static(step, path.items[at + 1], "path");
        EXPECT(step, a != b && (size_t)a < state->count && (size_t)b < state->count,
               "path names operands %l and %l when %zu are left", a, b, state->count);
        spend(step->ctx, (int64_t)state->count);
        struct tensor right = take_operand(state, (size_t)(a > b ? a : b)),
                      left = take_operand(state, (size_t)(a > b ? b : a));
        struct tensor result = contracted_pair(step, state, left, right);
        state->operands[state->count++] = result;
    }
    return state->operands[0];
}

static struct tensor contracted_in_turn(struct step *step, struct contraction *state)
{
    struct tensor result = state->operands[0];
    if (state->count == 1 && state->rank > state->kept)
        return summed(step, &result, ~all_axes(state->kept));
    for (size_t i = 1; i < state->count; i++)
        result = contracted_pair(step, state, result, state->operands[i]);
    return result;
}

static void einsum(struct step *step)
{
    struct tensors tensors = some_tensors_argument(step, 1);
    struct einsum plan = einsum_plan(step, argument(step, 0)->string, tensors);
    if (plan.place_count > MAX_RANK)
        cannot_tell(step, "the equation has more than %d axes", MAX_RANK);
    struct contraction state = {plan.result.rank, plan.place_count, tensors.count,
                                NEW(step->ctx, struct tensor, tensors.count)};
    for (size_t i = 0; i < tensors.count; i++) {
        state.operands[i] = lined_up(step, tensors.items[i], plan.places[i], state.rank);
        for (int axis = 0; axis < state.rank; axis++)
            state.users[axis] += varies(&state.operands[i], axis);
    }
    bool by_path = given(step, 2) && tensors.count > 1;
    struct tensor computed =
        by_path ? contracted_along(step, &state, dims_argument(step, 2)) : contracted_in_turn(step, &state);
    plan.result.strides = computed.strides;
    emit_typed(step, plan.result, computed.dtype);
}

const struct aten_row aten_einsum[] = {
    {"einsum(str equation, Tensor[] tensors, *, int[]? path=None) -> Tensor", einsum, AS_FIRST, COMPUTED},
    {0},
};
