/* ops/schema/moves.h: what operator sets share of moving, picking and making elements. Each result carries what is
 * known of its elements.
 *
 * The data is the node's first input, and any indices are its second. An axis counts from the front. */
#ifndef SHAPED_OPS_SCHEMA_MOVES_H
#define SHAPED_OPS_SCHEMA_MOVES_H

#include "ops/schema/operands.h"

/* ---- Layout ---- */

/* The same elements in the same order. */
void result_reshaped(struct step *step, struct tensor tensor);

void result_permuted(struct step *step, struct dims order);

/* Needs a count for each axis. `what` names them. */
void result_tiled(struct step *step, struct dims repeats, const char *what);

/* Of all the inputs. */
struct value *result_concatenated(struct step *step, int axis);

/* One result for each of the sizes, which add up to the axis. */
void result_split(struct step *step, int axis, struct dims sizes);

/* The data is [N, C, H, W]. */
void result_depth_to_space(struct step *step, struct dim block);
void result_space_to_depth(struct step *step, struct dim block);

/* ---- Picking ---- */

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

/* Fills in what indices that are within an axis take from it. */
void gather_contents(struct step *step, struct value *output, int axis);

/* The shape of what the indices pick: each of their rows names a position in the axes after `batch_dims`. */
struct dims picked_slices(struct step *step, enum indexing indexing);

/* ---- Making ---- */

/* `fill` is a tensor of one element. */
void result_filled(struct step *step, const struct value *fill, struct dims shape);

/* The rule of a range whose inputs are its start, its limit and its step. */
void result_range(struct step *step);

/* A size times a scale, multiplied in float32: 10 * 0.7 is 7. It is rounded down, unless it is static and `to_nearest`.
 */
struct dim scaled_size(struct step *step, struct dim size, struct real scale, bool to_nearest);

/* Running totals, as the attributes `exclusive` and `reverse` direct. The axis is -1 if it is not known. */
void result_running(struct step *step, enum fold_operation operation, int axis);

#endif
