/* ops/rules/rules.h: the shape rules that every operator set shares.
 *
 * Each takes tensors of known rank, needs what must hold of them (see graph/step.h), and works on names as on sizes.
 * Pass an argument's own tensor rather than a copy, and messages will name it. A result has the dtype and device of the
 * first tensor, no strides, and a shape in scratch. Dtypes are never checked here. */
#ifndef SHAPED_OPS_RULES_RULES_H
#define SHAPED_OPS_RULES_RULES_H

#include "graph/step.h"
#include "tensor/layout.h"

/* ---- Shapes as lists ---- */

#define DIMS(...) ((struct dims){(int)COUNT(((struct dim[]){__VA_ARGS__})), (struct dim[]){__VA_ARGS__}})

static inline struct dims shape_of(const struct tensor *tensor)
{
    return (struct dims){tensor->rank, tensor->shape};
}

static inline bool all_static(struct dims dims)
{
    return dims_are_static(dims.items, dims.count);
}

static inline struct dim last_size(const struct tensor *tensor)
{
    return tensor->shape[tensor->rank - 1];
}

/* For these two, as in PyTorch, a tensor of rank 0 passes for one with a single axis of size 1. */
static inline int axis_count(const struct tensor *tensor)
{
    return tensor->rank ? tensor->rank : 1;
}

static inline struct dim axis_size(const struct tensor *tensor, int axis)
{
    return tensor->rank ? tensor->shape[axis] : dim_of(1);
}

static inline bool has_rank(const struct value *value)
{
    return value->kind == VALUE_TENSOR && value->tensor.rank != RANK_UNKNOWN;
}

/* ---- Single sizes (sizes.c) ---- */

/* A size that depends on data. */
struct dim any_size(struct step *step);
/* The same, but it is no larger than `most` can be. */
struct dim size_up_to(struct step *step, struct dim most);
/* The least multiple of `unit` that is at least `size`. */
struct dim rounded_up(struct step *step, struct dim size, int64_t unit);
/* How many frequencies a real signal of this length does not repeat; and the even length that has so many. */
struct dim half_spectrum(struct step *step, struct dim length);
struct dim whole_signal(struct step *step, struct dim half);

void need_size(struct step *step, const struct tensor *tensor, int axis, struct dim size);
void need_either_size(struct step *step, const struct tensor *tensor, int axis, struct dim size, struct dim other);
/* Needs this rank and these sizes. */
void need_sizes(struct step *step, const struct tensor *tensor, struct dims shape);
void need_not_empty(struct step *step, const struct tensor *tensor, int axis);
/* The same of each axis from `first` on. */
void need_filled(struct step *step, const struct tensor *tensor, int first);
/* Needs the table to have a row for each of the input's positions. */
void need_row_for_each(struct step *step, const struct tensor *input, struct dim positions, const struct tensor *table);
/* Needs `part` to be no larger than `whole` along an axis. */
void need_at_most(struct step *step, const struct tensor *part, const struct tensor *whole, int axis);
void need_same_rank(struct step *step, const struct tensor *a, const struct tensor *b);
/* Needs the last two axes to be equal. */
void need_square(struct step *step, const struct tensor *matrices);
void need_element_count(struct step *step, const struct tensor *tensor, struct dim count);
/* Needs an axis to be a multiple of `unit`, which must be at least 1, and returns how many it holds. */
struct dim need_multiple(struct step *step, const struct tensor *tensor, int axis, struct dim unit);

/* ---- Axes (axes.c) ---- */

/* Bit i stands for axis i. */
typedef uint64_t axis_set;

static inline bool has_axis(axis_set axes, int axis)
{
    return axes >> axis & 1;
}

static inline axis_set all_axes(int rank)
{
    return rank < 64 ? ((axis_set)1 << rank) - 1 : ~(axis_set)0;
}

/* need_not_empty() for each of these. */
void need_axes_filled(struct step *step, const struct tensor *tensor, axis_set axes);

/* `like` with another shape, which is borrowed. Refuses a rank past MAX_RANK. */
struct tensor with_shape(struct step *step, const struct tensor *like, const struct dim *shape, int rank);

/* Its shape in scratch, to be changed. */
struct dim *copy_of_shape(struct step *step, const struct tensor *tensor);

/* `like` with one size changed. */
struct tensor with_size(struct step *step, const struct tensor *like, int axis, struct dim size);

struct dim element_count(struct step *step, const struct tensor *tensor);

/* An axis in [-rank, rank), counted from the front. `what` names the argument. */
int wrap_axis(struct step *step, int64_t axis, int rank, const char *what);

/* Several. Refuses a repeat, and cannot tell if one is symbolic. */
axis_set wrap_axes(struct step *step, struct dims axes, int rank, const char *what);

/* The axes are dropped, or kept with size 1. */
struct tensor reduce_shape(struct step *step, const struct tensor *input, axis_set axes, bool keep);

/* Needs each of the axes to be 1, and drops it. */
struct tensor squeeze_shape(struct step *step, const struct tensor *input, axis_set axes);

/* Those of `among` whose size is 1. */
axis_set unit_axes(struct step *step, const struct tensor *input, axis_set among);

/* `axes` count in the result, whose rank is the input's plus their number. */
struct tensor unsqueeze_shape(struct step *step, const struct tensor *input, axis_set axes);

/* Refuses what is no permutation; axes may be negative. Strides, if known, are permuted too. */
struct tensor permute_shape(struct step *step, const struct tensor *input, struct dims order);
struct tensor axes_swapped(struct step *step, const struct tensor *tensor, int a, int b);
/* `axis` counts in the result. */
struct tensor with_new_axis(struct step *step, const struct tensor *input, int axis, struct dim size);

/* A copy of the first `kept` sizes of a tensor, and then those of `rest`. */
struct dims extended(struct step *step, const struct tensor *tensor, int kept, struct dims rest);
/* The tensor's shape with another last size. */
struct dims with_last(struct step *step, const struct tensor *tensor, struct dim size);

/* ---- Broadcasting and products (product.c) ---- */

/* NumPy's broadcasting of one or more tensors. NULL ones are passed over. */
struct tensor broadcast_shape(struct step *step, const struct tensor *const *tensors, size_t count);

/* Needs `from` to broadcast to the shape of `to` without changing it. */
void need_broadcasts_to(struct step *step, const struct tensor *from, const struct tensor *to);

/* Needs two axes to be equal, or one of them to be 1. */
void need_broadcast_pair(struct step *step, const struct tensor *a, int a_axis, const struct tensor *b, int b_axis);
/* count_products() for a result of this shape. */
void count_shaped(struct step *step, struct dims shape, struct dim depth);
/* NumPy's matmul: vectors are promoted, and leading axes broadcast. */
struct tensor matmul_shape(struct step *step, const struct tensor *a, const struct tensor *b);

/* ---- Windows (window.c) ---- */

/* Along one spatial axis. */
struct window {
    struct dim kernel, stride, dilation;
    struct dim before, after;  /* padding */
    struct dim output_padding; /* of a transposed convolution */
    bool ceil_mode;            /* a last, partial window counts, unless it starts in the padding after the input */
    bool same;                 /* the padding is whatever gives ceil(size / stride), or transposed size * stride */
};

/* dilation * (kernel - 1) + 1. Needs a kernel, stride and dilation of at least 1. */
struct dim window_extent(struct step *step, const struct window *window);

/* How many windows fit along an axis of the input. Needs at least one. */
struct dim window_count(struct step *step, const struct tensor *input, int axis, const struct window *window);

/* The size that a transposed convolution gives an axis. Needs at least 1. */
struct dim window_spread(struct step *step, const struct tensor *input, int axis, const struct window *window);

/* Slides `count` windows over the input's last axes. */
struct tensor pool_shape(struct step *step, const struct tensor *input, const struct window *windows, int count);

/* The input is [N, C, ...] or [C, ...]; the weight is [M, C / groups, ...], or if transposed [C, M / groups, ...].
 * There is a window for each of the weight's spatial axes, whose `kernel` is taken from the weight. */
struct tensor convolution_shape(struct step *step, const struct tensor *input, const struct tensor *weight,
                                const struct window *windows, struct dim groups, bool transposed);

/* ---- Reshaping (reshape.c) ---- */

/* One size may be -1, for what is left. With `zero_copies`, 0 is the input's size at that axis. */
struct tensor reshape_shape(struct step *step, const struct tensor *input, struct dims sizes, bool zero_copies);

/* Merges the axes from `first` up to, but not including, `end` into one, which has size 1 if there are none. */
struct tensor flatten_shape(struct step *step, const struct tensor *input, int first, int end);

/* ---- Pieces (pieces.c) ---- */

/* dim_min() and dim_max() that use what is required already. */
struct dim smaller_of(struct step *step, struct dim a, struct dim b);
struct dim larger_of(struct step *step, struct dim a, struct dim b);

/* 1 where `a` is at least `b`, and 0 elsewhere. */
struct dim is_at_least(struct step *step, struct dim a, struct dim b);

struct slice {
    struct dim start, length;
};

/* Python's slice of `size` elements: negative ends count from the back, and both are clamped. INT64_MAX and INT64_MIN
 * are open ends. Refuses a stride of 0. */
struct slice slice_of(struct step *step, struct dim size, struct dim start, struct dim end, struct dim stride);

/* Needs an index in [-size, size) of an axis, and returns it counted from the front (unknown if its sign is). */
struct dim wrap_index(struct step *step, const struct tensor *input, int axis, struct dim index);

/* Needs sizes of at least 0 that add up to the axis. */
void need_split(struct step *step, const struct tensor *input, int axis, struct dims sizes);

/* The sizes of `count` pieces of `piece` elements, the last of which takes what is left and needs at least `least`. */
struct dims split_sizes(struct step *step, const struct tensor *input, int axis, struct dim piece, int64_t count,
                        int64_t least);

/* Needs at least one tensor, equal ranks, and equal sizes off the axis. */
struct tensor concatenate_shape(struct step *step, struct tensors tensors, int axis);

/* `size + padding`. Padding up to a multiple, as in `n + (4 - n % 4) % 4`, gives a size that shows the factor. */
struct dim padded_size(struct step *step, struct dim size, struct dim padding);

/* `before` and `after` have an entry for each axis, which may be negative. Needs sizes of at least 0. */
struct tensor pad_shape(struct step *step, const struct tensor *input, const struct dim *before,
                        const struct dim *after);

/* The axis is replaced by the whole shape of the indices, as in NumPy's take. */
struct tensor gather_shape(struct step *step, const struct tensor *input, int axis, const struct tensor *indices);

/* For indices that each pick one element along an axis: needs the input's rank and, off the axis, sizes no larger than
 * the input's. */
void need_element_indices_fit(struct step *step, const struct tensor *input, int axis, const struct tensor *indices);

#endif
