/* graph/walk_branch.c: trying a branch, to learn what is wrong with it without reporting its nodes. */
#include "graph/walker.h"
#include "tensor/sum.h"

/* Past this many visits to nodes, subgraphs are walked only as often as they must be. */
enum { CLOSE_LOOK_VISITS = 20000 };

const struct value *const *walk_idle_branch(struct step *step, const struct graph *graph)
{
    struct walk *walk = step->walk;
    struct idle_findings outer = walk->idle;
    walk->idle = (struct idle_findings){0};
    const struct value *const *outputs = walk_subgraph(step, graph, NULL, 0, TRIAL);
    struct idle_findings found = walk->idle;
    walk->idle = outer;
    WELL_FORMED(step, !found.malformed, "node %s (%s) of the branch not taken: %s", node_name(found.malformed),
                found.malformed->op, found.reason);
    if (found.unsound) {
        walk->idle.unsound = outer.unsound ? outer.unsound : found.unsound;
        assume(step, "the branch not taken can be loaded; its check stopped at node %s (%s)", node_name(found.unsound),
               found.unsound->op);
    }
    return outputs;
}

struct supposition {
    struct walk *walk;
    const struct graph *graph;
    struct condition condition;
};

static void walk_supposing(struct context *ctx, void *argument)
{
    const struct supposition *supposition = argument;
    struct walk *walk = supposition->walk;
    descend(ctx);
    if (facts_require(&walk->facts, supposition->condition, NULL) == FACT_HOLDS)
        walk_graph(walk, supposition->graph);
    else
        walk->refusals++; /* no sizes take it */
    ascend(ctx);
}

bool branch_fails(struct step *step, const struct graph *graph, struct condition condition)
{
    struct walk *walk = step->walk;
    if (graph->inputs.count)
        return false;
    size_t refusals = walk->refusals;
    struct idle_findings idle = walk->idle;
    struct fact_mark mark = facts_enter_branch(&walk->facts);
    walk->trials++;
    bool walked = attempt(step->ctx, walk_supposing, &(struct supposition){walk, graph, condition});
    walk->trials--;
    facts_leave_branch(&walk->facts, mark, false);
    if (!walked && !fault_is_algebraic(&step->ctx->fault))
        fail_again(step->ctx);
    bool fails = walk->refusals > refusals;
    walk->refusals = refusals;
    walk->idle = idle;
    return fails;
}

bool can_look_closer(const struct step *step)
{
    return step->walk->position < CLOSE_LOOK_VISITS;
}
