/* ops/onnx/control.c: operators that run a subgraph: If, Loop, Scan, and calls of local functions. */
#include "ops/onnx/onnx.h"
#include "tensor/layout.h"

static const struct graph *subgraph(struct step *step, const char *name, size_t outputs)
{
    const struct graph *graph = attribute(step, name)->graph;
    WELL_FORMED(step, graph->outputs.count == outputs, "its %s has %zu outputs, but needs %zu", name,
                graph->outputs.count, outputs);
    return graph;
}

static void emit_all(struct step *step, const struct value *const *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        emit(step, values[i]);
}

static bool has_rank(const struct value *value)
{
    return value->kind == VALUE_TENSOR && value->tensor.rank != RANK_UNKNOWN;
}

static enum truth truth_in(const struct value *condition)
{
    if (condition->kind != VALUE_TENSOR || !condition->integers || !dim_is_static(condition->integers[0]))
        return UNKNOWN;
    return truth_of(condition->integers[0].value);
}

static bool ends_with(const struct graph *graph, const char *op)
{
    return graph->nodes.count && !strcmp(graph->nodes.items[graph->nodes.count - 1].op, op);
}

static const struct value *branch_test(struct step *step, const struct graph *then, const struct graph *otherwise)
{
    struct dim indicator = integer_input(step, 0, 0);
    if (dim_is_unknown(indicator) || dim_has_fresh(indicator))
        return value_bool(UNKNOWN);
    struct comparison test = test_of(step, indicator), opposite = comparison_opposite(step->ctx, test);
    /* An exporter squeezes a dynamic axis with a branch for size 1, which is as unusual here as in Squeeze itself. */
    if (ends_with(then, "Squeeze") && ends_with(otherwise, "Identity") && otherwise->nodes.count == 1)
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
    const struct graph *then = subgraph(step, "then_branch", count), *otherwise = subgraph(step, "else_branch", count);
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
        if (!branching.runs[0] || !branching.runs[1]) {
            emit(step, branching.runs[0] ? first : second);
            continue;
        }
        const struct value *joined = value_join(step->ctx, first, second);
        WELL_FORMED(step, joined, differs, i, first, second);
        if (opset(step) < 11 && has_rank(first) && has_rank(second))
            need_same_shape(step, &first->tensor, &second->tensor);
        emit(step, joined);
    }
}

/* Emits a value that the body gives on each trip, with a new axis for the trips. */
static void emit_stacked(struct step *step, const struct value *item, int64_t axis, struct dims trips)
{
    EXPECT(step, item->kind == VALUE_TENSOR, "a scan output must be a tensor, but is %V", item);
    struct tensor tensor = item->tensor;
    for (int i = trips.count - 1; i >= 0 && tensor.rank != RANK_UNKNOWN; i--) {
        int at = wrap_axis(step, axis, tensor.rank + 1, "scan_output_axes");
        tensor = unsqueeze_shape(step, &tensor, (axis_set)1 << at);
        tensor = with_size(step, &tensor, at, trips.items[i]);
    }
    emit_tensor(step, tensor);
}

/* ---- Loop ---- */

struct loop {
    struct step *step;
    const struct graph *body;
    size_t count;                /* of the body's inputs: the trip's number, the condition, and what is carried */
    const struct value **inputs; /* for the next walk. The body's output i becomes input i + 1. */
};

/* Sets the trip's number or the condition: a scalar, or a vector of one if the body declares it so. */
static void set_control(struct loop *loop, size_t index, enum dtype dtype, struct dim number)
{
    static const struct dim one = {1};
    struct context *ctx = loop->step->ctx;
    const struct type *declared = index < loop->body->inputs.count ? loop->body->inputs.items[index]->declared : NULL;
    bool vector = declared && declared->kind == KIND_TENSOR && declared->tensor.rank == 1;
    struct value *value = value_tensor(ctx, (struct tensor){dtype, vector, &one});
    value->integers = dim_is_unknown(number) ? NULL : scratch_copy(ctx, &number, sizeof number);
    loop->inputs[index] = value;
}

/* The number of any one trip, in a form which shows that it is below the most that are made. */
static struct dim any_trip(struct step *step)
{
    struct context *ctx = step->ctx;
    struct dim most = given(step, 0) ? integer_input(step, 0, 0) : dim_unknown();
    if (dim_is_unknown(most) || holds(step, most, AT_LEAST, dim_of(1)) != YES)
        return dim_unknown();
    struct dim last = dim_sub(ctx, most, dim_of(1));
    if (dim_is_static(last))
        return last.value ? dim_fresh(ctx, (struct range){0, last.value}) : last;
    return dim_min(ctx, any_size(step), last);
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

static struct loop loop_start(struct step *step)
{
    size_t count = step->count;
    WELL_FORMED(step, count >= 2, "it needs inputs M and cond, though their names may be empty");
    EXPECT(step, step->node->output_count >= count - 2, "it carries %zu values, but has only %zu outputs", count - 2,
           step->node->output_count);
    struct loop loop = {step, subgraph(step, "body", step->node->output_count + 1), count,
                        NEW(step->ctx, const struct value *, count)};
    set_control(&loop, 0, DTYPE_INT64, any_trip(step));
    set_control(&loop, 1, DTYPE_BOOL, dim_of(1)); /* the body runs only while it holds */
    for (size_t i = 2; i < count; i++)
        loop.inputs[i] = argument(step, i);
    return loop;
}

/* Whether there is a first trip. If sizes decide that, each side is a case. */
static bool surely_starts(struct step *step)
{
    struct dim most = integer_input(step, 0, 1), goes = integer_input(step, 1, 1);
    return choose(step, (struct comparison){most, AT_LEAST, dim_of(1)}) == YES && !dim_is_unknown(goes) &&
           choose(step, test_of(step, goes)) == YES;
}

/* How many trips are made. Without a condition of its own, ONNX Runtime still heeds the body's. */
static struct dim trip_count(struct step *step, const struct value *goes_on)
{
    WELL_FORMED(step, held_dtype(goes_on) == DTYPE_BOOL && goes_on->kind == VALUE_TENSOR,
                "the body's first output must be a bool tensor, but is %V", goes_on);
    enum truth starts = holds(step, integer_input(step, 1, 1), AT_LEAST, dim_of(1));
    struct dim most = given(step, 0) ? settled(step, integer_input(step, 0, 0)) : dim_unknown();
    if (starts == NO || holds(step, most, AT_MOST, dim_of(0)) == YES)
        return dim_of(0);
    if (starts == YES && truth_in(goes_on) == YES && !dim_is_unknown(most))
        return larger_of(step, most, dim_of(0));
    return size_from(step, dim_unknown(), surely_starts(step), "the number of trips");
}

/* The body's outputs on one trip. What it stacks must be as on an `earlier` one, if that is not NULL. */
static const struct value *const *walk_trip(struct loop *loop, struct dim number, const struct value *const *earlier,
                                            enum certainty certainty)
{
    struct step *step = loop->step;
    set_control(loop, 0, DTYPE_INT64, number);
    const struct value *const *outputs = walk_subgraph(step, loop->body, loop->inputs, loop->count, certainty);
    for (size_t i = loop->count - 1; earlier && i < loop->body->outputs.count; i++) {
        if (!has_rank(earlier[i]) || !has_rank(outputs[i]))
            continue;
        static const char differs[] =
            "the body's output %zu is %V on one trip and %V on another, so it cannot be stacked";
        const struct tensor *a = &earlier[i]->tensor, *b = &outputs[i]->tensor;
        EXPECT(step, a->rank == b->rank, differs, i, earlier[i], outputs[i]);
        for (int axis = 0; axis < a->rank; axis++)
            need_that(step, a->shape[axis], EQUAL, b->shape[axis], differs, i, earlier[i], outputs[i]);
    }
    return outputs;
}

/* The body's outputs on the last of the first `trips` trips. */
static const struct value *const *unroll(struct step *step, int64_t trips, enum certainty certainty)
{
    struct loop loop = loop_start(step);
    const struct value *const *outputs = NULL;
    for (int64_t trip = 0; trip < trips; trip++) {
        outputs = walk_trip(&loop, dim_of(trip), outputs, certainty);
        for (size_t i = 2; i < loop.count; i++)
            loop.inputs[i] = outputs[i - 1];
    }
    return outputs;
}

/* A size that each trip adds the same to is the first plus so much for each trip. Otherwise it is `last`. */
static struct dim grown(struct step *step, struct dim first, struct dim before, struct dim after, struct dim trips,
                        struct dim last)
{
    if (!dim_has_fresh(last) || dim_is_unknown(first))
        return last;
    struct dim growth = settled(step, dim_sub(step->ctx, after, before));
    return dim_has_fresh(growth) || dim_is_unknown(growth)
               ? last
               : dim_add(step->ctx, first, dim_mul(step->ctx, growth, trips));
}

/* What a carried value ends as, given what the body makes of it on any trip. */
static const struct value *final_value(const struct loop *loop, size_t index, const struct value *after,
                                       struct dim trips)
{
    struct step *step = loop->step;
    const struct value *first = argument(step, index), *before = loop->inputs[index];
    struct value last = *(holds(step, trips, AT_LEAST, dim_of(1)) == YES ? after : dim_is(trips, 0) ? first : before);
    /* It is of the kind that the body gives, even if it started as an optional. */
    if (last.kind == VALUE_OPTIONAL && after->kind != VALUE_OPTIONAL)
        return last.element;
    if (last.kind == VALUE_SEQUENCE && before->kind == VALUE_SEQUENCE && after->kind == VALUE_SEQUENCE)
        last.length = grown(step, length_of(first), before->length, after->length, trips, last.length);
    if (has_rank(before) && has_rank(after) && before->tensor.rank == after->tensor.rank) {
        struct dim *shape = copy_of_shape(step, &last.tensor);
        for (int axis = 0; axis < last.tensor.rank; axis++)
            shape[axis] = grown(step, first->tensor.shape[axis], before->tensor.shape[axis], after->tensor.shape[axis],
                                trips, shape[axis]);
        last.tensor.shape = shape;
    }
    return value_copy(step->ctx, last);
}

/* Of trips that differ and cannot all be followed, follows the first two and the last, where they surely run. `any` is
 * what the body gives on any trip. */
static void sample_trips(const struct loop *loop, const struct value *const *any, struct dim trips)
{
    struct step *step = loop->step;
    if (!surely_starts(step) || !can_look_closer(step))
        return;
    const struct value *const *early = unroll(step, holds(step, trips, AT_LEAST, dim_of(2)) == YES ? 2 : 1, AGAIN);
    if (dim_has_fresh(trips))
        return;
    struct dim number = settled(step, dim_sub(step->ctx, trips, dim_of(1)));
    struct loop last = loop_start(step);
    for (size_t i = 2; i < loop->count; i++)
        last.inputs[i] = has_rank(loop->inputs[i]) ? final_value(loop, i, any[i - 1], number) : loop->inputs[i];
    walk_trip(&last, number, early, AGAIN);
}

static void loop(struct step *step)
{
    enum certainty certainty = surely_starts(step) ? RUNS : MAY_RUN;
    struct loop loop = loop_start(step);
    bool widened = settle_carried(step, loop.body, loop.inputs, loop.count, 2, 1, loop.count - 2);
    bool idle = holds(step, integer_input(step, 0, 1), AT_MOST, dim_of(0)) == YES ||
                dim_is(settled(step, integer_input(step, 1, 1)), 0);
    const struct value *const *outputs = idle ? walk_idle_body(step, loop.body, loop.inputs, loop.count) : NULL;
    for (size_t i = 0; outputs && i < loop.body->outputs.count; i++)
        if (outputs[i]->kind == VALUE_UNKNOWN)
            cannot_tell(step, "it makes no trip, and its body does not fit, so the types of its outputs are not known");
    size_t mark = step_mark(step);
    if (!outputs)
        outputs = walk_subgraph(step, loop.body, loop.inputs, loop.count, certainty);
    struct dim trips = trip_count(step, outputs[0]);
    bool varies = !dim_is(trips, 0) && (widened || reads(step->ctx, loop.body, loop.body->inputs.items[0]));
    bool unrolled = varies && dim_is_static(trips) && can_look_closer(step) &&
                    trips.value <= ONNX_MAX_UNROLLED + ONNX_UNROLLED_NODES / (1 + (int64_t)loop.body->nodes.count);
    /* What was assumed of any trip is for data to decide only if data decides how many there are. */
    if (unrolled || (varies && !dim_has_fresh(trips)))
        revise_assumptions(step, mark, unrolled);
    if (unrolled)
        outputs = unroll(step, trips.value, AGAIN);
    else if (varies)
        sample_trips(&loop, outputs, trips);
    for (size_t i = 2; i < loop.count; i++) {
        emit(step, unrolled ? outputs[i - 1] : final_value(&loop, i, outputs[i - 1], trips));
        if (!unrolled && !dim_has_fresh(trips) && !step->reads_data_size &&
            value_has_fresh_size(step->outputs.items[i - 2]))
            no_formula(step);
    }
    for (size_t i = loop.count - 1; i < loop.body->outputs.count; i++)
        emit_stacked(step, outputs[i], 0, DIMS(trips));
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

static void need_same_state(struct step *step, const struct value *before, const struct value *after)
{
    WELL_FORMED(step, after->kind == VALUE_TENSOR && held_dtype(after) == held_dtype(before),
                "a state enters the body as %V, but leaves it as %V", before, after);
    if (has_rank(after))
        need_same_shape(step, &before->tensor, &after->tensor);
}

/* Opset 8 has the lengths of the sequences as its first input, and a batch axis on every other. */
static void scan(struct step *step)
{
    bool batched = opset(step) < 9;
    size_t count = step->count - batched, scans = (size_t)positive_attribute(step, "num_scan_inputs", 0).value;
    EXPECT(step, scans <= count, "num_scan_inputs is %zu, but there are only %zu inputs", scans, count);
    size_t states = count - scans, results = step->node->output_count;
    EXPECT(step, results >= states, "it has %zu states, but only %zu outputs", states, results);
    struct dim lengths[] = {dim_unknown(), dim_unknown()}; /* of the batch and of the scan */
    const struct value **inputs = NEW(step->ctx, const struct value *, count);
    for (size_t i = 0; i < count; i++) {
        const struct tensor *input = tensor_argument(step, i + batched);
        struct tensor item = batched ? scanned(step, input, 0, &lengths[0]) : *input;
        if (i >= states)
            item = scanned(step, batched ? &item : input, listed_axis(step, "scan_input_axes", i - states, scans),
                           &lengths[1]);
        inputs[i] = value_tensor(step->ctx, item);
    }
    const struct value *const *outputs = walk_subgraph(step, subgraph(step, "body", results), inputs, count, RUNS);
    for (size_t i = 0; i < states; i++) {
        need_same_state(step, inputs[i], outputs[i]);
        emit_tensor(step, *tensor_argument(step, i + batched));
    }
    for (size_t i = states; i < results; i++)
        emit_stacked(step, outputs[i], listed_axis(step, "scan_output_axes", i - states, results - states),
                     (struct dims){1 + batched, lengths + !batched});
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
