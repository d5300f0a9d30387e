/* ops/coreml/control.c: branches, loops, the lists that loops fill, and states. */
#include "ops/coreml/coreml.h"
#include "ops/rules/loops.h"

static void cond(struct step *step)
{
    size_t count = step->node->output_count;
    const struct value *test = truth_of_number(step, integer_input(step, 0, 0));
    struct branching branching = {
        {graph_attribute(step, "true_block", count), graph_attribute(step, "false_block", count)},
        test,
        .loads_both = true};
    walk_branches(step, &branching);
    emit_branches(step, &branching);
}

/* ---- Loops. The state is the block of the test. ---- */

static struct trip walk_body(const struct graph_loop *loop, __attribute__((unused)) const struct value *number,
                             const struct value *const *carried, enum certainty certainty)
{
    const struct value *const *after = walk_subgraph(loop->step, loop->body, carried, loop->carried, certainty);
    return (struct trip){walk_test(loop->step, loop->state, after, retest_certainty(loop->step, certainty)), after};
}

static void while_loop(struct step *step)
{
    const struct graph *test = graph_attribute(step, "test", 1), *body = graph_attribute(step, "body", step->count);
    struct loop_end end = walk_loop(&(struct graph_loop){step, body, walk_body, test, step->arguments, step->count,
                                                         .starts = walk_test(step, test, step->arguments, RUNS)});
    emit_all(step, end.carried, step->count);
}

/* ---- Lists. Each is a sequence whose items have the type that it was made with. ---- */

static void emit_list(struct step *step, const struct value *item, struct dim length)
{
    emit(step, value_copy(step->ctx, (struct value){VALUE_SEQUENCE, .element = item, .length = length}));
}

static void make_list(struct step *step)
{
    struct dims stated = list_attribute(step, "elem_shape");
    struct dim *shape = new_dims(step->ctx, (size_t)stated.count);
    for (int i = 0; i < stated.count; i++)
        shape[i] = stated.items[i].value < 0 ? dim_unknown() : stated.items[i];
    struct tensor like = {coreml_dtype_attribute(step, "dtype", DTYPE_FLOAT32)};
    if (!flag_attribute(step, "dynamic_length", true))
        leave_unchecked(step, "the list cannot grow, and what is written to it is not held to its length");
    emit_list(step, value_tensor(step->ctx, with_shape(step, &like, shape, stated.count)),
              size_from(step, integer_input(step, 0, 1), 0, "init_length"));
}

static const struct value *item_of(struct step *step)
{
    const struct value *list = argument(step, 0);
    if (list->kind != VALUE_SEQUENCE || list->element->kind != VALUE_TENSOR ||
        list->element->tensor.rank == RANK_UNKNOWN)
        cannot_tell(step, "%A is %V, which says too little of its items", 0, list);
    return list->element;
}

static void list_length(struct step *step)
{
    result_number(step, length_of(argument(step, 0)));
}

/* The shape of the indices, and then of an item, with a size of its own for each that the list leaves open. */
static struct dims items_shape(struct step *step)
{
    const struct tensor *item = &item_of(step)->tensor, *indices = tensor_argument(step, 1);
    struct dim *shape = copy_of_shape(step, item);
    for (int axis = 0; axis < item->rank; axis++)
        shape[axis] = dim_is_unknown(shape[axis]) ? any_size(step) : shape[axis];
    return extended(step, indices, variant(step), (struct dims){item->rank, shape});
}

/* In this rule and the next, the variant is 1 if there are several indices. */
static void list_read(struct step *step)
{
    struct dims shape = items_shape(step);
    need_indices_below(step, 1, length_of(argument(step, 0)));
    for (int axis = variant(step); axis < shape.count; axis++)
        if (dim_has_fresh(shape.items[axis]))
            no_formula(step);
    result_shaped(step, shape);
}

static void list_write(struct step *step)
{
    const struct tensor *item = &item_of(step)->tensor, *written = tensor_argument(step, 2);
    need_rank(step, written, item->rank + variant(step), item->rank + variant(step));
    if (variant(step))
        need_same_size(step, tensor_argument(step, 1), 0, written, 0);
    for (int axis = 0; axis < item->rank; axis++)
        if (!dim_is_unknown(item->shape[axis]))
            need_same_size(step, written, axis + variant(step), item, axis);
    const struct positions *places = positions_of(step, argument(step, 1));
    struct dim length = length_of(argument(step, 0));
    emit_list(step, item_of(step),
              places && places->exact ? larger_of(step, length, dim_add(step->ctx, places->most, dim_of(1)))
                                      : dim_fresh(step->ctx, (struct range){dim_range(length).min, INT64_MAX}));
}

/* ---- States. Each is a tensor that lasts for the whole run. ---- */

static void write_state(struct step *step)
{
    need_same_shape(step, tensor_argument(step, 0), tensor_argument(step, 1));
}

#define ANYTHING "A: numbers bool sequences"
#define ITEMS "T: " NUMBERS " bool"

/* clang-format off */
const struct schema_row coreml_control[] = {
    {"cond@5", "pred:bool(one) -> y:A*", ANYTHING, "true_block:graph! false_block:graph!", cond},
    {"while_loop@5", "loop_vars:A+ -> y:A+", ANYTHING, "test:graph! body:graph!", while_loop},
    {"make_list@5", "init_length:int32(one)? -> y:[T]", ITEMS, "dynamic_length:int elem_shape:ints dtype:string",
     make_list},
    {"list_length@5", "ls:[T] -> y:int32", ITEMS, "", list_length},
    {"list_read@5", "ls:[T] index:int32(one) -> y:T", ITEMS, "", list_read},
    {"list_gather@5", "ls:[T] indices:int32(1) -> y:T", ITEMS, "", list_read, 1},
    {"list_write@5", "ls:[T] index:int32(one) value:T -> y:[T]", ITEMS, "", list_write},
    {"list_scatter@5", "ls:[T] indices:int32(1) value:T -> y:[T]", ITEMS, "", list_write, 1},
    {"read_state@8", "input:T -> y:T", "T: numbers", "", identity},
    {"write_state@8", "input:T data:T ->", "T: numbers", "", write_state},
    {0},
};
/* clang-format on */
