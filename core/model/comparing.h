/* model/comparing.h: the state of one comparison of two models, which compat.c and compat_calls.c share.
 *
 * One model has made a promise, and the other is to keep it. Backward, the old one promises; forward, the new one does.
 */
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

/* The finding was made with the promise as `old`. Of those with one verdict, rule, path and `place`, the first speaks.
 */
void comparing_report(struct comparing *job, struct finding found, const char *place);

/* Returns false, and reports why, if the keeper's graph runs on no inputs at all. */
bool keeper_runs(struct comparing *job);

/* Holds the keeper to each call that the promise ran. */
void compare_calls(struct comparing *job);

#endif
