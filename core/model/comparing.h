/* model/comparing.h: the state of one comparison of two models, which the compat*.c files share.
 *
 * One model has made a promise, and the other is to keep it. Backward the old one promises, forward the new. */
#ifndef SHAPED_MODEL_COMPARING_H
#define SHAPED_MODEL_COMPARING_H

#include "model/judge.h"
#include "model/pairing.h"

struct comparing {
    struct context *ctx;
    struct model *promise, *keeper;
    const char *promise_word, *keeper_word; /* "old" or "new" */
    bool forward;

    /* Inputs and states are those of the openings. Outputs are in copies of the interfaces' lists. */
    struct pairing pairings[ENTRY_WEIGHT];
    const struct entry *promised_outputs, *kept_outputs;

    struct comparison_report report;
    struct table reported;
    int64_t allowance; /* for searching: see tensor/premises.h */
};

/* Some calls of the promise: all of them, those of one enumerated shape, or one. */
struct calls {
    struct comparing *job;
    const struct opening *opening; /* the promise's */
    struct model_call call;
    struct behaviour promised;
    size_t variant;
    bool is_variant; /* the call is that of `variant` */
    bool same_graph;
    bool keeper_is_broken;        /* that has been said. It may be waived, so the rest of its graph still counts. */
    bool decided;                 /* the inputs' sizes decide every name */
    const struct solution *point; /* in a trial */

    VECTOR(struct solution) suspects; /* sizes at which something may be wrong */
    bool worth_trying;
    size_t visits;
};

/* The finding has the promise as `old`. Of those with one verdict, rule, path and `place`, only the first is kept. */
void comparing_report(struct comparing *job, struct finding found, const char *place);

/* Returns false, and reports why, if the keeper's graph runs on no inputs at all. */
bool keeper_runs(struct comparing *job);

/* Holds the keeper to each call that the promise ran. */
void compare_calls(struct comparing *job);

/* The same for some calls, by the two models' cases. It notes in `calls` what is worth a trial. */
void compare_promised(struct calls *calls);

/* Runs the trials of a `struct calls`, until one gives a finding. */
void try_fixed_sizes(struct context *ctx, void *argument);

/* If data decides a size of the output, reports the assumption that it comes out the same in both. */
void assume_same_size(struct comparing *job, const struct entry *promised, const struct entry *kept);

size_t case_count_findings(const struct graph_case *found, const char *rule);

#endif
