/* ops/torch/control.c: items of lists, and PyTorch's higher-order operators, which hold subgraphs. */
#include "ops/rules/branches.h"
#include "ops/rules/loops.h"
#include "ops/rules/positions.h"
#include "ops/torch/torch.h"

typedef VECTOR(const struct value *) value_vector;

void torch_get_item(struct step *step)
{
    const struct value *whole = argument(step, 0);
    if (whole->kind == VALUE_SEQUENCE) {
        emit(step, whole->element);
        return;
    }
    if (whole->kind != VALUE_LIST)
        cannot_tell(step, "it has a rule for lists only, and %A is %V", 0, whole);
    int64_t index = int_argument(step, 1), count = (int64_t)whole->count;
    EXPECT(step, index >= -count && index < count, "index %l is out of range: %A has %l items", index, 0, count);
    emit(step, whole->items[index < 0 ? index + count : index]);
}

/* ---- Subgraphs ---- */

static const struct graph *graph_argument(struct step *step, size_t index)
{
    EXPECT(step, argument(step, index)->kind == VALUE_GRAPH, "%A must be a subgraph", (int)index);
    return argument(step, index)->graph;
}

/* The arguments from `first` on, with lists flattened and names left out. */
static value_vector operands_from(struct step *step, size_t first)
{
    value_vector operands = {0};
    for (size_t i = first; i < step->count; i++) {
        const struct value *value = step->arguments[i];
        for (size_t j = 0; value->kind == VALUE_LIST && j < value->count; j++)
            PUSH(step->ctx, &operands, value->items[j]);
        if (value->kind != VALUE_LIST && value->kind != VALUE_STRING)
            PUSH(step->ctx, &operands, value);
    }
    return operands;
}

/* Flags, a body, and then its operands. */
void torch_wrap(struct step *step)
{
    size_t at = 0;
    while (at + 1 < step->count && argument(step, at)->kind != VALUE_GRAPH)
        at++;
    const struct graph *body = graph_argument(step, at);
    value_vector operands = operands_from(step, at + 1);
    emit_all(step, walk_subgraph(step, body, operands.items, operands.count, RUNS), body->outputs.count);
}

static const struct value *truth_of_tensor(struct step *step, const struct value *predicate)
{
    EXPECT(step, predicate->kind == VALUE_TENSOR, "the predicate must be a boolean or a tensor, but is %V", predicate);
    for (int i = 0; i < predicate->tensor.rank; i++)
        need_that(step, predicate->tensor.shape[i], EQUAL, dim_of(1), "the predicate must have one element, but is %V",
                  predicate);
    const struct positions *known = predicate->tensor.dtype == DTYPE_BOOL ? positions_of(step, predicate) : NULL;
    return truth_of_number(step, known && dim_same(known->least, known->most) ? known->least : dim_unknown());
}

/* The predicate, the two branches, and their operands. */
void torch_cond(struct step *step)
{
    const struct value *predicate = argument(step, 0);
    value_vector operands = operands_from(step, 3);
    struct branching branching = {{graph_argument(step, 1), graph_argument(step, 2)},
                                  predicate->kind == VALUE_BOOL ? predicate : truth_of_tensor(step, predicate),
                                  operands.items,
                                  operands.count};
    size_t count = branching.graphs[0]->outputs.count;
    EXPECT(step, count == branching.graphs[1]->outputs.count, "one branch gives %zu outputs, and the other %zu", count,
           branching.graphs[1]->outputs.count);
    walk_branches(step, &branching);
    emit_branches(step, &branching);
}

/* ---- Loops ---- */

/* The operands start with the carried values, and then the tensors that the loop runs along. */
struct loop_operands {
    value_vector all;
    const struct tensor *rows; /* of those tensors */
    size_t row_count;
    const struct graph *test; /* or NULL */
};

static const struct value *const *walk_with(const struct graph_loop *loop, const struct graph *graph,
                                            const struct value *number, const struct value *const *carried,
                                            enum certainty certainty)
{
    const struct loop_operands *operands = loop->state;
    const struct value **inputs = NEW(loop->step->ctx, const struct value *, operands->all.count);
    for (size_t i = 0; i < operands->all.count; i++) {
        inputs[i] = i < loop->carried ? carried[i] : operands->all.items[i];
        if (i >= loop->carried && i - loop->carried < operands->row_count)
            inputs[i] = row_for_trip(loop->step, inputs[i], operands->rows[i - loop->carried], number, false);
    }
    return walk_subgraph(loop->step, graph, inputs, operands->all.count, certainty);
}

static const struct value *goes_on(const struct graph_loop *loop, const struct value *const *carried,
                                   enum certainty certainty)
{
    const struct loop_operands *operands = loop->state;
    return operands->test ? walk_with(loop, operands->test, NULL, carried, certainty)[0] : NULL;
}

static struct trip walk_trip(const struct graph_loop *loop, const struct value *number,
                             const struct value *const *carried, enum certainty certainty)
{
    const struct value *const *after = walk_with(loop, loop->body, number, carried, certainty);
    return (struct trip){goes_on(loop, after, retest_certainty(loop->step, certainty)), after, after + loop->carried};
}

/* The test, the body, the carried values, and further operands. */
void torch_while_loop(struct step *step)
{
    struct loop_operands operands = {operands_from(step, 2), .test = graph_argument(step, 0)};
    const struct graph *body = graph_argument(step, 1);
    EXPECT(step, operands.test->outputs.count == 1, "the test must give one value, but gives %zu",
           operands.test->outputs.count);
    EXPECT(step, body->outputs.count <= operands.all.count, "the body gives %zu values, but takes only %zu",
           body->outputs.count, operands.all.count);
    struct graph_loop loop = {step, body, walk_trip, &operands, operands.all.items, body->outputs.count};
    loop.starts = goes_on(&loop, loop.first, RUNS);
    emit_all(step, walk_loop(&loop).carried, loop.carried);
}

/* Fills in a row of each tensor. Returns how many rows they have. */
static struct dim take_rows(struct step *step, struct tensors tensors, struct tensor *rows)
{
    EXPECT(step, tensors.count, "it needs a tensor to run along");
    struct dim length = dim_unknown();
    for (size_t i = 0; i < tensors.count; i++) {
        EXPECT(step, tensors.items[i], "it cannot run along None");
        need_rank(step, tensors.items[i], 1, MAX_RANK);
        length = need_same_size(step, tensors.items[0], 0, tensors.items[i], 0);
        rows[i] = reduce_shape(step, tensors.items[i], 1, false);
        rows[i].strides = tensors.items[i]->strides ? tensors.items[i]->strides + 1 : NULL;
    }
    return length;
}

/* Runs the body once for each row of a list of tensors, which follows the carried values among the operands. It gives
 * those anew, and then rows to be stacked. */
static void run_along(struct step *step, size_t carried, struct tensors tensors)
{
    struct context *ctx = step->ctx;
    const struct graph *body = graph_argument(step, 0);
    struct tensor *rows = NEW(ctx, struct tensor, tensors.count);
    struct dim length = take_rows(step, tensors, rows);
    struct loop_operands operands = {operands_from(step, 1), rows, tensors.count};
    EXPECT(step, carried <= body->outputs.count, "it carries %zu values, but the body gives only %zu", carried,
           body->outputs.count);
    struct graph_loop loop = {step,
                              body,
                              walk_trip,
                              &operands,
                              operands.all.items,
                              carried,
                              body->outputs.count - carried,
                              .most = value_int(ctx, length)};
    for (size_t i = 0; carried + i < operands.all.count && i < tensors.count; i++)
        loop.numbered |= value_is_computed(operands.all.items[carried + i]);
    struct loop_end end = walk_loop(&loop);
    emit_all(step, end.carried, carried);
    for (size_t i = 0; i < loop.stacked; i++) {
        const struct value *row = end.stacked[i];
        if (!has_rank(row))
            cannot_tell(step, "its body gives %V, which cannot be stacked", row);
        struct value *stacked = emit_stacked(step, row, 0, length);
        stacked->tensor.strides = NULL;
        stacked->tensor = value_laid_out(ctx, stacked)->tensor;
    }
}

/* The body, the tensors whose first axis it runs along, and further operands. */
void torch_map(struct step *step)
{
    run_along(step, 0, tensors_argument(step, 1));
}

/* The same, with the carried values after the body. */
void torch_scan(struct step *step)
{
    size_t carried = tensors_argument(step, 1).count;
    run_along(step, carried, tensors_argument(step, 2));
}
