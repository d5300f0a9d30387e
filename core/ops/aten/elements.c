/* ops/aten/elements.c: what operators need of the elements of integer tensors: indices, counts and divisors. */
#include "ops/aten/call.h"
#include "ops/aten/dtypes.h"
#include "ops/rules/loops.h"
#include "ops/rules/positions.h"

/* ---- Indices ---- */

static void need_within(struct step *step, const struct value *indices, int index, struct dim size, bool wraps)
{
    const struct positions *known = positions_of(step, indices);
    /* A loop's counter stands for the number of any trip, which has no formula. */
    struct dim number = !known && value_is_computed(indices) ? number_in(step, indices) : dim_unknown();
    struct positions one = {number, number, true};
    known = dim_is_unknown(number) ? known : &one;
    if (known || is_in_graph(step))
        need_positions_within(step, indices, known, index, wraps ? dim_negated(step->ctx, size) : dim_of(0),
                              dim_sub(step->ctx, size, dim_of(1)));
}

static void rows_exist(struct step *step)
{
    need_within(step, argument(step, 1), 1, axis_size(tensor_argument(step, 0), 0), false);
}

static bool rise_evenly(const struct positions *known)
{
    return known && known->exact && (known->stride || dim_same(known->least, known->most));
}

/* Offsets start at 0 and never fall. */
static void bags_exist(struct step *step)
{
    const struct value *offsets = argument(step, 2);
    const struct positions *known = positions_of(step, offsets);
    rows_exist(step);
    need_within(step, offsets, 2, dim_add(step->ctx, element_count(step, tensor_argument(step, 1)), dim_of(1)), false);
    if (!known || !value_is_computed(offsets))
        return;
    struct dim first = offsets->integers ? offsets->integers[0] : known->least;
    struct comparison empty = {element_count(step, &offsets->tensor), EQUAL, dim_of(0)};
    if (!offsets->integers && !rise_evenly(known))
        leave_unchecked(step, "sizes decide %A, but their order is not followed; they must rise from 0", 2);
    else
        need(step, (struct condition){2, {{first, EQUAL, dim_of(0)}, empty}}, "%A must start with 0, not %D", 2, first);
    for (int at = 1; offsets->integers && at < contents_count(&offsets->tensor); at++)
        need_that(step, offsets->integers[at], AT_LEAST, offsets->integers[at - 1],
                  "%A may not fall, but has %D after %D", 2, offsets->integers[at], offsets->integers[at - 1]);
}

/* The arguments are the tensor, an axis, and indices along it. */
static void need_along_axis(struct step *step, bool wraps)
{
    const struct tensor *self = tensor_argument(step, 0);
    need_within(step, argument(step, 2), 2, axis_size(self, axis_argument(step, 1, axis_count(self))), wraps);
}

static void indices_exist(struct step *step)
{
    need_along_axis(step, false);
}

static void indices_exist_from_either_end(struct step *step)
{
    need_along_axis(step, true);
}

static void elements_exist(struct step *step)
{
    need_within(step, argument(step, 1), 1, element_count(step, tensor_argument(step, 0)), true);
}

/* Along an axis, PyTorch wraps any index around. */
static void flat_elements_exist(struct step *step)
{
    if (!given(step, 2))
        need_within(step, argument(step, 1), 1, element_count(step, tensor_argument(step, 0)), false);
}

/* The variant is the number of axes that are unpooled. */
static void places_exist(struct step *step)
{
    const struct tensor *result = first_result(step);
    struct tensor plane = flatten_shape(step, result, result->rank - variant_of(step), result->rank);
    need_within(step, argument(step, 1), 1, plane.shape[plane.rank - 1], false);
}

static void classes_exist(struct step *step)
{
    if (!dim_is(dim_argument(step, 1), -1))
        need_within(step, argument(step, 0), 0, dim_argument(step, 1), false);
}

/* A target may also be the `ignore_index`, so where that lies among them their extremes prove nothing. */
static void targets_exist(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    struct value targets = *argument(step, 1);
    if (dtype_category(targets.tensor.dtype) >= CATEGORY_FLOAT)
        return;
    struct dim classes = self->shape[self->rank > 1], ignored = dim_argument(step, 4);
    const struct positions *known = positions_of(step, &targets);
    bool is_class = holds(step, ignored, AT_LEAST, dim_of(0)) == YES && holds(step, ignored, AT_LEAST, classes) == NO;
    if (known && !is_class && holds(step, ignored, AT_LEAST, known->least) != NO &&
        holds(step, ignored, AT_MOST, known->most) != NO) {
        targets.computed = value_is_computed(&targets);
        targets.integers = NULL;
        targets.positions = scratch_copy(
            step->ctx,
            &(struct positions){dim_same(known->least, ignored) ? dim_add(step->ctx, ignored, dim_of(1)) : known->least,
                                known->most, .by_data = known->by_data},
            sizeof *known);
    }
    need_within(step, &targets, 1, classes, false);
}

static void source_suffices(struct step *step)
{
    const struct value *mask = argument(step, 1);
    struct dim all = element_count(step, first_result(step)), needed = count_true(step, mask, all);
    struct dim offered = element_count(step, tensor_argument(step, 2));
    if (!dim_has_fresh(needed))
        need_that(step, needed, AT_MOST, offered, "%A picks %D elements, but %A has only %D", 1, needed, 2, offered);
    else if (!is_in_graph(step) || holds(step, all, AT_MOST, offered) == YES)
        return;
    else if (value_is_computed(mask))
        leave_unchecked(step, "sizes decide how many elements %A picks, but by no formula; %A has %D", 1, 2, offered);
    else
        assume(step, "%A, which data decides, picks no more elements than %A has", 1, 2);
}

static void subscripts_exist(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    const struct value *list = argument(step, 1);
    for (size_t i = 0, axis = 0; i < list->count && axis < (size_t)self->rank; i++) {
        const struct value *item = list->items[i];
        bool tensor = item->kind == VALUE_TENSOR;
        bool mask = tensor && (item->tensor.dtype == DTYPE_BOOL || item->tensor.dtype == DTYPE_UINT8);
        if (tensor && !mask)
            need_within(step, item, 1, self->shape[axis], true);
        axis += mask ? (size_t)item->tensor.rank : 1;
    }
}

/* ---- Counts and divisors ---- */

static void need_counts(struct step *step, int index)
{
    const struct value *counts = argument(step, (size_t)index);
    const struct positions *known = positions_of(step, counts);
    if (known || is_in_graph(step))
        need_positions_within(step, counts, known, index, dim_of(0), NO_MOST);
}

static void bins_exist(struct step *step)
{
    need_counts(step, 0);
}

/* Unknown unless each element is known, or they rise evenly. */
static struct dim total_of(struct step *step, const struct value *counts)
{
    struct context *ctx = step->ctx;
    const struct positions *known = positions_of(step, counts);
    if (known && counts->integers) {
        struct dim total = dim_of(0);
        for (int at = 0; at < contents_count(&counts->tensor); at++)
            total = dim_add(ctx, total, counts->integers[at]);
        return total;
    }
    if (!rise_evenly(known))
        return dim_unknown();
    struct dim doubled = dim_mul(ctx, element_count(step, &counts->tensor), dim_add(ctx, known->least, known->most));
    return dim_floordiv(ctx, doubled, dim_of(2));
}

/* The counts come second, or alone. A single one counts for each element that is repeated. */
static void repeats_add_up(struct step *step)
{
    bool alone = step->count == 2;
    int index = !alone, stated = (int)step->count - 1;
    const struct value *counts = argument(step, (size_t)index);
    if (counts->kind != VALUE_TENSOR)
        return;
    need_counts(step, index);
    if (!given(step, (size_t)stated))
        return;
    const struct tensor *self = tensor_argument(step, 0);
    struct dim total = total_of(step, counts), count = element_count(step, &counts->tensor);
    if (!alone && dim_is(count, 1)) {
        count = given(step, 2) ? self->shape[axis_argument(step, 2, self->rank)] : element_count(step, self);
        total = dim_mul(step->ctx, total, count);
    }
    const struct value *size = argument(step, (size_t)stated);
    if (dim_has_formula(total))
        need(step,
             (struct condition){2, {{total, EQUAL, dim_argument(step, (size_t)stated)}, {count, EQUAL, dim_of(0)}}},
             "the counts add up to %D, but %A is %V", total, stated, size);
    else if (value_is_computed(counts))
        leave_unchecked(step, "sizes decide what %A adds up to, but by no formula; it must be %A", index, stated);
}

/* Other devices give some number for the quotient. */
static void divisors_are_nonzero(struct step *step)
{
    const struct tensor *result = first_result(step);
    if (dtype_category(result->dtype) >= CATEGORY_FLOAT || off_cpu(result))
        return;
    need_nonzero_divisor(step, 1, element_count(step, result));
    const struct value *divisor = argument(step, 1);
    const struct dim *number = divisor->kind == VALUE_INT ? &divisor->integer : NULL;
    if (divisor->kind == VALUE_TENSOR && !divisor->tensor.rank && !value_is_overwritten(divisor))
        number = divisor->integers;
    int bits = dtype_bits(result->dtype);
    if (number && dim_is_static(*number) && bits < 64 && number->value % ((int64_t)1 << bits) == 0)
        need_that(step, element_count(step, result), EQUAL, dim_of(0),
                  "%A is %D, which wraps around to 0 in %Y; convert %A to a wider dtype", 1, *number, result->dtype, 0);
}

/* ---- The table ---- */

/* clang-format off */
static const struct {
    const char *names;
    element_check *check;
} rows[] = {
    {" embedding ", rows_exist},
    {" embedding_bag _embedding_bag ", bags_exist},
    {" index_select gather index_copy index_add scatter scatter_add scatter_reduce ", indices_exist},
    {" index_fill ", indices_exist_from_either_end},
    {" take ", elements_exist},
    {" take_along_dim ", flat_elements_exist},
    {" max_unpool2d max_unpool3d ", places_exist},
    {" nll_loss nll_loss_nd nll_loss_forward cross_entropy_loss ", targets_exist},
    {" masked_scatter ", source_suffices},
    {" one_hot ", classes_exist},
    {" index _unsafe_index index_put _unsafe_index_put ", subscripts_exist},
    {" bincount ", bins_exist},
    {" repeat_interleave ", repeats_add_up},
    {" div floor_divide floor_divide_ fmod remainder ", divisors_are_nonzero},
};
/* clang-format on */

element_check *aten_element_check(const char *schema)
{
    for (size_t i = 0; i < COUNT(rows); i++)
        if (schema_is_among(schema, rows[i].names))
            return rows[i].check;
    return NULL;
}
