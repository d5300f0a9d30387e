/* ops/schema/moves.h: the results that operator sets share. Each carries what is known of its elements.
 *
 * The data is the node's first input, and any indices are its second. An axis counts from the front. */
#ifndef SHAPED_OPS_SCHEMA_MOVES_H
#define SHAPED_OPS_SCHEMA_MOVES_H

#include "ops/schema/operands.h"

/* ---- Layout (layout.c) ---- */

/* The same elements in the same order. */
void result_reshaped(struct step *step, struct tensor tensor);
/* The same for a result that has just been emitted, or for a copy of a value. */
void reshape_value(struct step *step, struct value *value, struct tensor tensor);
/* The entries of a new shape, with a size of its own for each that data decides. */
struct dims new_shape_from(struct step *step, struct dims listed);
/* Drops the axes; or if there are none, all those of size 1. */
void result_squeezed(struct step *step, struct dims axes);
/* The rule that makes a matrix, whose columns are the axes from the attribute `axis` on. */
void flatten_to_matrix(struct step *step);
void result_permuted(struct step *step, struct dims order);
void result_reversed(struct step *step, axis_set axes);
/* The caller has checked that the data broadcasts to the tensor. */
void result_broadcast(struct step *step, struct tensor tensor);
/* Needs a count for each axis. `what` names them. */
void result_tiled(struct step *step, struct dims repeats, const char *what);
/* Pads as pad_shape() does, with the third input or 0. */
void result_padded(struct step *step, const struct dim *before, const struct dim *after);
/* These two join all the inputs: along one of their axes, or along a new one. */
void result_concatenated(struct step *step, int axis);
void result_stacked(struct step *step, int axis);
/* One result for each of the sizes, which add up to the axis. */
void result_split(struct step *step, int axis, struct dims sizes);
/* The data is a batch of images, with its channels at axis 1 or 3. */
void result_depth_to_space(struct step *step, struct dim block, int channel_axis);
void result_space_to_depth(struct step *step, struct dim block, int channel_axis);

/* ---- Picking (picking.c) ---- */

/* The one element at an index, which may be negative or unknown. Needs it to exist. */
struct slice slice_at(struct step *step, const struct tensor *input, int axis, struct dim index);

struct cut {
    int axis;
    struct slice part;
    struct dim stride;
};

/* No two cuts are along one axis. */
struct value *result_sliced(struct step *step, const struct cut *cuts, int count);

enum indexing { FROM_FRONT, FROM_EITHER_END };

/* Needs the indices that are known to lie within their axes: `width` axes from `first` take turns. */
void need_indices_within(struct step *step, const struct tensor *data, int first, int width, enum indexing indexing);
/* NumPy's take, along the attribute `axis`. The data and the indices share their first `batch` axes. */
void result_gathered(struct step *step, int64_t batch, enum indexing indexing);
/* One element for each index. The caller has checked the indices. */
void result_gathered_elements(struct step *step);
/* The shape of what the indices pick: each of their rows names a position in the axes after `batch_dims`. */
struct dims picked_slices(struct step *step, enum indexing indexing);
void result_gathered_slices(struct step *step, enum indexing indexing);
/* The `k` greatest or least elements along an axis. Returns what it has emitted. */
struct tensor result_top(struct step *step, int axis, struct dim k);
/* How many different elements there may be among so many. */
struct dim count_distinct(struct step *step, struct dim count);

/* ---- Computing (computing.c) ---- */

extern const struct value float_zero;

/* `fill` is a tensor of one element. */
void result_filled(struct step *step, const struct value *fill, struct dims shape);
/* A scalar that holds the number. */
void result_number(struct step *step, struct dim number);
/* A vector that holds the sizes, which are borrowed. The dtype counts only if the row leaves it open. */
void result_sizes(struct step *step, enum dtype dtype, struct dims sizes);
/* The rule of a range whose inputs are its start, its limit and its step. */
void result_range(struct step *step);
/* A size times a scale, multiplied in float32: 10 * 0.7 is 7. It is rounded down, unless it is static and
 * `to_nearest`. */
struct dim scaled_size(struct step *step, struct dim size, struct real scale, bool to_nearest);
/* Running totals, as the attributes `exclusive` and `reverse` direct. The axis is -1 if it is not known. */
void result_running(struct step *step, enum fold_operation operation, int axis);
/* The axes are dropped, or kept with size 1. The operation is FOLD_NONE if the elements are not followed. */
void result_reduced(struct step *step, enum fold_operation operation, axis_set axes, bool keep);
/* Needs the integers that are known in the second input not to be 0, on which a runtime dies. */
void need_divisor(struct step *step);

#endif
