/* ops/tflite/control.c: operators that run a subgraph, and those on variables and hash tables.
 *
 * A handle is an optional of what it leads to: a variable's first value, or any of a table's values. */
#include "ops/rules/loops.h"
#include "ops/tflite/tflite.h"

/* For STABLEHLO_COMPOSITE and CALL_ONCE, whose one attribute is the subgraph. */
static void call(struct step *step)
{
    const struct graph *graph = graph_attribute(step, step->node->named[0].name, step->node->output_count);
    emit_all(step, walk_subgraph(step, graph, step->arguments, step->count, RUNS), graph->outputs.count);
}

/* ---- Branches ---- */

static void if_else(struct step *step)
{
    size_t count = step->node->output_count;
    const struct value *test = truth_of_number(step, single_input(step, 0, "the condition"));
    struct branching branching = {{graph_attribute(step, "then", count), graph_attribute(step, "else", count)},
                                  test,
                                  step->arguments + 1,
                                  step->count - 1,
                                  .loads_both = true};
    walk_branches(step, &branching);
    emit_branches(step, &branching);
}

/* An index that is out of range takes the last branch. */
static void case_of(struct step *step)
{
    const struct value *branches = attribute(step, "branches");
    struct dim index = single_input(step, 0, "the index");
    size_t count = step->node->output_count;
    const struct value **outputs = NEW(step->ctx, const struct value *, count);
    EXPECT(step, branches->count, "it has no branch");
    size_t before_all = products_mark(step), walked = 0;
    for (size_t at = 0; at < branches->count; at++) {
        const struct graph *graph = need_outputs(step, branches->items[at]->graph, "branch", count);
        bool is_last = at + 1 == branches->count, known = dim_has_formula(index);
        enum truth taken = !known    ? UNKNOWN
                           : is_last ? YES
                                     : choose(step, (struct comparison){index, EQUAL, dim_of((int64_t)at)});
        if (taken == NO)
            continue;
        size_t before = products_mark(step);
        const struct value *const *own =
            walk_subgraph(step, graph, step->arguments + 1, step->count - 1, taken == YES ? RUNS : MAY_RUN);
        if (walked++)
            keep_costlier(step, before_all, before);
        for (size_t i = 0; i < count; i++)
            outputs[i] = outputs[i] ? either_output(step, i, outputs[i], own[i]) : own[i];
        if (taken == YES)
            break;
    }
    emit_all(step, outputs, count);
}

/* ---- WHILE ---- */

/* The converter writes a row of a list by slicing before and after a counter, and joining the three. Only if a counter
 * that is not known stays tied to itself does that show as keeping the list's length. */
static const struct value *tied_to_itself(struct step *step, const struct value *value)
{
    if (value->kind != VALUE_TENSOR || value->tensor.dtype != DTYPE_INT32 || value->tensor.rank || value->integers)
        return value;
    struct value *tied = value_copy(step->ctx, *value);
    struct dim number = dim_fresh(step->ctx, (struct range){INT32_MIN, INT32_MAX});
    tied->integers = scratch_copy(step->ctx, &number, sizeof number);
    return tied;
}

static struct trip walk_while_body(const struct graph_loop *loop, __attribute__((unused)) const struct value *number,
                                   const struct value *const *carried, enum certainty certainty)
{
    struct step *step = loop->step;
    const struct value **inputs = NEW(step->ctx, const struct value *, loop->carried);
    for (size_t i = 0; i < loop->carried; i++)
        inputs[i] = tied_to_itself(step, carried[i]);
    const struct value *const *outputs = walk_subgraph(step, loop->body, inputs, loop->carried, certainty);
    return (struct trip){walk_test(step, loop->state, outputs, retest_certainty(step, certainty)), outputs};
}

static void while_loop(struct step *step)
{
    WELL_FORMED(step, step->count == step->node->output_count, "it has %zu inputs, but %zu outputs", step->count,
                step->node->output_count);
    for (size_t i = 0; i < step->count; i++) {
        const struct value *first = argument(step, i);
        if (first->kind == VALUE_TENSOR && first->tensor.rank != RANK_UNKNOWN && !value_is_computed(first) &&
            dim_is(element_count(step, &first->tensor), 0))
            cannot_tell(step, "%A is empty, and LiteRT may fail to carry that through a loop", (int)i);
    }
    const struct graph *body = graph_attribute(step, "body", step->count), *test = graph_attribute(step, "cond", 1);
    struct graph_loop loop = {step,
                              body,
                              walk_while_body,
                              test,
                              step->arguments,
                              step->count,
                              .starts = walk_test(step, test, step->arguments, RUNS)};
    emit_all(step, walk_loop(&loop).carried, step->count);
}

/* ---- Variables ---- */

static void emit_handle(struct step *step, const struct value *held, enum truth present)
{
    emit(step, value_copy(step->ctx, (struct value){VALUE_OPTIONAL, .element = held, .present = present}));
}

static const struct value *handle_input(struct step *step)
{
    const struct value *handle = argument(step, 0);
    if (handle->kind != VALUE_OPTIONAL || handle->element->kind != VALUE_TENSOR)
        cannot_tell(step, "%A is %V, so it is not known which resource it stands for", 0, handle);
    return handle;
}

static void var_handle(struct step *step)
{
    const struct value *first = attribute(step, "first");
    if (first)
        emit_handle(step, first, YES);
    else
        emit_handle(step, value_tensor(step->ctx, TENSOR_ANY), option_is_set(step, "assigned") ? UNKNOWN : NO);
}

static void read_variable(struct step *step)
{
    const struct value *handle = handle_input(step);
    EXPECT(step, handle->present != NO, "nothing ever gives the variable a value");
    if (handle->present == UNKNOWN)
        cannot_tell(step, "the variable starts with no value, so what it holds depends on earlier calls");
    emit_tensor(step, handle->element->tensor);
}

/* Each read is taken to give the type of the first value, which is so as long as every assignment keeps that. */
static void assign_variable(struct step *step)
{
    const struct value *handle = handle_input(step);
    const struct tensor *held = &handle->element->tensor, *value = tensor_argument(step, 1);
    if (handle->present != YES)
        return;
    bool kept = held->dtype == value->dtype && held->rank == value->rank;
    for (int axis = 0; kept && axis < held->rank; axis++)
        kept = presume(step, value->shape[axis], EQUAL, held->shape[axis]);
    if (!kept)
        cannot_tell(step, "it makes a variable that starts as %T into %T, which later reads will find", held, value);
}

/* ---- Hash tables, from integers to strings or the other way ---- */

static void hashtable(struct step *step)
{
    emit_handle(step, value_tensor(step->ctx, *stored_output(step)), YES);
}

static void need_entries_of_table(struct step *step)
{
    enum dtype values = handle_input(step)->element->tensor.dtype,
               keys = values == DTYPE_STRING ? DTYPE_INT64 : DTYPE_STRING;
    WELL_FORMED(step, any_tensor(step, 1)->dtype == keys && any_tensor(step, 2)->dtype == values,
                "the table leads from %Y to %Y, but %A is %Y and %A is %Y", keys, values, 1, any_tensor(step, 1)->dtype,
                2, any_tensor(step, 2)->dtype);
}

static void hashtable_import(struct step *step)
{
    need_entries_of_table(step);
    need_same_shape(step, tensor_argument(step, 1), tensor_argument(step, 2));
}

static void hashtable_find(struct step *step)
{
    need_entries_of_table(step);
    result(step, *any_tensor(step, 1));
}

static void hashtable_size(struct step *step)
{
    result_shaped(step, DIMS(dim_of(1)));
}

#define VALUES "A: optionals " ANY_DTYPE
#define ENTRIES VALUES " K: int64 string V: int64 string"

/* clang-format off */
const struct schema_row tflite_control[] = {
    {"IF", "condition:bool inputs:A* -> outputs:A*", VALUES, "then:graph! else:graph!", if_else},
    {"WHILE", "inputs:A* -> outputs:A*", VALUES, "cond:graph! body:graph!", while_loop},
    {"STABLEHLO_CASE", "index:int32 inputs:A* -> outputs:A*", VALUES, "branches:graphs!", case_of},
    {"STABLEHLO_COMPOSITE", "inputs:A+ -> outputs:A*", VALUES, "decomposition:graph!", call},
    {"CALL_ONCE", "->", "", "init:graph!", call},
    {"VAR_HANDLE", "-> handle:A", VALUES, "first:tensor assigned:int", var_handle},
    {"READ_VARIABLE", "handle:A -> value:A", VALUES, "", read_variable},
    {"ASSIGN_VARIABLE", "handle:A value:A ->", VALUES, "", assign_variable},
    {"HASHTABLE", "-> table:A", "A: optionals int64 string", "stored:type!", hashtable},
    {"HASHTABLE_IMPORT", "table:A keys:K values:V ->", ENTRIES, "", hashtable_import},
    {"HASHTABLE_FIND", "table:A keys:K default:V -> values:V", ENTRIES, "", hashtable_find},
    {"HASHTABLE_SIZE", "table:A -> size:int64", VALUES, "", hashtable_size},
    {0},
};
/* clang-format on */
