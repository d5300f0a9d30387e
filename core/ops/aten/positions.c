/* ops/aten/positions.c: following positions through ATen's operators, and holding those that index to their tables. */
#include "ops/rules/positions.h"
#include "ops/aten/call.h"
#include "ops/rules/curves.h"
#include "ops/rules/loops.h"
#include "tensor/sum.h"

#include <stdio.h>

/* ---- Making. Each returns the positions of the last result. ---- */

static const struct tensor *result_of(const struct step *step)
{
    return &step->outputs.items[step->outputs.count - 1]->tensor;
}

static const struct positions *moved(struct step *step, int movement)
{
    return positions_moved(step, argument(step, 0), result_of(step), (enum movement)movement);
}

static bool has_plain_operands(struct step *step, int operation)
{
    const struct value *alpha = operation == FOLD_ADD || operation == FOLD_SUB ? argument(step, 2) : &value_none;
    return (alpha->kind == VALUE_NONE || (alpha->kind == VALUE_INT && dim_is(alpha->integer, 1))) &&
           (operation < FOLD_ADD || step->count >= 2 + (operation == FOLD_WHERE));
}

static const struct positions *computed(struct step *step, int operation)
{
    return has_plain_operands(step, operation)
               ? positions_computed(step, (enum fold_operation)operation, step->arguments, result_of(step))
               : NULL;
}

static const struct positions *between(struct step *step, const struct positions *least, const struct positions *most,
                                       bool exact)
{
    return least && most ? scratch_copy(step->ctx, &(struct positions){least->least, most->most, exact}, sizeof *least)
                         : NULL;
}

static const struct positions *reordered(struct step *step, __attribute__((unused)) int unused)
{
    const struct positions *known = positions_of(step, argument(step, 0));
    return between(step, known, known, known && known->exact);
}

/* Different indices of an axis, in some order: as many as the result has along it. */
static const struct positions *shuffled(struct step *step, int axis, struct dim size)
{
    const struct positions *all = positions_range(step, dim_of(0), size, dim_of(1));
    return between(step, all, all, holds(step, axis_size(result_of(step), axis), EQUAL, size) == YES);
}

static const struct positions *permuted(struct step *step, __attribute__((unused)) int unused)
{
    return shuffled(step, 0, result_of(step)->shape[0]);
}

static const struct positions *ranked(struct step *step, __attribute__((unused)) int unused)
{
    const struct tensor *self = tensor_argument(step, 0);
    int axis = axis_argument(step, position_of(step, ROLE_DIM), axis_count(self));
    return shuffled(step, axis, axis_size(self, axis));
}

static const struct positions *filled(struct step *step, int element)
{
    return positions_constant(step, dim_of(element));
}

static const struct positions *filled_from(struct step *step, int index)
{
    return positions_of(step, argument(step, (size_t)index));
}

static const struct positions *copied(struct step *step, __attribute__((unused)) int unused)
{
    bool same_dtype = tensor_argument(step, 1)->dtype == result_of(step)->dtype;
    return same_dtype ? positions_moved(step, argument(step, 1), result_of(step), MOVE_REARRANGES) : NULL;
}

static const struct positions *counted(struct step *step, __attribute__((unused)) int unused)
{
    int bounds = variant_of(step);
    const struct value *start = argument(step, 0), *stride = argument(step, 2);
    if ((bounds > 1 && start->kind != VALUE_INT) || (bounds > 2 && stride->kind != VALUE_INT))
        return NULL;
    return positions_range(step, bounds > 1 ? start->integer : dim_of(0), result_of(step)->shape[0],
                           bounds > 2 ? stride->integer : dim_of(1));
}

static const struct positions *sliced(struct step *step, __attribute__((unused)) int unused)
{
    const struct tensor *self = tensor_argument(step, 0);
    const struct positions *known = positions_of(step, argument(step, 0));
    if (!known)
        return NULL;
    int axis = axis_argument(step, 1, self->rank);
    struct dim stride = dim_argument(step, 4);
    struct slice part = slice_of(step, self->shape[axis], given(step, 2) ? dim_argument(step, 2) : dim_of(0),
                                 given(step, 3) ? dim_argument(step, 3) : dim_of(INT64_MAX), stride);
    return positions_sliced(step, known, self, axis, part, stride);
}

static const struct positions *selected(struct step *step, __attribute__((unused)) int unused)
{
    const struct tensor *self = tensor_argument(step, 0);
    int axis = axis_argument(step, 1, self->rank);
    struct slice part = {wrap_index(step, self, axis, dim_argument(step, 2)), dim_of(1)};
    return positions_sliced(step, positions_of(step, argument(step, 0)), self, axis, part, dim_of(1));
}

static const struct positions *joined(struct step *step, __attribute__((unused)) int unused)
{
    const struct value *parts = argument(step, 0);
    return parts->kind == VALUE_LIST ? positions_joined(step, parts->items, parts->count, -2) : NULL;
}

static const struct positions *summed(struct step *step, __attribute__((unused)) int unused)
{
    return positions_summed(step, argument(step, 0), axis_argument(step, 1, axis_count(tensor_argument(step, 0))));
}

static const struct positions *clamped(struct step *step, __attribute__((unused)) int unused)
{
    struct value bounded = *argument(step, 0);
    for (size_t side = 1; side <= 2; side++) {
        if (!given(step, side))
            continue;
        const struct value *pair[] = {&bounded, argument(step, side)};
        bounded.positions = positions_computed(step, side == 1 ? FOLD_MAX : FOLD_MIN, pair, result_of(step));
        bounded.integers = NULL;
    }
    return bounded.positions ? bounded.positions : between(step, filled_from(step, 1), filled_from(step, 2), false);
}

/* ---- Using ---- */

static void need_within(struct step *step, const struct value *indices, int index, struct dim size, bool wraps)
{
    const struct positions *known = positions_of(step, indices);
    /* A loop's counter stands for the number of any trip, which has no formula. */
    struct dim number = !known && value_is_computed(indices) ? number_in(step, indices) : dim_unknown();
    struct positions one = {number, number, true};
    known = dim_is_unknown(number) ? known : &one;
    /* A call by itself has no elements to speak of. */
    if (known || step->node->output_count)
        need_positions_within(step, indices, known, index, wraps ? dim_sub(step->ctx, dim_of(0), size) : dim_of(0),
                              dim_sub(step->ctx, size, dim_of(1)));
}

static void rows_exist(struct step *step, __attribute__((unused)) int unused)
{
    need_within(step, argument(step, 1), 1, axis_size(tensor_argument(step, 0), 0), false);
}

/* The tensor, an axis, and positions along it. With the variant 0 they may count from the back. */
static void places_exist(struct step *step, int variant)
{
    const struct tensor *self = tensor_argument(step, 0);
    need_within(step, argument(step, 2), 2, axis_size(self, axis_argument(step, 1, axis_count(self))), !variant);
}

static void elements_exist(struct step *step, __attribute__((unused)) int unused)
{
    need_within(step, argument(step, 1), 1, element_count(step, tensor_argument(step, 0)), true);
}

static void classes_exist(struct step *step, __attribute__((unused)) int unused)
{
    if (!dim_is(dim_argument(step, 1), -1))
        need_within(step, argument(step, 0), 0, dim_argument(step, 1), false);
}

/* A target may also be the `ignore_index`, so where that lies among them their extremes prove nothing. */
static void targets_exist(struct step *step, __attribute__((unused)) int unused)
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

static void source_suffices(struct step *step, __attribute__((unused)) int unused)
{
    const struct value *mask = argument(step, 1);
    struct dim all = element_count(step, result_of(step)), needed = count_true(step, mask, all);
    struct dim offered = element_count(step, tensor_argument(step, 2));
    if (!dim_has_fresh(needed))
        need_that(step, needed, AT_MOST, offered, "%A picks %D elements, but %A has only %D", 1, needed, 2, offered);
    else if (!step->node->output_count || holds(step, all, AT_MOST, offered) == YES)
        return;
    else if (value_is_computed(mask))
        leave_unchecked(step, "sizes decide how many elements %A picks, but by no formula; %A has %D", 1, 2, offered);
    else
        assume(step, "%A, which data decides, picks no more elements than %A has", 1, 2);
}

static void subscripts_exist(struct step *step, __attribute__((unused)) int unused)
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

/* What is random is as good as data. */
static void count_as_data(struct step *step, __attribute__((unused)) int unused)
{
    step->keeps_origin = false;
}

/* ---- The table ---- */

struct position_row {
    const char *names; /* of rows, without their overloads, each between spaces */
    const struct positions *(*make)(struct step *step, int variant);
    void (*use)(struct step *step, int variant);
    int variant;
};

/* clang-format off */
static const struct position_row rows[] = {
    {" view _unsafe_view reshape flatten unflatten squeeze unsqueeze view_as reshape_as clone contiguous detach alias "
     "lift_fresh lift_fresh_copy ", moved, NULL, MOVE_RESHAPES},
    {" expand expand_as broadcast_to repeat tile permute transpose t ", moved, NULL, MOVE_REARRANGES},
    {" flip roll ", reordered},
    {" narrow diagonal ", moved, NULL, MOVE_PICKS},
    {" to _to_copy type_as ", computed, NULL, FOLD_CAST},
    {" neg ", computed, NULL, FOLD_NEG},
    {" abs ", computed, NULL, FOLD_ABS},
    {" add ", computed, NULL, FOLD_ADD},
    {" sub ", computed, NULL, FOLD_SUB},
    {" mul ", computed, NULL, FOLD_MUL},
    {" div floor_divide ", computed, NULL, FOLD_DIV},
    {" remainder ", computed, NULL, FOLD_MOD},
    {" fmod ", computed, NULL, FOLD_FMOD},
    {" min minimum clamp_max ", computed, NULL, FOLD_MIN},
    {" max maximum clamp_min ", computed, NULL, FOLD_MAX},
    {" lt ", computed, NULL, FOLD_LESS},
    {" le ", computed, NULL, FOLD_LESS_OR_EQUAL},
    {" gt ", computed, NULL, FOLD_GREATER},
    {" ge ", computed, NULL, FOLD_GREATER_OR_EQUAL},
    {" eq ", computed, NULL, FOLD_EQUAL},
    {" ne ", computed, NULL, FOLD_DIFFER},
    {" where ", computed, NULL, FOLD_WHERE},
    {" clamp clip ", clamped},
    {" rand randn rand_like randn_like randint randint_like normal uniform exponential bernoulli multinomial dropout "
     "native_dropout ", NULL, count_as_data},
    {" log ", computed, NULL, FOLD_NONE},
    {" zeros zeros_like new_zeros zero ", filled, NULL, 0},
    {" ones ones_like new_ones ", filled, NULL, 1},
    {" scalar_tensor ", filled_from, NULL, 0},
    {" full full_like fill ", filled_from, NULL, 1},
    {" new_full ", filled_from, NULL, 2},
    {" copy ", copied},
    {" randperm ", permuted},
    {" sort argsort topk ", ranked},
    {" arange ", counted},
    {" slice ", sliced},
    {" select ", selected},
    {" cat concat stack ", joined},
    {" cumsum ", summed},
    {" embedding embedding_bag _embedding_bag ", NULL, rows_exist},
    {" index_select gather ", moved, places_exist, MOVE_PICKS},
    {" index_copy index_add index_reduce scatter scatter_add scatter_reduce ", NULL, places_exist, MOVE_PICKS},
    {" index_fill ", NULL, places_exist},
    {" take ", moved, elements_exist, MOVE_PICKS},
    {" nll_loss nll_loss_nd nll_loss_forward cross_entropy_loss ", NULL, targets_exist},
    {" masked_scatter ", NULL, source_suffices},
    {" one_hot ", NULL, classes_exist},
    {" index _unsafe_index ", moved, subscripts_exist, MOVE_PICKS},
    {" index_put _unsafe_index_put ", NULL, subscripts_exist},
};
/* clang-format on */

const struct position_row *aten_position_row(const char *schema)
{
    char name[64];
    snprintf(name, sizeof name, " %.*s ", (int)strcspn(schema, ".("), schema);
    for (size_t i = 0; i < COUNT(rows); i++)
        if (strstr(rows[i].names, name))
            return &rows[i];
    return NULL;
}

/* ---- Contents ---- */

/* An integer operand as a tensor with contents, or NULL. Only a single number is followed while it has names in it. */
static const struct value *with_contents(struct step *step, const struct value *operand, bool single)
{
    if (operand->kind == VALUE_INT) {
        struct value *wrapped = value_tensor(step->ctx, (struct tensor){DTYPE_INT64});
        wrapped->integers = &operand->integer;
        operand = wrapped;
    }
    if (operand->kind != VALUE_TENSOR || !operand->integers || value_is_overwritten(operand))
        return NULL;
    for (int at = 0, count = single ? 0 : contents_count(&operand->tensor); at < count; at++)
        if (!dim_is_static(operand->integers[at]))
            return NULL;
    return operand;
}

/* Booleans do not add up as numbers do, and a division has a choice of roundings. */
static void fold_operands(struct step *step, enum fold_operation operation, struct value *result)
{
    bool is_arithmetic = operation != FOLD_CAST && operation < FOLD_MIN;
    if (!has_plain_operands(step, operation) || operation == FOLD_DIV ||
        (is_arithmetic && result->tensor.dtype == DTYPE_BOOL))
        return;
    const struct value *operands[3];
    size_t count = 1 + (size_t)(operation >= FOLD_ADD) + (operation == FOLD_WHERE);
    for (size_t i = 0; i < count; i++)
        if (!(operands[i] = with_contents(step, argument(step, i), contents_count(&result->tensor) == 1)))
            return;
    fold_elements(step, operation, result, operands, count);
    result->positions = positions_of(step, result);
}

/* Lists the elements of a small result, if its positions or its operands' contents say what each is. */
static void follow_contents(struct step *step, const struct position_row *row, struct value *result)
{
    const struct positions *known = result->positions;
    const struct value *input = argument(step, 0);
    int count = contents_count(&result->tensor);
    if (count < 1)
        return;
    if (row->make == computed)
        fold_operands(step, (enum fold_operation)row->variant, result);
    if (row->make == moved && row->variant == MOVE_RESHAPES && input->tensor.dtype == result->tensor.dtype &&
        with_contents(step, input, count == 1))
        result->integers = input->integers;
    if (result->integers || !known || !(count == 1 || dim_is_static(known->least)))
        return;
    bool constant = dim_same(known->least, known->most);
    struct elements elements =
        constant || (known->exact && known->stride) ? elements_of(step->ctx, result) : (struct elements){0};
    for (int at = 0; at < elements.count; at++)
        elements.integers[at] =
            dim_add(step->ctx, known->least, dim_of(constant ? 0 : checked_mul(step->ctx, at, known->stride)));
}

/* ---- The whole ---- */

static bool holds_data(const struct value *value)
{
    for (size_t i = 0; value->kind == VALUE_LIST && i < value->count; i++)
        if (holds_data(value->items[i]))
            return true;
    bool has_elements = value->kind == VALUE_TENSOR || value_could_size(value);
    return has_elements && !value_is_computed(value);
}

/* A fill takes only the shape of its first tensor, and `view_as` or `type_as` only the type of its second. */
static bool reads_data(const struct step *step, const struct position_row *row)
{
    bool fills = row->make == filled || row->make == filled_from || row->make == copied;
    bool converts = (row->make == moved && !row->use) || (row->make == computed && row->variant == FOLD_CAST);
    for (size_t i = 0; i < step->count; i++)
        if (holds_data(argument(step, i)) && !(argument(step, i)->kind == VALUE_TENSOR && (i ? converts : fills)))
            return true;
    return row->make == permuted;
}

void aten_follow_positions(struct step *step, const struct position_row *row)
{
    if (row->use)
        row->use(step, row->variant);
    if (!row->make || (step->outputs.count != 1 && row->make != ranked))
        return;
    const struct value **result = &step->outputs.items[step->outputs.count - 1];
    if ((*result)->kind != VALUE_TENSOR || *result == argument(step, 0) || (*result)->tensor.rank < 0)
        return;
    struct value *followed = value_copy(step->ctx, **result);
    bool by_data = reads_data(step, row);
    /* Floats have no bounds, but integers that are made of them must not pass for data. */
    followed->computed = !by_data && !value_has_fresh_size(followed);
    bool rounds = row->variant == FOLD_DIV && (given(step, 2) || strstr(step->operation->name, "floor_divide"));
    if (row->make == computed && has_plain_operands(step, row->variant) && !rounds)
        followed->curve = curve_after(step, (enum fold_operation)row->variant, step->arguments, &followed->tensor);
    if (dtype_category(followed->tensor.dtype) < CATEGORY_FLOAT) {
        const struct positions *known = row->make(step, row->variant);
        struct positions *own = known ? scratch_copy(step->ctx, known, sizeof *known) : NULL;
        if (own)
            own->by_data = by_data && !dim_same(own->least, own->most);
        followed->positions = own;
        if (!by_data)
            follow_contents(step, row, followed);
    }
    *result = followed;
}
