/* ops/aten/positions.c: following the elements of integer tensors through ATen's operators. */
#include "ops/rules/positions.h"
#include "ops/aten/call.h"
#include "ops/rules/curves.h"

struct position_row {
    const char *names;
    const struct positions *(*make)(struct step *step); /* NULL if the result is random, which is as good as data */
    int variant;
};

static int row_variant(const struct step *step)
{
    return call_of(step)->operation->positions_row->variant;
}

/* ---- Making. Each returns the positions of the last result. ---- */

static const struct tensor *result_of(const struct step *step)
{
    return &step->outputs.items[step->outputs.count - 1]->tensor;
}

static const struct positions *moved(struct step *step)
{
    return positions_moved(step, argument(step, 0), result_of(step), (enum movement)row_variant(step));
}

static bool has_plain_operands(struct step *step, int operation)
{
    const struct value *alpha = operation == FOLD_ADD || operation == FOLD_SUB ? argument(step, 2) : &value_none;
    return (alpha->kind == VALUE_NONE || (alpha->kind == VALUE_INT && dim_is(alpha->integer, 1))) &&
           (operation < FOLD_ADD || step->count >= 2 + (operation == FOLD_WHERE));
}

static const struct positions *computed(struct step *step)
{
    int operation = row_variant(step);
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

/* Different indices of an axis, in some order: as many as the result has along it. */
static const struct positions *distinct_indices(struct step *step, int axis, struct dim size)
{
    const struct positions *all = positions_range(step, dim_of(0), size, dim_of(1));
    return between(step, all, all, holds(step, axis_size(result_of(step), axis), EQUAL, size) == YES);
}

static const struct positions *of_permutation(struct step *step)
{
    return distinct_indices(step, 0, result_of(step)->shape[0]);
}

/* Rows and columns share one pair of bounds. */
static const struct positions *of_triangle(struct step *step)
{
    struct dim side = dim_max(step->ctx, dim_argument(step, 0), dim_argument(step, 1));
    const struct positions *all = positions_range(step, dim_of(0), side, dim_of(1));
    return between(step, all, all, false);
}

static const struct positions *of_sorting(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    int axis = axis_argument(step, position_of(step, ROLE_DIM), axis_count(self));
    return distinct_indices(step, axis, axis_size(self, axis));
}

static const struct positions *filled(struct step *step)
{
    return positions_constant(step, dim_of(row_variant(step)));
}

static const struct positions *filled_from(struct step *step)
{
    return positions_of(step, argument(step, (size_t)row_variant(step)));
}

static const struct positions *copied(struct step *step)
{
    bool same_dtype = tensor_argument(step, 1)->dtype == result_of(step)->dtype;
    return same_dtype ? positions_moved(step, argument(step, 1), result_of(step), MOVE_REARRANGES) : NULL;
}

static const struct positions *of_range(struct step *step)
{
    int bounds = variant_of(step);
    const struct value *start = argument(step, 0), *stride = argument(step, 2);
    if ((bounds > 1 && start->kind != VALUE_INT) || (bounds > 2 && stride->kind != VALUE_INT))
        return NULL;
    return positions_range(step, bounds > 1 ? start->integer : dim_of(0), result_of(step)->shape[0],
                           bounds > 2 ? stride->integer : dim_of(1));
}

static const struct positions *sliced(struct step *step)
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

static const struct positions *selected(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    int axis = axis_argument(step, 1, self->rank);
    struct slice part = {wrap_index(step, self, axis, dim_argument(step, 2)), dim_of(1)};
    return positions_sliced(step, positions_of(step, argument(step, 0)), self, axis, part, dim_of(1));
}

static const struct positions *joined(struct step *step)
{
    const struct value *parts = argument(step, 0);
    return parts->kind == VALUE_LIST ? positions_joined(step, parts->items, parts->count, -2) : NULL;
}

static const struct positions *of_running_sum(struct step *step)
{
    return positions_summed(step, argument(step, 0), axis_argument(step, 1, axis_count(tensor_argument(step, 0))));
}

static const struct positions *clamped(struct step *step)
{
    struct value bounded = *argument(step, 0);
    for (size_t side = 1; side <= 2; side++) {
        if (!given(step, side))
            continue;
        const struct value *pair[] = {&bounded, argument(step, side)};
        bounded.positions = positions_computed(step, side == 1 ? FOLD_MAX : FOLD_MIN, pair, result_of(step));
        bounded.integers = NULL;
    }
    return bounded.positions
               ? bounded.positions
               : between(step, positions_of(step, argument(step, 1)), positions_of(step, argument(step, 2)), false);
}

/* ---- The table ---- */

/* clang-format off */
static const struct position_row rows[] = {
    {" view _unsafe_view reshape flatten unflatten squeeze unsqueeze view_as reshape_as clone contiguous detach alias "
     "lift_fresh lift_fresh_copy ", moved, MOVE_RESHAPES},
    {" expand expand_as broadcast_to repeat tile permute transpose t ", moved, MOVE_REARRANGES},
    {" flip roll ", moved, MOVE_REORDERS},
    {" narrow diagonal index_select gather take index _unsafe_index ", moved, MOVE_PICKS},
    {" to _to_copy type_as ", computed, FOLD_CAST},
    {" neg ", computed, FOLD_NEG},
    {" abs ", computed, FOLD_ABS},
    {" add ", computed, FOLD_ADD},
    {" sub ", computed, FOLD_SUB},
    {" mul ", computed, FOLD_MUL},
    {" div floor_divide ", computed, FOLD_DIV},
    {" remainder ", computed, FOLD_MOD},
    {" fmod ", computed, FOLD_FMOD},
    {" min minimum clamp_max ", computed, FOLD_MIN},
    {" max maximum clamp_min ", computed, FOLD_MAX},
    {" lt ", computed, FOLD_LESS},
    {" le ", computed, FOLD_LESS_OR_EQUAL},
    {" gt ", computed, FOLD_GREATER},
    {" ge ", computed, FOLD_GREATER_OR_EQUAL},
    {" eq ", computed, FOLD_EQUAL},
    {" ne ", computed, FOLD_DIFFER},
    {" where ", computed, FOLD_WHERE},
    {" clamp clip ", clamped},
    {" rand randn rand_like randn_like randint normal_ uniform bernoulli bernoulli_ multinomial dropout "
     "native_dropout ", NULL},
    {" log ", computed, FOLD_NONE},
    {" zeros zeros_like new_zeros zero ", filled, 0},
    {" ones ones_like new_ones ", filled, 1},
    {" scalar_tensor ", filled_from, 0},
    {" full full_like fill ", filled_from, 1},
    {" new_full ", filled_from, 2},
    {" copy ", copied},
    {" randperm ", of_permutation},
    {" tril_indices triu_indices ", of_triangle},
    {" sort argsort topk ", of_sorting},
    {" arange ", of_range},
    {" slice ", sliced},
    {" select ", selected},
    {" cat concat stack ", joined},
    {" cumsum ", of_running_sum},
};
/* clang-format on */

const struct position_row *aten_position_row(const char *schema)
{

    for (size_t i = 0; i < COUNT(rows); i++)
        if (schema_is_among(schema, rows[i].names))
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
            dim_add(step->ctx, known->least, dim_mul(step->ctx, dim_of(at), dim_of(constant ? 0 : known->stride)));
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
    bool converts =
        (row->make == moved && row->variant != MOVE_PICKS) || (row->make == computed && row->variant == FOLD_CAST);
    for (size_t i = 0; i < step->count; i++)
        if (holds_data(argument(step, i)) && !(argument(step, i)->kind == VALUE_TENSOR && (i ? converts : fills)))
            return true;
    return row->make == of_permutation;
}

void aten_follow_positions(struct step *step, const struct position_row *row)
{
    step->keeps_origin = row->make != NULL;
    if (!row->make || (step->outputs.count != 1 && row->make != of_sorting))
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
        const struct positions *known = row->make(step);
        struct positions *own = known ? scratch_copy(step->ctx, known, sizeof *known) : NULL;
        if (own)
            own->by_data = by_data && !dim_same(own->least, own->most);
        followed->positions = own;
        if (!by_data)
            follow_contents(step, row, followed);
    }
    *result = followed;
}
