/* ops/rules/positions.c: bounds on the elements of integer tensors, through the operators that compute positions. */
#include "ops/rules/positions.h"

#include "ops/rules/curves.h"

static const struct positions *made(struct step *step, struct positions positions)
{
    if (!dim_has_formula(positions.least) || !dim_has_formula(positions.most))
        return NULL;
    return scratch_copy(step->ctx, &positions, sizeof positions);
}

static bool is_constant(const struct positions *positions)
{
    return dim_same(positions->least, positions->most);
}

const struct positions *positions_constant(struct step *step, struct dim element)
{
    return made(step, (struct positions){element, element, .exact = true});
}

const struct positions *positions_range(struct step *step, struct dim start, struct dim length, struct dim stride)
{
    struct context *ctx = step->ctx;
    enum truth rising = holds(step, stride, AT_LEAST, dim_of(0));
    struct dim last = dim_add(ctx, start, dim_mul(ctx, dim_sub(ctx, length, dim_of(1)), stride));
    if (rising == UNKNOWN)
        return NULL;
    return made(step, (struct positions){rising == YES ? start : last, rising == YES ? last : start, true,
                                         rising == YES && dim_is_static(stride) ? stride.value : 0});
}

static const struct positions *positions_of_contents(struct step *step, const struct dim *elements, int count)
{
    struct positions all = {elements[0], elements[0], true};
    bool even = count > 1 && dim_is_static(elements[0]) &&
                !__builtin_sub_overflow(elements[1].value, elements[0].value, &all.stride);
    for (int i = 1; i < count; i++) {
        all.least = smaller_of(step, all.least, elements[i]);
        all.most = larger_of(step, all.most, elements[i]);
        even = even && dim_is(elements[i], (int64_t)((uint64_t)elements[i - 1].value + (uint64_t)all.stride));
    }
    all.stride = even && all.stride > 0 ? all.stride : 0;
    return made(step, all);
}

const struct positions *positions_of(struct step *step, const struct value *value)
{
    if (value->kind == VALUE_INT)
        return positions_constant(step, value->integer);
    if (value->kind != VALUE_TENSOR || value_is_overwritten(value))
        return NULL;
    if (value->integers && value_is_followed(value))
        return positions_of_contents(step, value->integers, contents_count(&value->tensor));
    return value->positions;
}

/* ---- Moving ---- */

static int long_axes(const struct tensor *tensor)
{
    int count = tensor->rank < 0 ? 2 : 0;
    for (int axis = 0; axis < tensor->rank; axis++)
        count += !dim_is(tensor->shape[axis], 1);
    return count;
}

const struct positions *positions_moved(struct step *step, const struct value *from, const struct tensor *result,
                                        enum movement movement)
{
    const struct positions *known = positions_of(step, from);
    if (!known || from->kind != VALUE_TENSOR)
        return known;
    struct positions moved = *known;
    const struct tensor *input = &from->tensor;
    bool in_line = long_axes(input) < 2 && long_axes(result) < 2 &&
                   dim_same(element_count(step, input), element_count(step, result));
    moved.stride = movement == MOVE_RESHAPES || (movement == MOVE_REARRANGES && in_line) ? moved.stride : 0;
    moved.exact &= movement != MOVE_PICKS || is_constant(known);
    bool same_rows =
        input->rank > 0 && result->rank > 0 && dim_same(input->shape[input->rank - 1], result->shape[result->rank - 1]);
    moved.columns = movement == MOVE_RESHAPES && same_rows ? moved.columns : NULL;
    return made(step, moved);
}

const struct positions *positions_sliced(struct step *step, const struct positions *known, const struct tensor *input,
                                         int axis, struct slice part, struct dim stride)
{
    struct context *ctx = step->ctx;
    if (!known || (dim_is(stride, 1) && holds(step, part.length, EQUAL, input->shape[axis]) == YES) ||
        dim_is(input->shape[axis], 1))
        return known;
    if (!known->stride || long_axes(input) > 1 || dim_is_unknown(part.start) || dim_has_fresh(part.length))
        return made(step, (struct positions){known->least, known->most, is_constant(known)});
    struct dim apart = dim_of(known->stride);
    return positions_range(step, dim_add(ctx, known->least, dim_mul(ctx, part.start, apart)), part.length,
                           dim_mul(ctx, stride, apart));
}

static const struct positions *either(struct step *step, const struct positions *a, const struct positions *b,
                                      bool exact)
{
    if (!a || !b)
        return NULL;
    return made(step, (struct positions){smaller_of(step, a->least, b->least), larger_of(step, a->most, b->most),
                                         exact && a->exact && b->exact});
}

const struct positions *positions_joined(struct step *step, const struct value *const *parts, size_t count, int axis)
{
    const struct positions **each = NEW(step->ctx, const struct positions *, count), *all = NULL;
    bool in_columns = true;
    for (size_t i = 0; i < count; i++) {
        if (!(each[i] = positions_of(step, parts[i])))
            return NULL;
        const struct tensor *part = &parts[i]->tensor;
        in_columns &= axis == part->rank || (axis == part->rank - 1 && dim_is(part->shape[axis], 1));
        all = i ? either(step, all, each[i], holds(step, element_count(step, part), AT_LEAST, dim_of(1)) == YES)
                : each[i];
    }
    if (!all)
        return NULL;
    bool first_filled = holds(step, element_count(step, &parts[0]->tensor), AT_LEAST, dim_of(1)) == YES;
    return made(step, (struct positions){all->least, all->most, all->exact && first_filled,
                                         .columns = in_columns ? each : NULL});
}

const struct positions *positions_in_column(struct step *step, const struct positions *known, int column)
{
    return known->columns ? known->columns[column]
                          : made(step, (struct positions){known->least, known->most, is_constant(known)});
}

/* ---- Computing ---- */

/* Whether every element of one meets every element of the other, because they vary along different axes. */
static bool vary_apart(const struct value *a, const struct value *b)
{
    if (a->kind != VALUE_TENSOR || b->kind != VALUE_TENSOR)
        return true;
    const struct tensor *left = &a->tensor, *right = &b->tensor;
    for (int back = 1; back <= left->rank && back <= right->rank; back++)
        if (!dim_is(left->shape[left->rank - back], 1) && !dim_is(right->shape[right->rank - back], 1))
            return false;
    return left->rank >= 0 && right->rank >= 0;
}

static struct positions negated(struct context *ctx, struct positions a)
{
    return (struct positions){dim_negated(ctx, a.most), dim_negated(ctx, a.least), a.exact};
}

/* Of `a >= b + gap`. */
static const struct positions *compared(struct step *step, struct positions a, struct positions b, int64_t gap)
{
    struct context *ctx = step->ctx;
    bool always = holds(step, a.least, AT_LEAST, dim_add(ctx, b.most, dim_of(gap))) == YES;
    bool never = holds(step, a.most, AT_LEAST, dim_add(ctx, b.least, dim_of(gap))) == NO;
    return made(step, (struct positions){dim_of(always), dim_of(!never), always || never});
}

/* `b` is one number if either is. `exact` says whether the extremes of both meet. */
static const struct positions *computed(struct step *step, enum fold_operation operation, struct positions a,
                                        struct positions b, bool exact)
{
    struct context *ctx = step->ctx;
    bool counts = holds(step, a.least, AT_LEAST, dim_of(0)) == YES;
    bool divides = is_constant(&b) && holds(step, b.least, AT_LEAST, dim_of(1)) == YES;
    switch (operation) {
    case FOLD_SUB:
        b = negated(ctx, b);
        /* fall through */
    case FOLD_ADD:
        return made(step, (struct positions){dim_add(ctx, a.least, b.least), dim_add(ctx, a.most, b.most), exact,
                                             is_constant(&b) ? a.stride : 0});
    case FOLD_MUL:
        if (holds(step, b.least, AT_LEAST, dim_of(0)) != YES) {
            a = negated(ctx, a);
            b = negated(ctx, b);
        }
        if (holds(step, b.least, AT_LEAST, dim_of(0)) != YES ||
            !(is_constant(&b) || holds(step, a.least, AT_LEAST, dim_of(0)) == YES))
            return NULL;
        return made(step, (struct positions){dim_mul(ctx, a.least, b.least), dim_mul(ctx, a.most, b.most), exact,
                                             is_constant(&b) && dim_is_static(b.least)
                                                 ? dim_mul(ctx, dim_of(a.stride), b.least).value
                                                 : 0});
    case FOLD_DIV:
    case FOLD_FLOOR_DIV:
        return counts && divides ? made(step, (struct positions){dim_floordiv(ctx, a.least, b.least),
                                                                 dim_floordiv(ctx, a.most, b.least), exact})
                                 : NULL;
    case FOLD_FMOD:
    case FOLD_MOD:
        if (counts && holds(step, a.most, AT_MOST, dim_sub(ctx, b.least, dim_of(1))) == YES)
            return made(step, a);
        return divides && (counts || operation == FOLD_MOD)
                   ? made(step, (struct positions){dim_of(0), dim_sub(ctx, b.least, dim_of(1))})
                   : NULL;
    case FOLD_MIN:
        return made(step,
                    (struct positions){smaller_of(step, a.least, b.least), smaller_of(step, a.most, b.most), exact});
    case FOLD_MAX:
        return made(step,
                    (struct positions){larger_of(step, a.least, b.least), larger_of(step, a.most, b.most), exact});
    case FOLD_EQUAL:
    case FOLD_DIFFER:
        return holds(step, a.most, AT_LEAST, b.least) == NO || holds(step, b.most, AT_LEAST, a.least) == NO
                   ? positions_constant(step, dim_of(operation == FOLD_DIFFER))
                   : NULL;
    case FOLD_LESS:
    case FOLD_LESS_OR_EQUAL:
        return compared(step, b, a, operation == FOLD_LESS);
    case FOLD_GREATER:
    case FOLD_GREATER_OR_EQUAL:
        return compared(step, a, b, operation == FOLD_GREATER);
    default:
        return NULL;
    }
}

struct computing {
    struct step *step;
    enum fold_operation operation;
    const struct value *const *operands;
    const struct tensor *result;
    const struct positions *positions;
};

static const struct positions *of_one(struct computing *job, const struct positions *a)
{
    struct step *step = job->step;
    struct positions opposite = negated(step->ctx, *a);
    if (job->operation == FOLD_CAST)
        return job->result->dtype == DTYPE_BOOL ? compared(step, *a, (struct positions){0}, 1) : a;
    if (job->operation == FOLD_NEG)
        return made(step, opposite);
    if (holds(step, a->least, AT_LEAST, dim_of(0)) == YES)
        return a;
    return made(step, (struct positions){dim_of(0), larger_of(step, a->most, opposite.most)});
}

static void compute(__attribute__((unused)) struct context *ctx, void *argument)
{
    struct computing *job = argument;
    struct step *step = job->step;
    enum fold_operation operation = job->operation;
    const struct value *const *operands = job->operands;
    const struct positions *a = positions_of(step, operands[0]);
    if (operation == FOLD_WHERE) {
        bool chosen = a && is_constant(a) && dim_is_static(a->least);
        job->positions = chosen ? positions_moved(step, operands[a->least.value ? 1 : 2], job->result, MOVE_REARRANGES)
                                : either(step, positions_of(step, operands[1]), positions_of(step, operands[2]), false);
        job->positions = job->positions ? job->positions : curves_chosen(step, operands);
    } else if (operation == FOLD_CAST || operation == FOLD_NEG || operation == FOLD_ABS) {
        bool negative = a && job->result->dtype == DTYPE_BOOL && holds(step, a->least, AT_LEAST, dim_of(0)) != YES;
        job->positions = a && !negative ? of_one(job, a) : NULL;
    } else if (a && operation >= FOLD_ADD) {
        const struct positions *b = positions_of(step, operands[1]);
        if (!b)
            return;
        bool exact = a->exact && b->exact && (is_constant(a) || is_constant(b) || vary_apart(operands[0], operands[1]));
        bool swap = is_constant(a) && (operation == FOLD_ADD || operation == FOLD_MUL);
        struct positions left = *(swap ? b : a);
        const struct value *varied = operands[swap];
        left.columns = NULL;
        if (varied->kind != VALUE_TENSOR || varied->tensor.rank < 0 || job->result->rank < 0 ||
            !dim_same(element_count(step, &varied->tensor), element_count(step, job->result)))
            left.stride = 0;
        job->positions = computed(step, operation, left, *(swap ? a : b), exact);
    }
}

const struct positions *positions_computed(struct step *step, enum fold_operation operation,
                                           const struct value *const *operands, const struct tensor *result)
{
    struct computing job = {step, operation, operands, result};
    bool wide = result->dtype == DTYPE_INT64 || result->dtype == DTYPE_INT32 || result->dtype == DTYPE_BOOL;
    if (wide)
        attempt_algebra(step->ctx, compute, &job);
    return job.positions;
}

const struct positions *positions_summed(struct step *step, const struct value *from, int axis)
{
    const struct positions *each = positions_of(step, from);
    if (!each || !from->tensor.rank || holds(step, each->least, AT_LEAST, dim_of(0)) != YES)
        return NULL;
    bool in_line = is_constant(each) && dim_is_static(each->least) && long_axes(&from->tensor) < 2;
    return made(step, (struct positions){each->least, dim_mul(step->ctx, each->most, from->tensor.shape[axis]),
                                         is_constant(each), in_line ? each->least.value : 0});
}

static const struct positions *reduced(struct step *step, enum fold_operation operation, const struct value *from,
                                       axis_set axes)
{
    const struct positions *each = positions_of(step, from);
    if (!each)
        return NULL;
    struct tensor joined = reduce_shape(step, &from->tensor, ~axes, false);
    struct tensor left = reduce_shape(step, &from->tensor, axes, false);
    struct dim count = element_count(step, &joined);
    if (operation == FOLD_ADD)
        return made(step, (struct positions){dim_mul(step->ctx, each->least, count),
                                             dim_mul(step->ctx, each->most, count), is_constant(each)});
    if (holds(step, count, AT_LEAST, dim_of(1)) != YES)
        return NULL;
    if (each->exact && !long_axes(&left))
        return positions_constant(step, operation == FOLD_MAX ? each->most : each->least);
    return made(step, (struct positions){each->least, each->most, is_constant(each)});
}

void reduce_positions(struct step *step, enum fold_operation operation, struct value *result, const struct value *from,
                      axis_set axes)
{
    bool wide = result->tensor.dtype == DTYPE_INT64 || result->tensor.dtype == DTYPE_INT32;
    if (!wide || result->integers || (operation != FOLD_ADD && operation != FOLD_MIN && operation != FOLD_MAX))
        return;
    result->positions = reduced(step, operation, from, axes);
    if (!result->positions || !is_constant(result->positions))
        return;
    struct elements elements = elements_of(step->ctx, result);
    for (int at = 0; at < elements.count; at++)
        elements.integers[at] = result->positions->least;
}

/* ---- Using ---- */

struct dim count_true(struct step *step, const struct value *mask, struct dim all)
{
    const struct positions *known = positions_of(step, mask);
    if (!dim_range(all).max || (known && dim_is(known->least, 0) && dim_is(known->most, 0)))
        return dim_of(0);
    if (known && holds(step, known->least, AT_LEAST, dim_of(1)) == YES)
        return all;
    int count = known && mask->integers ? contents_count(&mask->tensor) : 0, found = 0, at = 0;
    for (; at < count && dim_is_static(mask->integers[at]); at++)
        found += mask->integers[at].value != 0;
    if (!count || at < count)
        return size_up_to(step, all);
    return dim_mul(step->ctx, dim_of(found), dim_floordiv(step->ctx, all, dim_of(count)));
}

void need_positions_within(struct step *step, const struct value *indices, const struct positions *known, int index,
                           struct dim least, struct dim most)
{
    static const char outside[] = "%A holds %D, but must be from %D to %D";
    struct dim count = element_count(step, &indices->tensor);
    if (holds(step, count, EQUAL, dim_of(0)) == YES)
        return;
    bool open = dim_same(most, NO_MOST);
    struct comparison empty = {count, EQUAL, dim_of(0)};
    if (known && known->exact && open) {
        need(step, (struct condition){2, {{known->least, AT_LEAST, least}, empty}},
             "%A holds %D, but must be at least %D", index, known->least, least);
    } else if (known && known->exact) {
        need(step, (struct condition){2, {{known->most, AT_MOST, most}, empty}}, outside, index, known->most, least,
             most);
        need(step, (struct condition){2, {{known->least, AT_LEAST, least}, empty}}, outside, index, known->least, least,
             most);
    } else if (!known || (!open && holds(step, known->most, AT_MOST, most) != YES) ||
               holds(step, known->least, AT_LEAST, least) != YES) {
        if (value_is_computed(indices) && open)
            leave_unchecked(step,
                            "sizes decide the elements of %A, but they are not followed; each must be at least %D",
                            index, least);
        else if (value_is_computed(indices))
            leave_unchecked(step,
                            "sizes decide the elements of %A, but they are not followed; each must be from %D to %D",
                            index, least, most);
        else
            assume(step, "the elements of %A, which data decides, are in range", index);
    }
}

static void need_nonzero(struct step *step, int index, struct dim element, struct dim quotients)
{
    if (dim_has_formula(element))
        need(step, (struct condition){2, {{element, NOT_EQUAL, dim_of(0)}, {quotients, EQUAL, dim_of(0)}}},
             "%A holds 0, and integers cannot be divided by it", index);
}

void need_nonzero_divisor(struct step *step, int index, struct dim dividends)
{
    const struct value *divisor = argument(step, (size_t)index);
    const struct positions *known = positions_of(step, divisor);
    if (divisor->kind == VALUE_INT)
        need_nonzero(step, index, divisor->integer, dividends);
    if (divisor->kind != VALUE_TENSOR || dtype_category(divisor->tensor.dtype) >= CATEGORY_FLOAT)
        return;
    if (divisor->integers && !value_is_overwritten(divisor)) {
        bool all_known = true;
        for (int at = 0; at < contents_count(&divisor->tensor); at++) {
            need_nonzero(step, index, divisor->integers[at], dividends);
            all_known &= !dim_is_unknown(divisor->integers[at]);
        }
        if (all_known)
            return;
    }
    struct dim zero = dim_of(0), quotients = dim_mul(step->ctx, dividends, element_count(step, &divisor->tensor));
    if (dim_is(quotients, 0) ||
        (known && (holds(step, known->least, AT_MOST, zero) == NO || holds(step, known->most, AT_LEAST, zero) == NO)))
        return;
    bool exact = known && known->exact;
    if (exact && (is_constant(known) || holds(step, known->least, AT_LEAST, zero) == YES))
        need_nonzero(step, index, known->least, quotients);
    else if (value_is_computed(divisor))
        leave_unchecked(step, "sizes decide the elements of %A, but they are not followed; none may be 0", index);
}

void move_positions(struct step *step, struct value *result, const struct value *from, enum movement movement)
{
    if (!result->integers && (from->integers || from->positions))
        result->positions = positions_moved(step, from, &result->tensor, movement);
}
