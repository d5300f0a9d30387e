/* ops/onnx/control.c: operators that run a subgraph: If, Loop, Scan, and calls of local functions. */
#include "ops/onnx/onnx.h"
#include "ops/rules/loops.h"
#include "tensor/layout.h"

static bool ends_in_node(const struct graph *graph, const char *op)
{
    return graph->nodes.count && !strcmp(graph->nodes.items[graph->nodes.count - 1].op, op);
}

static const struct value *branch_test(struct step *step, const struct graph *then, const struct graph *otherwise)
{
    struct dim indicator = integer_input(step, 0, 0);
    if (!dim_has_formula(indicator))
        return value_bool(UNKNOWN);
    struct comparison test = test_of(step, indicator), opposite = comparison_opposite(step->ctx, test);
    /* An exporter squeezes a dynamic axis with a branch for size 1, which is as unusual here as in Squeeze itself. */
    if (ends_in_node(then, "Squeeze") && ends_in_node(otherwise, "Identity") && otherwise->nodes.count == 1)
        return value_bool(truth_of(!presume(step, opposite.left, opposite.relation, opposite.right)));
    return value_condition(step->ctx, (struct condition){1, {test}});
}

static bool is_fixed(const struct value *value)
{
    return value->kind == VALUE_TENSOR && tensor_is_static(&value->tensor);
}

static void if_else(struct step *step)
{
    size_t count = step->node->output_count;
    const struct graph *then = graph_attribute(step, "then_branch", count),
                       *otherwise = graph_attribute(step, "else_branch", count);
    if (has_rank(argument(step, 0)))
        need_that(step, element_count(step, any_tensor(step, 0)), EQUAL, dim_of(1),
                  "the condition must hold one element, but is %V", argument(step, 0));
    struct branching branching = {{then, otherwise}, branch_test(step, then, otherwise), .loads_both = true};
    walk_branches(step, &branching);
    for (size_t i = 0; i < count; i++) {
        static const char differs[] = "output %zu is %V in then_branch, but %V in else_branch";
        const struct value *first = branching.outputs[0][i], *second = branching.outputs[1][i];
        enum dtype a = held_dtype(first), b = held_dtype(second);
        WELL_FORMED(step, a == b || a == DTYPE_UNKNOWN || b == DTYPE_UNKNOWN, differs, i, first, second);
        if (opset(step) < 11 && is_fixed(first) && is_fixed(second))
            WELL_FORMED(step, value_type(step->ctx, first) == value_type(step->ctx, second), differs, i, first, second);
        if (opset(step) < 11 && branching.runs[0] && branching.runs[1] && has_rank(first) && has_rank(second))
            need_same_shape(step, &first->tensor, &second->tensor);
    }
    emit_branches(step, &branching);
}

/* ---- Loop ---- */

/* The trip's number or the condition: a scalar, or a vector of one if the body declares it so. */
static const struct value *control_input(const struct graph_loop *loop, size_t index, enum dtype dtype,
                                         const struct value *number)
{
    static const struct dim one = {1};
    const struct type *declared = index < loop->body->inputs.count ? loop->body->inputs.items[index]->declared : NULL;
    bool vector = declared && declared->kind == KIND_TENSOR && declared->tensor.rank == 1;
    struct value *value = value_tensor(loop->step->ctx, (struct tensor){dtype, vector, &one});
    value->integers = number ? &number->integer : &one;
    value->computed = number && number->computed;
    return value;
}

static bool reads(struct context *ctx, const struct graph *graph, const struct variable *variable)
{
    bool found = false;
    descend(ctx);
    for (size_t i = 0; i < graph->nodes.count && !found; i++) {
        const struct node *node = &graph->nodes.items[i];
        spend(ctx, 1 + (int64_t)(node->argument_count + node->named_count));
        for (size_t at = 0; at < node->argument_count; at++)
            found |= node->arguments[at].variable == variable;
        for (size_t at = 0; at < node->named_count; at++) {
            const struct value *named = node->named[at].constant;
            found |= named && named->kind == VALUE_GRAPH && reads(ctx, named->graph, variable);
        }
    }
    ascend(ctx);
    return found;
}

/* The body runs only while its condition holds. Without a condition of its own, ONNX Runtime still heeds the body's. */
static struct trip walk_loop_body(const struct graph_loop *loop, const struct value *number,
                                  const struct value *const *carried, enum certainty certainty)
{
    struct step *step = loop->step;
    const struct value **inputs = NEW(step->ctx, const struct value *, 2 + loop->carried);
    inputs[0] = control_input(loop, 0, DTYPE_INT64, number);
    inputs[1] = control_input(loop, 1, DTYPE_BOOL, NULL);
    for (size_t i = 0; i < loop->carried; i++)
        inputs[2 + i] = carried[i];
    const struct value *const *outputs = walk_subgraph(step, loop->body, inputs, 2 + loop->carried, certainty);
    WELL_FORMED(step,
                outputs[0]->kind == VALUE_UNKNOWN ||
                    (held_dtype(outputs[0]) == DTYPE_BOOL && outputs[0]->kind == VALUE_TENSOR),
                "the body's first output must be a bool tensor, but is %V", outputs[0]);
    return (struct trip){outputs[0], outputs + 1, outputs + 1 + loop->carried};
}

/* Without a trip, ONNX Runtime gives 0 for each size that its own inference has left open. */
static const struct value *never_made(struct step *step, const struct value *item, const struct type *declared)
{
    if (!has_rank(item))
        return item;
    bool ranked = declared && declared->kind == KIND_TENSOR && declared->tensor.rank == item->tensor.rank;
    struct dim *shape = copy_of_shape(step, &item->tensor);
    for (int axis = 0; axis < item->tensor.rank; axis++)
        if (!ranked || !dim_is_static(declared->tensor.shape[axis]))
            shape[axis] = any_size(step);
    return value_tensor(step->ctx, with_shape(step, &item->tensor, shape, item->tensor.rank));
}

static void loop(struct step *step)
{
    WELL_FORMED(step, step->count >= 2, "it needs inputs M and cond, though their names may be empty");
    size_t carried = step->count - 2, results = step->node->output_count;
    EXPECT(step, results >= carried, "it carries %zu values, but has only %zu outputs", carried, results);
    const struct graph *body = graph_attribute(step, "body", results + 1);
    struct loop_end end = walk_loop(&(struct graph_loop){
        step, body, walk_loop_body, NULL, step->arguments + 2, carried, results - carried,
        .most = given(step, 0) ? argument(step, 0) : NULL, .starts = given(step, 1) ? argument(step, 1) : NULL,
        .numbered = body->inputs.count && reads(step->ctx, body, body->inputs.items[0])});
    emit_all(step, end.carried, carried);
    for (size_t i = carried; i < results; i++) {
        const struct value *item = end.stacked[i - carried];
        emit_stacked(step, dim_is(end.trips, 0) ? never_made(step, item, body->outputs.items[1 + i]->declared) : item,
                     0, end.trips);
    }
}

/* ---- Scan ---- */

/* One entry of a list of axes that has `count` of them, or else none. */
static int64_t listed_axis(struct step *step, const char *name, size_t index, size_t count)
{
    const struct value *axes = attribute(step, name);
    EXPECT(step, !axes || axes->count == count, "%s has %zu entries, but needs %zu", name, axes->count, count);
    return axes ? axes->items[index]->integer.value : 0;
}

/* Drops the axis that is scanned, which must be as long as the others. `length` is unknown before the first. */
static struct tensor scanned(struct step *step, const struct tensor *input, int64_t listed, struct dim *length)
{
    int axis = wrap_axis(step, listed, input->rank, "the axis to scan");
    struct dim size = input->shape[axis];
    *length = dim_is_unknown(*length) ? size
                                      : need_equal(step, *length, size, "%N has %D to scan, but another input has %D",
                                                   input, size, *length);
    return reduce_shape(step, input, (axis_set)1 << axis, false);
}

/* A state keeps its shape, so a trial goes on as if it had. */
static const struct value *next_state(struct step *step, const struct value *first, const struct value *after,
                                      enum certainty certainty)
{
    if (after->kind == VALUE_UNKNOWN)
        return after;
    WELL_FORMED(step, after->kind == VALUE_TENSOR && held_dtype(after) == held_dtype(first),
                "a state enters the body as %V, but leaves it as %V", first, after);
    if (has_rank(after) && certainty != TRIAL)
        need_same_shape(step, &first->tensor, &after->tensor);
    bool kept = is_fixed(first) && is_fixed(after) && value_type(step->ctx, first) == value_type(step->ctx, after);
    return kept ? after
                : value_with_origin(step->ctx, value_tensor(step->ctx, first->tensor), value_is_computed(after));
}

/* The state is an array of the rows' tensors. */
static struct trip walk_scan_body(const struct graph_loop *loop, const struct value *number,
                                  const struct value *const *carried, enum certainty certainty)
{
    struct step *step = loop->step;
    const struct tensor *rows = loop->state;
    bool batched = opset(step) < 9;
    size_t count = step->count - batched, scans = count - loop->carried;
    const struct value **inputs = NEW(step->ctx, const struct value *, count),
                       **states = NEW(step->ctx, const struct value *, loop->carried);
    for (size_t i = 0; i < count; i++)
        inputs[i] = i < loop->carried
                        ? carried[i]
                        : row_for_trip(step, argument(step, i + batched), rows[i], number,
                                       listed_axis(step, "scan_input_directions", i - loop->carried, scans));
    const struct value *const *outputs = walk_subgraph(step, loop->body, inputs, count, certainty);
    for (size_t i = 0; i < loop->carried; i++)
        states[i] = next_state(step, loop->first[i], outputs[i], certainty);
    return (struct trip){NULL, states, outputs + loop->carried};
}

/* Opset 8 has the lengths of the sequences as its first input, and a batch axis on every other. */
static void scan(struct step *step)
{
    struct context *ctx = step->ctx;
    bool batched = opset(step) < 9;
    size_t count = step->count - batched, scans = (size_t)positive_attribute(step, "num_scan_inputs", 0).value;
    EXPECT(step, scans <= count, "num_scan_inputs is %zu, but there are only %zu inputs", scans, count);
    size_t states = count - scans, results = step->node->output_count;
    EXPECT(step, results >= states, "it has %zu states, but only %zu outputs", states, results);
    struct dim batch = dim_unknown(), length = dim_unknown();
    struct tensor *rows = NEW(ctx, struct tensor, count);
    const struct value **first = NEW(ctx, const struct value *, states);
    struct graph_loop loop = {
        step, graph_attribute(step, "body", results), walk_scan_body, rows, first, states, results - states};
    for (size_t i = 0; i < count; i++) {
        const struct tensor *input = tensor_argument(step, i + batched);
        rows[i] = batched ? scanned(step, input, 0, &batch) : *input;
        if (i < states)
            first[i] = batched ? value_tensor(ctx, rows[i]) : argument(step, i);
        else
            rows[i] = scanned(step, batched ? &rows[i] : input, listed_axis(step, "scan_input_axes", i - states, scans),
                              &length);
        loop.numbered |= i >= states && value_is_computed(argument(step, i + batched));
    }
    need_that(step, length, AT_LEAST, dim_of(1), "there is nothing to scan");
    if (batched)
        need_not_empty(step, tensor_argument(step, 1), 0);
    loop.most = value_int(ctx, length);
    struct loop_end end = walk_loop(&loop);
    for (size_t i = 0; i < states; i++)
        emit_tensor(step, *tensor_argument(step, i + batched))->computed = value_is_computed(end.carried[i]);
    for (size_t i = states; i < results; i++) {
        const struct value *item = end.stacked[i - states];
        struct value *stacked =
            emit_stacked(step, item, listed_axis(step, "scan_output_axes", i - states, results - states), length);
        if (batched && has_rank(stacked))
            stacked->tensor = with_new_axis(step, &stacked->tensor, 0, batch);
    }
}

/* ---- Local functions ---- */

void onnx_call(struct step *step)
{
    const struct onnx_function *function = step->operation->row;
    size_t count = function->body.inputs.count, parameters = count - function->attributes.count;
    EXPECT(step, step->count <= parameters, "it has %zu inputs, but the function takes %zu", step->count, parameters);
    spend(step->ctx, (int64_t)(count + function->attributes.count * step->node->named_count));
    const struct value **inputs = NEW(step->ctx, const struct value *, count);
    for (size_t i = 0; i < parameters; i++)
        inputs[i] = argument(step, i);
    for (size_t i = parameters; i < count; i++) {
        const struct argument *formal = &function->attributes.items[i - parameters];
        const struct value *actual = attribute(step, formal->name);
        inputs[i] = actual ? actual : formal->constant;
    }
    emit_all(step, walk_subgraph(step, &function->body, inputs, count, RUNS), function->body.outputs.count);
}

#define TENSORS "A: plain bfloat16@16 " NARROW_SINCE(19)
#define VALUES TENSORS " sequences@13 optionals@16"

/* clang-format off */
const struct schema_row onnx_control[] = {
    {"If", "cond:bool -> outputs:A+", VALUES, "then_branch:graph! else_branch:graph!", if_else},
    {"Loop", "M:int64(one)? cond:bool(one)? initial:A* -> outputs:A+", VALUES, "body:graph!", loop},
    {"Scan@8", "sequence_lens:int64?@..8 inputs:A+ -> outputs:A+", TENSORS,
     "body:graph! num_scan_inputs:int! directions:ints@..8 scan_input_axes:ints@9 scan_input_directions:ints@9 "
     "scan_output_axes:ints@9 scan_output_directions:ints@9", scan},
    {0},
};
/* clang-format on */
