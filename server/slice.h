/* server/slice.h: a run of a batch's lines, answered as one task. Both doors cut batches into these. */
#ifndef SHAPED_SERVER_SLICE_H
#define SHAPED_SERVER_SLICE_H

#include "server/budget.h"
#include "server/buffer.h"
#include "server/workers.h"

struct slice {
    struct task task;
    struct file lines; /* those not yet answered; borrowed */
    struct buffer answers;
    int exit_code; /* the worst so far */
    bool broken;   /* the system refused memory for an answer, which is lost */
};

/* Takes the next slice's worth of whole lines off the front of `*lines`. */
struct file slice_cut(struct file *lines);

/* Answers lines, skipping blank ones, until none is left or the answers have grown large: then the caller passes
 * them on, empties them and calls again. `budget`, which may be NULL, is charged for parsing. */
void slice_answer(struct slice *slice, struct context *ctx, struct budget *budget);

/* A problem is worse than a no, and a no worse than "cannot tell". */
int worse_exit_code(int one, int other);

#endif
