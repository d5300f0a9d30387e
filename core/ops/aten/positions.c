/* ops/aten/positions.c: following positions through ATen's operators, and holding those that index to their tables. */
#include "ops/rules/positions.h"
#include "ops/aten/call.h"

#include <stdio.h>

/* ---- Making. Each returns the positions of the first result. ---- */

static const struct tensor *result_of(const struct step *step)
{
    return &step->outputs.items[0]->tensor;
}

static const struct positions *moved(struct step *step, int movement)
{
    return positions_moved(step, argument(step, 0), result_of(step), (enum movement)movement);
}

static const struct positions *computed(struct step *step, int operation)
{
    const struct value *alpha = operation == FOLD_ADD || operation == FOLD_SUB ? argument(step, 2) : &value_none;
    if ((alpha->kind != VALUE_NONE && !(alpha->kind == VALUE_INT && dim_is(alpha->integer, 1))) ||
        (operation >= FOLD_ADD && step->count < 2 + (operation == FOLD_WHERE)))
        return NULL;
    return positions_computed(step, (enum fold_operation)operation, step->arguments, result_of(step));
}

static const struct positions *filled(struct step *step, int element)
{
    return positions_constant(step, dim_of(element));
}

static const struct positions *filled_from(struct step *step, int index)
{
    return positions_of(step, argument(step, (size_t)index));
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
    return bounded.positions;
}

/* ---- Using ---- */

static void need_within(struct step *step, const struct value *indices, int index, struct dim size, bool wraps)
{
    const struct positions *known = positions_of(step, indices);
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
    {" expand expand_as broadcast_to repeat tile permute transpose t flip roll ", moved, NULL, MOVE_REARRANGES},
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
    {" minimum clamp_max ", computed, NULL, FOLD_MIN},
    {" maximum clamp_min ", computed, NULL, FOLD_MAX},
    {" lt ", computed, NULL, FOLD_LESS},
    {" le ", computed, NULL, FOLD_LESS_OR_EQUAL},
    {" gt ", computed, NULL, FOLD_GREATER},
    {" ge ", computed, NULL, FOLD_GREATER_OR_EQUAL},
    {" where ", computed, NULL, FOLD_WHERE},
    {" clamp clip ", clamped},
    {" zeros zeros_like new_zeros ", filled, NULL, 0},
    {" ones ones_like new_ones ", filled, NULL, 1},
    {" scalar_tensor ", filled_from, NULL, 0},
    {" full full_like ", filled_from, NULL, 1},
    {" new_full ", filled_from, NULL, 2},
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

void aten_follow_positions(struct step *step, const struct position_row *row)
{
    if (row->use)
        row->use(step, row->variant);
    const struct value *result = step->outputs.count == 1 ? step->outputs.items[0] : &value_none;
    if (!row->make || result->kind != VALUE_TENSOR || result == argument(step, 0) ||
        dtype_category(result->tensor.dtype) >= CATEGORY_FLOAT || result->tensor.rank < 0)
        return;
    struct value *followed = value_copy(step->ctx, *result);
    followed->positions = row->make(step, row->variant);
    step->outputs.items[0] = followed;
}
