/* ops/rules/positions.h: following long integer tensors by their least and greatest elements, so that a table or a
 * cache which positions overrun gives a condition such as `seq <= 1024`.
 *
 * A function that makes positions returns NULL if nothing is known of them. Only the last two refuse a node. */
#ifndef SHAPED_OPS_RULES_POSITIONS_H
#define SHAPED_OPS_RULES_POSITIONS_H

#include "ops/rules/contents.h"
#include "ops/rules/rules.h"

/* Of an integer, or of a tensor by its contents or its positions. */
const struct positions *positions_of(struct step *step, const struct value *value);

const struct positions *positions_constant(struct step *step, struct dim element);
const struct positions *positions_range(struct step *step, struct dim start, struct dim length, struct dim stride);

enum movement {
    MOVE_RESHAPES,   /* the same elements in the same order */
    MOVE_REARRANGES, /* each at least once; those along a single axis keep their order */
    MOVE_REORDERS,   /* each once, in any order */
    MOVE_PICKS,      /* some of them */
};

const struct positions *positions_moved(struct step *step, const struct value *from, const struct tensor *result,
                                        enum movement movement);

/* Gives them to a result, unless it has contents. */
void move_positions(struct step *step, struct value *result, const struct value *from, enum movement movement);

/* Of a slice along one axis of `input`, whose own are `known`. */
const struct positions *positions_sliced(struct step *step, const struct positions *known, const struct tensor *input,
                                         int axis, struct slice part, struct dim stride);

/* Of tensors that are joined along an axis, which is their rank if they are stacked along a new last one. */
const struct positions *positions_joined(struct step *step, const struct value *const *parts, size_t count, int axis);

/* Of the elements at one index of the last axis. */
const struct positions *positions_in_column(struct step *step, const struct positions *known, int column);

/* Of a pointwise result, which has as many operands as the operation takes. */
const struct positions *positions_computed(struct step *step, enum fold_operation operation,
                                           const struct value *const *operands, const struct tensor *result);

/* Of the running totals along an axis. */
const struct positions *positions_summed(struct step *step, const struct value *from, int axis);

/* Of what is left when the axes are joined by FOLD_ADD, FOLD_MIN or FOLD_MAX. Gives them to the result, unless it has
 * contents; or contents, if it is small and its elements are all one known number. */
void reduce_positions(struct step *step, enum fold_operation operation, struct value *result, const struct value *from,
                      axis_set axes);

/* How many elements of a tensor are not 0, if it is broadcast to `all` elements. It is fresh unless
 * its contents or its positions say. */
struct dim count_true(struct step *step, const struct value *mask, struct dim all);

/* Needs `known`, the positions of a tensor in the argument at `index`, to lie from `least` to `most`, which may be
 * NO_MOST. If they are not known well enough, that is assumed where data decides them, and otherwise left unchecked. */
#define NO_MOST dim_of(INT64_MAX)
void need_positions_within(struct step *step, const struct value *indices, const struct positions *known, int index,
                           struct dim least, struct dim most);

/* Needs no integer in the argument at `index` to be 0, unless there is nothing to divide. Those that data decides pass,
 * and those that sizes decide by no formula are left unchecked. */
void need_nonzero_divisor(struct step *step, int index, struct dim dividends);

#endif
