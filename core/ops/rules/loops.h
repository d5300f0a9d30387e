/* ops/rules/loops.h: a body that runs trip after trip, in any operator set.
 *
 * The body is checked once for any trip, with carried values widened until they settle. Where sizes decide the trips,
 * they are counted, by formula or one by one, and what cannot be shown of every trip is "cannot tell". Where data
 * decides them, that is assumed. */
#ifndef SHAPED_OPS_RULES_LOOPS_H
#define SHAPED_OPS_RULES_LOOPS_H

#include "ops/rules/rules.h"

enum {
    /* A loop is followed trip by trip, and a sequence mapped item by item, if there are no more than this many. */
    MAX_UNROLLED = 64,

    /* A loop may have as many more as visit this many nodes. */
    UNROLLED_NODES = 10000,
};

/* What one trip gives. In a trial, any of it may be unknown. */
struct trip {
    const struct value *goes_on; /* a boolean, or a tensor of one; NULL for always */
    const struct value *const *carried, *const *stacked;
};

struct graph_loop {
    struct step *step;
    const struct graph *body;

    /* Walks the body. `number` counts from 0, and may be fresh. */
    struct trip (*walk)(const struct graph_loop *loop, const struct value *number, const struct value *const *carried,
                        enum certainty certainty);
    const void *state; /* for `walk` */

    const struct value *const *first; /* the carried values as they enter */
    size_t carried, stacked;
    const struct value *most;   /* the limit on trips: an integer, or a tensor of one; NULL for none */
    const struct value *starts; /* as `goes_on`, before the first trip */
    bool numbered;              /* what a trip does may depend on its number */
};

struct loop_end {
    struct dim trips;
    const struct value *const *carried;
    const struct value *const *stacked; /* as any one trip gives them */
};

struct loop_end walk_loop(const struct graph_loop *loop);

/* Walks the subgraph that says whether a loop goes on, with as many values as the node has inputs. Needs one boolean.
 */
const struct value *walk_test(struct step *step, const struct graph *test, const struct value *const *carried,
                              enum certainty certainty);

/* The one number in an integer, a boolean, or a tensor of one element; otherwise unknown. */
struct dim number_in(struct step *step, const struct value *value);

/* What a trip takes from a tensor that the loop runs along. `number` is the trip's. */
const struct value *row_for_trip(struct step *step, const struct value *whole, struct tensor row,
                                 const struct value *number, bool reversed);

/* What the trips give, along a new axis. */
struct value *emit_stacked(struct step *step, const struct value *item, int64_t axis, struct dim trips);

#endif
