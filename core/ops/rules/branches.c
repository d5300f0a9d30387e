/* ops/rules/branches.c: the tests and the outputs of subgraphs. */
#include "ops/rules/branches.h"

const struct value *truth_of_number(struct step *step, struct dim number)
{
    if (!dim_has_formula(number))
        return value_bool(UNKNOWN);
    return value_condition(step->ctx, (struct condition){1, {test_of(step, number)}});
}

const struct graph *need_outputs(struct step *step, const struct graph *graph, const char *name, size_t count)
{
    WELL_FORMED(step, graph->outputs.count == count, "its %s has %zu outputs, but needs %zu", name,
                graph->outputs.count, count);
    return graph;
}

void emit_all(struct step *step, const struct value *const *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        emit(step, values[i]);
}

const struct value *either_output(struct step *step, size_t index, const struct value *a, const struct value *b)
{
    const struct value *joined = value_join(step->ctx, a, b);
    WELL_FORMED(step, joined, "output %zu is %V in one branch, but %V in another", index, a, b);
    return joined;
}

void emit_branches(struct step *step, const struct branching *branching)
{
    const struct value *const *first = branching->outputs[0], *const *second = branching->outputs[1];
    for (size_t i = 0; i < branching->graphs[0]->outputs.count; i++)
        emit(step, !branching->runs[1]   ? first[i]
                   : !branching->runs[0] ? second[i]
                                         : either_output(step, i, first[i], second[i]));
}
