/* ops/torch/control.c: items of lists, and PyTorch's higher-order operators, which hold subgraphs. */
#include "ops/rules/positions.h"
#include "ops/rules/rules.h"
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

static void call(struct step *step, const struct graph *body, value_vector operands)
{
    const struct value *const *results = walk_subgraph(step, body, operands.items, operands.count, RUNS);
    for (size_t i = 0; i < body->outputs.count; i++)
        emit(step, results[i]);
}

/* Flags, a body, and then its operands. */
void torch_wrap(struct step *step)
{
    size_t at = 0;
    while (at + 1 < step->count && argument(step, at)->kind != VALUE_GRAPH)
        at++;
    call(step, graph_argument(step, at), operands_from(step, at + 1));
}

static const struct value *truth_of_tensor(struct step *step, const struct value *predicate)
{
    EXPECT(step, predicate->kind == VALUE_TENSOR, "the predicate must be a boolean or a tensor, but is %V", predicate);
    for (int i = 0; i < predicate->tensor.rank; i++)
        need_that(step, predicate->tensor.shape[i], EQUAL, dim_of(1), "the predicate must have one element, but is %V",
                  predicate);
    const struct positions *known = predicate->tensor.dtype == DTYPE_BOOL ? positions_of(step, predicate) : NULL;
    if (!known || !dim_same(known->least, known->most))
        return value_bool(UNKNOWN);
    return value_condition(step->ctx, (struct condition){1, {test_of(step, known->least)}});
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
    const struct value *const *a = branching.outputs[!branching.runs[0]], *const *b =
                                                                              branching.outputs[branching.runs[1]];
    for (size_t i = 0; i < count; i++) {
        const struct value *either = value_join(step->ctx, a[i], b[i]);
        EXPECT(step, either, "output %zu is %V in one branch, and %V in the other", i, a[i], b[i]);
        emit(step, either);
    }
}

/* The test, the body, the carried values, and further operands. */
void torch_while_loop(struct step *step)
{
    const struct graph *test = graph_argument(step, 0), *body = graph_argument(step, 1);
    value_vector operands = operands_from(step, 2);
    EXPECT(step, body->outputs.count <= operands.count, "the body gives %zu values, but takes only %zu",
           body->outputs.count, operands.count);
    settle_carried(step, body, operands.items, operands.count, 0, 0, body->outputs.count);
    walk_subgraph(step, test, operands.items, operands.count, MAY_RUN);
    walk_subgraph(step, body, operands.items, operands.count, MAY_RUN);
    for (size_t i = 0; i < body->outputs.count; i++)
        emit(step, operands.items[i]);
}

/* Puts a row of each tensor in place of the operands from `first` on. Returns how many rows they have. */
static struct dim take_rows(struct step *step, struct tensors tensors, value_vector operands, size_t first)
{
    EXPECT(step, tensors.count && operands.items, "it needs a tensor to run along");
    struct dim length = dim_unknown();
    for (size_t i = 0; i < tensors.count; i++) {
        EXPECT(step, tensors.items[i], "it cannot run along None");
        need_rank(step, tensors.items[i], 1, MAX_RANK);
        length = need_same_size(step, tensors.items[0], 0, tensors.items[i], 0);
        struct tensor row = reduce_shape(step, tensors.items[i], 1, false);
        row.strides = tensors.items[i]->strides ? tensors.items[i]->strides + 1 : NULL;
        operands.items[first + i] = value_tensor(step->ctx, row);
    }
    return length;
}

/* Runs the body once for each row of a list of tensors, which follows the carried values among the operands. It gives
 * those anew, and then rows to be stacked. */
static void run_along(struct step *step, size_t carried, struct tensors tensors)
{
    struct context *ctx = step->ctx;
    const struct graph *body = graph_argument(step, 0);
    value_vector operands = operands_from(step, 1);
    struct dim length = take_rows(step, tensors, operands, carried);
    EXPECT(step, carried <= body->outputs.count, "it carries %zu values, but the body gives only %zu", carried,
           body->outputs.count);
    settle_carried(step, body, operands.items, operands.count, 0, 0, carried);
    const struct value *const *rows = walk_subgraph(step, body, operands.items, operands.count, RUNS);
    for (size_t i = 0; i < carried; i++)
        emit(step, rows[i]);
    for (size_t i = carried; i < body->outputs.count; i++) {
        if (rows[i]->kind != VALUE_TENSOR || rows[i]->tensor.rank == RANK_UNKNOWN)
            cannot_tell(step, "its body gives %V, which cannot be stacked", rows[i]);
        struct tensor one = unsqueeze_shape(step, &rows[i]->tensor, 1);
        emit_tensor(step, value_laid_out(ctx, value_tensor(ctx, with_size(step, &one, 0, length)))->tensor);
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
