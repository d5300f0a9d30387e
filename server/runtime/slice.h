/* server/runtime/slice.h: a run of a batch's lines, answered as one task. The daemon and the command use it. */
#ifndef SHAPED_SERVER_RUNTIME_SLICE_H
#define SHAPED_SERVER_RUNTIME_SLICE_H

#include "server/runtime/budget.h"
#include "server/runtime/buffer.h"
#include "server/runtime/workers.h"

enum {
    SLICE_SIZE = 32 << 10,
    /* The most that a slice holds of answers that are too small to be charged one by one. */
    SLICE_ANSWERS = 256 << 10,
};

struct batch_slice {
    struct task task;
    struct file lines;     /* those not yet answered; borrowed */
    const char *root;      /* the folder whose files they may name, or NULL */
    struct budget *budget; /* charged for large answers; may be NULL */
    struct buffer answers;
    size_t charged;
    int exit_code; /* the worst so far */
    bool broken;   /* the system refused memory for an answer, which is lost */
};

/* Takes the next slice's worth of whole lines off the front of `*lines`. */
struct file slice_cut(struct file *lines);

/* Answers lines, skipping blank ones, until none is left or the answers have grown large: then the caller passes
 * them on, clears them and calls again. */
void slice_answer(struct batch_slice *slice, struct context *ctx);

/* Frees the answers and what was charged for them. */
void slice_clear(struct batch_slice *slice);

/* A problem is worse than a no, and a no worse than "cannot tell". */
int worse_exit_code(int one, int other);

#endif
