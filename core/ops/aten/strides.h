/* ops/aten/strides.h: the strides that eager PyTorch gives a result.
 *
 * Strides are NULL where they cannot be told. A stride means nothing on an axis of size 1 or in an empty tensor, so
 * where a name may be 0 or 1 the order of axes is that of its larger sizes, as it is in torch.export. */
#ifndef SHAPED_OPS_ATEN_STRIDES_H
#define SHAPED_OPS_ATEN_STRIDES_H

#include "ops/rules/rules.h"

/* ---- Laying out. Each returns its tensor with new strides. ---- */

struct tensor contiguous(struct step *step, struct tensor tensor);

/* Dense, with `order` listing the axes from the fastest to the slowest. */
struct tensor dense_in_order(struct step *step, struct tensor tensor, const int *order);

/* Refuses a format that is for another rank, and FORMAT_PRESERVE. */
struct tensor in_format(struct step *step, struct tensor tensor, int format);

/* Dense with `channel_axis` fastest if `wanted` is YES, contiguous if NO. */
struct tensor channels_last_if(struct step *step, enum truth wanted, struct tensor tensor, int channel_axis);

/* Channels-last if `model` looks so, and otherwise contiguous. */
struct tensor formatted_like(struct step *step, struct tensor tensor, const struct tensor *model);

/* As a pointwise result: dense, in the order of the operands' strides. The first operand to order two axes wins, and
 * one that is broadcast along an axis has no say in it. */
struct tensor ordered_like(struct step *step, struct tensor tensor, struct tensors operands);

/* The same for a tensor that is its own only operand. */
struct tensor ordered_as(struct step *step, const struct tensor *tensor);

/* As clone() gives it: the same strides if they are dense, and otherwise dense ones in their order. */
struct tensor compacted(struct step *step, const struct tensor *tensor);

/* ---- Asking ---- */

/* What Tensor.suggest_memory_format() says: whether the strides are in channels-last order, at rank 4 or 5. */
enum truth looks_channels_last(struct step *step, const struct tensor *tensor);

/* Writes the axes from the fastest to the slowest. Returns false if that cannot be told. */
bool stride_order(struct step *step, const struct tensor *tensor, int *order);

/* Whether `b` is known to be `a` times something, and neither is 0. */
bool divides(struct step *step, struct dim a, struct dim b);

/* Whether it is known to be. */
bool is_contiguous(struct step *step, const struct tensor *tensor);

/* Whether two tensors of one shape are known to lie alike in memory. */
bool same_strides(const struct tensor *a, const struct tensor *b);
enum truth shapes_agree(struct step *step, const struct tensor *a, const struct tensor *b);

/* ---- Views, with their strides ---- */

/* With a new axis of size 1, or without one axis. */
struct tensor axis_inserted(struct step *step, const struct tensor *tensor, int axis);
struct tensor axis_removed(struct step *step, const struct tensor *tensor, int axis);

/* With a new last axis. An unknown `stride` makes all unknown. */
struct tensor axis_appended(struct step *step, const struct tensor *tensor, struct dim size, struct dim stride);

/* With one axis of another size, whose elements lie `every` apart. */
struct tensor axis_resized(struct step *step, const struct tensor *tensor, int axis, struct dim size, struct dim every);

/* Broadcast to the shape of `to`, which the caller has checked. */
struct tensor broadcast_view(struct step *step, const struct tensor *tensor, struct tensor to);

#endif
