/* ops/aten/elements.c: what operators need of the elements of integer tensors: indices, counts and divisors. */
#include "ops/aten/call.h"
#include "ops/aten/dtypes.h"
#include "ops/rules/loops.h"
#include "ops/rules/positions.h"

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
    struct dim all = element_count(step, &step->outputs.items[0]->tensor), needed = count_true(step, mask, all);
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

/* ---- The table ---- */

/* clang-format off */
static const struct {
    const char *names;
    element_check *check;
} rows[] = {
    {" embedding embedding_bag _embedding_bag ", rows_exist},
    {" index_select gather index_copy index_add scatter scatter_add scatter_reduce ", indices_exist},
    {" index_fill ", indices_exist_from_either_end},
    {" take ", elements_exist},
    {" nll_loss nll_loss_nd nll_loss_forward cross_entropy_loss ", targets_exist},
    {" masked_scatter ", source_suffices},
    {" one_hot ", classes_exist},
    {" index _unsafe_index index_put _unsafe_index_put ", subscripts_exist},
};
/* clang-format on */

element_check *aten_element_check(const char *schema)
{
    for (size_t i = 0; i < COUNT(rows); i++)
        if (schema_is_among(schema, rows[i].names))
            return rows[i].check;
    return NULL;
}
