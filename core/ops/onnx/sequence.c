/* ops/onnx/sequence.c: sequences and optionals.
 *
 * A short sequence is a VALUE_LIST, never an empty one, since that would have no dtype. Any other is a VALUE_SEQUENCE.
 */
#include "ops/onnx/onnx.h"
#include "ops/rules/loops.h"

/* Past this, a chain of insertions would copy quadratically. */
enum { MAX_LISTED = MAX_CONTENTS };

static struct value *sequence_of(struct step *step, const struct value *element, struct dim length)
{
    return value_copy(step->ctx, (struct value){.kind = VALUE_SEQUENCE, .element = element, .length = length});
}

static const struct value *empty_sequence(struct step *step, enum dtype dtype)
{
    return sequence_of(step, value_tensor(step->ctx, (struct tensor){dtype, RANK_UNKNOWN}), dim_of(0));
}

static const struct value *joined_item(struct step *step, const struct value *a, const struct value *b)
{
    const struct value *joined = value_join(step->ctx, a, b);
    EXPECT(step, joined, "a sequence cannot hold both %V and %V", a, b);
    return joined;
}

/* Any one item. Sizes in which the items may differ are fresh each time. */
static const struct value *some_item(struct step *step, const struct value *sequence)
{
    const struct value *item = sequence->kind == VALUE_LIST ? sequence->items[0] : sequence->element;
    for (size_t i = 1; sequence->kind == VALUE_LIST && i < sequence->count; i++)
        item = joined_item(step, item, sequence->items[i]);
    if (item->kind != VALUE_TENSOR)
        cannot_tell(step, "the items of the sequence are %V, not tensors", item);
    if (sequence->kind == VALUE_SEQUENCE && sequence->pieces)
        no_formula(step);
    return value_of_type(step->ctx, value_type(step->ctx, item));
}

/* Needs a position in [-length, length + spare), and returns it counted from the front if the items are listed and
 * it is known; otherwise -1. One that is left out is the last. */
static int64_t position_in(struct step *step, size_t index, int spare)
{
    struct context *ctx = step->ctx;
    struct dim length = length_of(argument(step, 0)), last = dim_add(ctx, length, dim_of(spare - 1));
    struct dim position = given(step, index) ? integer_input(step, index, 0) : last;
    need_that(step, last, AT_LEAST, dim_of(0), "the sequence is empty");
    if (dim_is_unknown(position)) {
        assume(step, "the position, which is not known, is in range");
        return -1;
    }
    need_that(step, position, AT_MOST, last, "position %D is past the end of a sequence of %D", position, length);
    need_that(step, dim_add(ctx, position, length), AT_LEAST, dim_of(0),
              "position %D is before the start of a sequence of %D", position, length);
    if (argument(step, 0)->kind != VALUE_LIST || !dim_is_static(position))
        return -1;
    return position.value < 0 ? position.value + length.value : position.value;
}

static void sequence_empty(struct step *step)
{
    emit(step, empty_sequence(step, dtype_attribute(step, "dtype", DTYPE_FLOAT32)));
}

static void sequence_construct(struct step *step)
{
    const struct value *list = value_list(step->ctx, step->arguments, step->count);
    emit(step, step->count <= MAX_LISTED ? list : sequence_of(step, some_item(step, list), length_of(list)));
}

static void sequence_length(struct step *step)
{
    result_number(step, length_of(argument(step, 0)));
}

static void sequence_at(struct step *step)
{
    struct context *ctx = step->ctx;
    const struct value *sequence = argument(step, 0);
    int64_t position = position_in(step, 1, 0);
    const struct pieces *pieces = sequence->kind == VALUE_SEQUENCE ? sequence->pieces : NULL;
    struct dim at = pieces ? integer_input(step, 1, 0) : dim_unknown();
    enum truth from_front = holds(step, at, AT_LEAST, dim_of(0));
    if (!pieces || from_front == UNKNOWN) {
        emit(step, position < 0 ? some_item(step, sequence) : sequence->items[position]);
        return;
    }
    struct dim before = dim_mul(ctx, pieces->each, from_front == YES ? at : dim_add(ctx, at, sequence->length));
    struct dim size = smaller_of(step, settled(step, pieces->each), settled(step, dim_sub(ctx, pieces->total, before)));
    result(step, with_size(step, &sequence->element->tensor, pieces->axis, size));
}

/* A list with the item at `position` left out, or if `added` is not NULL with that put before it. */
static const struct value *spliced(struct step *step, const struct value *list, size_t position,
                                   const struct value *added)
{
    const struct value **items = NEW(step->ctx, const struct value *, list->count + 1);
    size_t count = 0;
    for (size_t i = 0; i <= list->count; i++) {
        if (i == position && added)
            items[count++] = added;
        if (i < list->count && (i != position || added))
            items[count++] = list->items[i];
    }
    return count ? value_list(step->ctx, items, count) : empty_sequence(step, held_dtype(list));
}

static void sequence_insert(struct step *step)
{
    const struct value *sequence = argument(step, 0), *tensor = argument(step, 1);
    int64_t position = position_in(step, 2, 1);
    struct dim length = length_of(sequence);
    if (dim_is(length, 0))
        emit(step, value_list(step->ctx, step->arguments + 1, 1));
    else if (position >= 0 && sequence->count < MAX_LISTED)
        emit(step, spliced(step, sequence, (size_t)position, tensor));
    else
        emit(step, sequence_of(step, joined_item(step, some_item(step, sequence), tensor),
                               dim_add(step->ctx, length, dim_of(1))));
}

static void sequence_erase(struct step *step)
{
    const struct value *sequence = argument(step, 0);
    int64_t position = position_in(step, 1, 0);
    if (position >= 0)
        emit(step, spliced(step, sequence, (size_t)position, NULL));
    else
        emit(step, sequence_of(step, some_item(step, sequence), dim_sub(step->ctx, length_of(sequence), dim_of(1))));
}

static void emit_pieces(struct step *step, int axis, struct dims sizes)
{
    const struct tensor *input = tensor_argument(step, 0);
    const struct value **items = NEW(step->ctx, const struct value *, (size_t)sizes.count);
    for (int i = 0; i < sizes.count; i++)
        items[i] = value_tensor(step->ctx, with_size(step, input, axis, sizes.items[i]));
    emit(step, sizes.count ? value_list(step->ctx, items, (size_t)sizes.count) : empty_sequence(step, input->dtype));
}

/* Pieces of one size, the last of which may be smaller. */
static void split_evenly(struct step *step, const struct tensor *input, int axis, struct dim piece)
{
    struct dim size = input->shape[axis], count = dim_ceildiv(step->ctx, size, piece);
    if (dim_is_static(count) && count.value > 0 && count.value <= MAX_LISTED) {
        emit_pieces(step, axis, split_sizes(step, input, axis, piece, count.value, 1));
        return;
    }
    bool whole = holds(step, dim_mod(step->ctx, size, piece), EQUAL, dim_of(0)) == YES;
    struct tensor item = with_size(step, input, axis, whole ? piece : any_size(step));
    struct value *sequence = sequence_of(step, value_tensor(step->ctx, item), count);
    sequence->pieces =
        whole ? NULL : scratch_copy(step->ctx, &(struct pieces){axis, piece, size}, sizeof *sequence->pieces);
    emit(step, sequence);
}

static void split_to_sequence(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0), *split = optional_tensor_argument(step, 1);
    int axis = axis_attribute(step, 0, input->rank);
    if (split && !split->rank && !flag_attribute(step, "keepdims", true))
        note_form(step, "split+keepdims-0");
    if (!split) {
        struct tensor item = reduce_shape(step, input, (axis_set)1 << axis, flag_attribute(step, "keepdims", true));
        emit(step, sequence_of(step, value_tensor(step->ctx, item), input->shape[axis]));
    } else if (!split->rank) {
        split_evenly(step, input, axis, size_from(step, integer_input(step, 1, 0), 1, "split"));
    } else if (contents_count(split) < 0) {
        struct tensor item = with_size(step, input, axis, any_size(step));
        emit(step, sequence_of(step, value_tensor(step->ctx, item), split->shape[0]));
    } else {
        struct dims sizes = sizes_of(step, argument(step, 1), "split");
        need_split(step, input, axis, sizes);
        emit_pieces(step, axis, sizes);
    }
}

/* The one shape that all of an unlisted sequence's items must have, but along `free`, which may be -1. */
static struct tensor common_item(struct step *step, const struct value *sequence, int free)
{
    struct context *ctx = step->ctx;
    const struct pieces *pieces = sequence->pieces;
    if (pieces && pieces->axis == free)
        return sequence->element->tensor;
    if (pieces) {
        struct dim total = settled(step, pieces->total), each = settled(step, pieces->each);
        need(step, (struct condition){2, {{dim_mod(ctx, total, each), EQUAL, dim_of(0)}, {total, AT_MOST, each}}},
             "the last item is smaller than the others, since %D is no multiple of %D", total, each);
        return with_size(step, &sequence->element->tensor, pieces->axis, smaller_of(step, each, total));
    }
    const struct tensor *one = &some_item(step, sequence)->tensor, *other = &some_item(step, sequence)->tensor;
    for (int axis = 0; axis < one->rank && !dim_is(sequence->length, 1); axis++)
        if (axis != free)
            need_that(step, one->shape[axis], EQUAL, other->shape[axis], "the items differ at axis %d", axis);
    return *one;
}

static void concat_from_sequence(struct step *step)
{
    const struct value *sequence = argument(step, 0);
    need_that(step, length_of(sequence), AT_LEAST, dim_of(1), "the sequence is empty");
    bool listed = sequence->kind == VALUE_LIST, stacks = int_attribute(step, "new_axis", 0);
    const struct value *first = listed ? sequence->items[0] : sequence->element;
    if (first->kind != VALUE_TENSOR)
        cannot_tell(step, "the items of the sequence are %V, not tensors", first);
    size_t count = listed ? sequence->count : 1;
    const struct tensor **items = NEW(step->ctx, const struct tensor *, count);
    int axis = 0;
    for (size_t i = 0; i < count; i++) {
        items[i] = &(listed ? sequence->items[i] : first)->tensor;
        if (items[i]->rank == RANK_UNKNOWN)
            cannot_tell(step, "the rank of the sequence's items is not known");
        axis = axis_attribute(step, 0, items[i]->rank + stacks);
        if (stacks)
            need_same_shape(step, items[0], items[i]);
    }
    if (!listed)
        items[0] = &value_tensor(step->ctx, common_item(step, sequence, stacks ? -1 : axis))->tensor;
    if (stacks) {
        result(step, with_new_axis(step, items[0], axis, length_of(sequence)));
        return;
    }
    struct tensor joined = concatenate_shape(step, (struct tensors){count, items}, axis);
    struct dim each = joined.shape[axis];
    if (!listed && sequence->pieces && sequence->pieces->axis == axis)
        joined = with_size(step, &joined, axis, settled(step, sequence->pieces->total));
    else if (!listed)
        joined = with_size(step, &joined, axis,
                           dim_has_fresh(each) ? any_size(step) : dim_mul(step->ctx, each, sequence->length));
    result(step, joined);
}

/* What the body of a SequenceMap gives for the items at one position, or at any if that is -1. */
static const struct value *const *mapped_items(struct step *step, const struct graph *body, int64_t position)
{
    const struct value **items = NEW(step->ctx, const struct value *, step->count);
    for (size_t i = 0; i < step->count; i++) {
        const struct value *input = argument(step, i);
        bool listed = input->kind == VALUE_LIST && position >= 0;
        items[i] = input->kind == VALUE_TENSOR ? input : listed ? input->items[position] : some_item(step, input);
    }
    const struct value *const *outputs = walk_subgraph(step, body, items, step->count, position < 0 ? MAY_RUN : RUNS);
    for (size_t i = 0; i < body->outputs.count; i++)
        EXPECT(step, outputs[i]->kind == VALUE_TENSOR, "the body's output %zu must be a tensor, but is %V", i,
               outputs[i]);
    return outputs;
}

static void map_one_by_one(struct step *step, const struct graph *body, size_t length)
{
    const struct value **items = NEW(step->ctx, const struct value *, body->outputs.count *length);
    for (size_t at = 0; at < length; at++) {
        const struct value *const *outputs = mapped_items(step, body, (int64_t)at);
        for (size_t i = 0; i < body->outputs.count; i++)
            items[i * length + at] = outputs[i];
    }
    for (size_t i = 0; i < body->outputs.count; i++)
        emit(step, value_list(step->ctx, items + i * length, length));
}

static void sequence_map(struct step *step)
{
    struct dim length = length_of(argument(step, 0));
    for (size_t i = 1; i < step->count; i++)
        if (argument(step, i)->kind != VALUE_TENSOR)
            length = need_equal(step, length, length_of(argument(step, i)), "%A has %D items, but %A has %D", 0, length,
                                (int)i, length_of(argument(step, i)));
    const struct graph *body = attribute(step, "body")->graph;
    if (argument(step, 0)->kind == VALUE_LIST && argument(step, 0)->count <= MAX_UNROLLED) {
        map_one_by_one(step, body, argument(step, 0)->count);
        return;
    }
    const struct value *const *outputs = mapped_items(step, body, -1);
    for (size_t i = 0; i < body->outputs.count; i++)
        emit(step, sequence_of(step, outputs[i], length));
}

/* ---- Optionals ---- */

static void optional(struct step *step)
{
    const struct value *type = attribute(step, "type");
    EXPECT(step, given(step, 0) || type, "it needs an input or attribute type");
    const struct value *element = given(step, 0) ? argument(step, 0) : value_of_type(step->ctx, type->type);
    emit(step, value_copy(step->ctx,
                          (struct value){VALUE_OPTIONAL, .element = element, .present = truth_of(given(step, 0))}));
}

static const struct value *optional_input(struct step *step)
{
    const struct value *input = argument(step, 0);
    EXPECT(step, opset(step) >= 18 || input->kind == VALUE_OPTIONAL,
           "the input must be an optional before opset 18, but is %V", input);
    return input;
}

static void optional_has_element(struct step *step)
{
    static const struct dim booleans[] = {{0}, {1}};
    const struct value *input = optional_input(step);
    enum truth present = input->kind == VALUE_OPTIONAL ? input->present : truth_of(given(step, 0));
    result_shaped(step, (struct dims){0})->integers = present == UNKNOWN ? NULL : &booleans[present == YES];
}

static void optional_get_element(struct step *step)
{
    const struct value *input = optional_input(step);
    EXPECT(step, input->kind != VALUE_OPTIONAL || input->present != NO, "the optional is empty");
    emit(step, input->kind == VALUE_OPTIONAL ? input->element : input);
}

#define PLAIN "T: plain"
#define WRAPPED "A: plain sequences optionals"

/* clang-format off */
const struct schema_row onnx_sequence[] = {
    {"SequenceEmpty@11", "-> output:[T]", PLAIN, "dtype:int", sequence_empty},
    {"SequenceConstruct@11", "inputs:T+ -> output:[T]", PLAIN, "", sequence_construct},
    {"SequenceLength@11", "sequence:[T] -> length:int64", PLAIN, "", sequence_length},
    {"SequenceAt@11", "sequence:[T] position:index(one) -> tensor:T", PLAIN, "", sequence_at},
    {"SequenceInsert@11", "sequence:[T] tensor:T position:index(one)? -> output:[T]", PLAIN, "", sequence_insert},
    {"SequenceErase@11", "sequence:[T] position:index(one)? -> output:[T]", PLAIN, "", sequence_erase},
    {"SplitToSequence@11", "input:T(1..) split:index(..1)? -> output:[T]", PLAIN " bfloat16@24", "axis:int keepdims:flag",
     split_to_sequence},
    {"ConcatFromSequence@11", "sequence:[T] -> result:T", PLAIN, "axis:int! new_axis:int", concat_from_sequence},
    {"SequenceMap@17", "sequence:[T] additional_inputs:A* -> outputs:[A]+", PLAIN " A: plain sequences", "body:graph!",
     sequence_map},
    {"Optional@15", "input:V? -> output:A", WRAPPED " V: plain sequences", "type:type", optional},
    {"OptionalHasElement@15", "input:A@..17 input:A?@18 -> output:bool", WRAPPED, "", optional_has_element},
    {"OptionalGetElement@15", "input:A -> output:A", WRAPPED, "", optional_get_element},
    {0},
};
/* clang-format on */
