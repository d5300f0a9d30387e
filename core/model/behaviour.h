/* model/behaviour.h: the one judgement: what a model does with a call. verify, fits and compat only word it.
 *
 * A file's graph is walked at the call's inputs. A saved interface has its cases rewritten in the call's names, and
 * says "cannot tell" where they do not reach. One that was written by hand has one case, at its word. */
#ifndef SHAPED_MODEL_BEHAVIOUR_H
#define SHAPED_MODEL_BEHAVIOUR_H

#include "model/model.h"
#include "tensor/binder.h"

/* The rule of a call that a graph refuses, and of a saved interface that lacks what an answer needs. */
#define RULE_CONDITION "input-condition"
#define RULE_OUTDATED "interface-outdated"

/* What is passed for each of an opening's inputs, and what that makes of its names. An unbound name stays. */
struct model_call {
    const struct walk_input *inputs;
    struct binder *binder;
    struct solution fixed; /* the names that are fixed in the graph's own arguments too */
};

/* The call that leaves every name open, but for those that a binder, which may be NULL, has bound. */
struct model_call call_of_names(struct context *ctx, const struct opening *opening, struct binder *binder);

enum walk_wish {
    WITH_DECLARATIONS = 1 << 0,
    WITH_BYTES = 1 << 1,
    WITH_VALUES = 1 << 2,
    WITH_PRODUCTS = 1 << 3,
    WITH_ACTIVATIONS = 1 << 4
};

/* In the call's names. The wishes count only for a file. */
struct behaviour behaviour_at(struct context *ctx, struct model *model, const struct model_call *call, unsigned wishes);

/* The same, from what the model does at open sizes. Its refusals name the condition that the call fails. */
struct behaviour behaviour_by_formulas(struct context *ctx, struct model *model, const struct model_call *call);

/* The second where it leaves nothing open, and otherwise the first: for one of many calls. */
struct behaviour behaviour_briefly(struct context *ctx, struct model *model, const struct model_call *call);

/* In the opening's names. */
struct behaviour behaviour_when_open(struct context *ctx, struct model *model, unsigned wishes);

/* An output as callers meet it: as it was inferred, and where that says nothing, as it is declared.
 * NULL if a declared size comes out negative. */
const struct type *output_at(struct context *ctx, struct model *model, const struct model_call *call,
                             const struct graph_case *found, size_t index);

/* The number that an integer output is, in the call's names; NULL if the interface has no formula for it. */
const struct dim *output_value_at(struct context *ctx, struct model *model, const struct model_call *call,
                                  size_t index);

/* Adds what stops the model's runtime from loading it. Returns what a runtime must be, in words, or NULL. */
const char *behaviour_loads(struct context *ctx, const struct model *model, const struct behaviour *behaviour,
                            finding_vector *findings);

/* The finding about a model that is `outdated`. */
struct finding outdated_finding(struct context *ctx, const struct model *model);

/* The first error that stops a case's run, or NULL. */
const struct finding *case_refusal(const struct graph_case *found);

/* The first case that may run. If none does, the one with the fewest errors, which speaks for all. */
const struct graph_case *leading_case(const struct behaviour *behaviour);

/* NO if no case runs, and UNKNOWN if one was not wholly checked. */
enum truth behaviour_runs(const struct behaviour *behaviour);

/* ---- Guards (guards.c) ---- */

/* The node at which a guard is listed. */
#define GUARDS_NODE "(guards)"

/* Sorts guards into conditions and those left over, which are rewritten in the call's names. Adds a finding for each
 * that cannot be read. */
name_vector guards_at(struct context *ctx, const name_vector *guards, dim_lookup *lookup, void *state,
                      requirement_vector *conditions, finding_vector *findings);

/* The text with each name that `lookup` changes replaced. */
const char *guard_renamed(struct context *ctx, const char *guard, dim_lookup *lookup, void *state);

/* Whether it only guards against more than 2^31 elements. */
bool guard_is_minor(const char *guard);

#endif
