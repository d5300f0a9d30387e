/* ops/rules/branches.h: what the operators that run subgraphs share, apart from loops. */
#ifndef SHAPED_OPS_RULES_BRANCHES_H
#define SHAPED_OPS_RULES_BRANCHES_H

#include "graph/step.h"

/* The boolean that is true where a number, which may be unknown, is not 0. */
const struct value *truth_of_number(struct step *step, struct dim number);

/* Needs a subgraph, which messages call `name`, to have so many outputs. Returns it. */
const struct graph *need_outputs(struct step *step, const struct graph *graph, const char *name, size_t count);

void emit_all(struct step *step, const struct value *const *values, size_t count);

/* What holds of an output that either of two branches may give. */
const struct value *either_output(struct step *step, size_t index, const struct value *a, const struct value *b);

/* After walk_branches(): emits each output as the branch that runs gives it, or as either may. */
void emit_branches(struct step *step, const struct branching *branching);

#endif
