/* model/cost.h: what a graph computes and holds, as formulas in the sizes that are left open. It lives in scratch. */
#ifndef SHAPED_MODEL_COST_H
#define SHAPED_MODEL_COST_H

#include "model/judge.h"

/* An operator, or the modules whose names differ only in numbers. */
struct cost_part {
    const char *name;
    size_t count; /* of nodes, or of modules */
    struct dim flops;
    double share; /* of all flops, at the cost's `sample` */
};

typedef VECTOR(struct cost_part) part_vector;

/* The activations that are in use while a node runs. */
struct memory_step {
    const struct node *node; /* NULL for the inputs alone */
    int64_t bytes;
};

struct cost_question {
    size_vector fixed;
    int64_t budget;    /* in bytes, for the parameters and the peak together; 0 for none */
    const char *solve; /* the size to make as large as the budget allows; NULL for the only one that is open */
    bool with_memory;
};

struct cost {
    struct summary summary;
    struct model_call call;

    /* Each amount is the greatest of its sizes. It has none if it is not known. */
    dim_vector flops, parameter_bytes, peak_activation_bytes, state_bytes;
    bool flops_are_most; /* data or the sizes choose between counts, and this is the greater */

    part_vector operators, modules;    /* of the usual case, the costliest first */
    struct dim sample_peak;            /* the formula of the peak that is highest at the sample */
    const struct node *peak_node;      /* or NULL */
    struct solution sample;            /* the open sizes at which parts and peaks are compared */
    VECTOR(struct memory_step) memory; /* at the sample, for each node that makes a tensor; if wanted and known */

    const char *solved; /* the name, or NULL if no size was found */
    int64_t largest, largest_bytes;
};

/* The model must have a program. */
struct cost model_cost(struct context *ctx, struct model *model, struct cost_question question);

/* Adds a finding if the budget is not met, or else sets `largest`. (budget.c) */
void cost_meet_budget(struct context *ctx, struct model *model, struct cost_question question, struct cost *cost);

#endif
