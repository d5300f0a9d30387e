/* ops/tflite/layout.c: operators that reshape, reorder, join, split, repeat and pad. */
#include "ops/tflite/tflite.h"

/* The second input counts only if it is a vector of int32. An old converter wrote a scalar's shape as [0]. */
static void reshape(struct step *step)
{
    const struct tensor *shape = optional_tensor_argument(step, 1);
    bool by_input = shape && shape->rank == 1 && shape->dtype == DTYPE_INT32;
    struct dims listed =
        by_input ? integers_of(step, argument(step, 1), "the shape") : list_attribute(step, "new_shape");
    int rank = !by_input && listed.count == 1 && dim_is(listed.items[0], 0) ? 0 : listed.count;
    struct dims sizes = new_shape_from(step, (struct dims){rank, listed.items});
    result_reshaped(step, reshape_shape(step, tensor_argument(step, 0), sizes, false));
}

static void squeeze(struct step *step)
{
    result_squeezed(step, list_attribute(step, "squeeze_dims"));
}

static void expand_dims(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    result_reshaped(step, unsqueeze_shape(step, input, (axis_set)1 << axis_input(step, 1, input->rank + 1)));
}

static void transpose(struct step *step)
{
    int rank = tensor_argument(step, 0)->rank;
    struct dims order = integers_input(step, 1, rank, "the permutation");
    if (all_static(order))
        result_permuted(step, order);
    else
        result_of_rank(step, rank);
}

static void broadcast_to(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct dims sizes = sizes_of(step, argument(step, 1), "the shape");
    struct tensor target = with_shape(step, input, sizes.items, sizes.count);
    need_broadcasts_to(step, input, &target);
    result_broadcast(step, target);
}

static void tile(struct step *step)
{
    result_tiled(step, sizes_of(step, argument(step, 1), "the multiples"), "the multiples");
}

/* ---- Joining and splitting ---- */

static void pack(struct step *step)
{
    int64_t count = int_attribute(step, "values_count", 0);
    EXPECT(step, count == (int64_t)step->count, "values_count is %l, but it has %zu inputs", count, step->count);
    need_rank(step, tensor_argument(step, 0), 0, MAX_RANK - 1);
    result_stacked(step, axis_attribute(step, 0, tensor_argument(step, 0)->rank + 1));
}

/* Scalars are joined into a vector if they are known before the run. */
static void concatenation(struct step *step)
{
    EXPECT(step, !option_is_set(step, "activation"), "it may not have a fused activation");
    int rank = tensor_argument(step, 0)->rank;
    bool known_scalars = !rank && !int_attribute(step, "axis", 0);
    for (size_t i = 0; i < step->count; i++)
        known_scalars &= value_is_computed(argument(step, i));
    if (known_scalars)
        result_stacked(step, 0);
    else
        result_concatenated(step, axis_attribute(step, 0, rank));
}

static int piece_count(struct step *step, const char *option)
{
    int64_t count = int_attribute(step, option, 0);
    EXPECT(step, count == (int64_t)step->node->output_count, "%s is %l, but it has %zu outputs", option, count,
           step->node->output_count);
    return (int)count;
}

static void unpack(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    int axis = axis_attribute(step, 0, input->rank), count = piece_count(step, "num");
    need_that(step, input->shape[axis], EQUAL, dim_of(count), "%N has size %D at axis %d, but is unpacked into %d",
              input, input->shape[axis], axis, count);
    struct tensor whole = with_size(step, input, axis, dim_of(count));
    result_split(step, axis, split_sizes(step, &whole, axis, dim_of(1), count, 1));
    for (size_t i = 0; i < step->outputs.count; i++) {
        struct value *piece = value_copy(step->ctx, *step->outputs.items[i]);
        reshape_value(step, piece, squeeze_shape(step, &piece->tensor, (axis_set)1 << axis));
        step->outputs.items[i] = piece;
    }
}

static void split(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 1);
    int axis = axis_input(step, 0, input->rank), count = piece_count(step, "num_splits");
    struct dim piece = exact_quotient(step, input->shape[axis], dim_of(count), "the size to split", "num_splits");
    struct dims sizes = split_sizes(step, input, axis, piece, count, 0);
    /* The shared rule takes the data from the first input. */
    step->arguments = scratch_copy(step->ctx, (const struct value *[]){argument(step, 1), argument(step, 1)},
                                   2 * sizeof *step->arguments);
    result_split(step, axis, sizes);
}

/* One size may be -1, for what is left. */
static void split_by_sizes(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    int axis = axis_input(step, 2, input->rank), count = piece_count(step, "num_splits"), open = -1;
    struct dims listed = integers_input(step, 1, count, "the list of sizes");
    struct dim *sizes = new_dims(step->ctx, (size_t)count), left = input->shape[axis];
    for (int i = 0; i < count; i++) {
        if (open < 0 && dim_is(listed.items[i], -1)) {
            open = i;
            continue;
        }
        sizes[i] = size_from(step, listed.items[i], 0, "the list of sizes");
        left = dim_sub(step->ctx, left, sizes[i]);
    }
    if (open >= 0)
        sizes[open] = left;
    need_split(step, input, axis, (struct dims){count, sizes});
    result_split(step, axis, (struct dims){count, sizes});
}

/* ---- Padding ---- */

struct margins {
    struct dim *before, *after;
};

/* The input holds a pair of sizes for each of `count` axes. */
static struct margins margins_input(struct step *step, size_t index, int count, const char *what)
{
    need_shape(step, index, DIMS(dim_of(count), dim_of(2)));
    struct dims listed = integers_input(step, index, 2 * count, what);
    struct margins margins = {new_dims(step->ctx, (size_t)count), new_dims(step->ctx, (size_t)count)};
    for (size_t i = 0; i < (size_t)count; i++) {
        margins.before[i] = size_from(step, listed.items[2 * i], 0, what);
        margins.after[i] = size_from(step, listed.items[2 * i + 1], 0, what);
    }
    return margins;
}

static void pad(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct margins margins = margins_input(step, 1, input->rank, "the padding");
    if (given(step, 2))
        need_single(step, 2, "the value to pad with");
    result_padded(step, margins.before, margins.after);
}

static void mirror_pad(struct step *step)
{
    enum { REFLECT };
    const struct tensor *input = tensor_argument(step, 0);
    struct margins margins = margins_input(step, 1, input->rank, "the padding");
    for (int axis = 0; axis < input->rank; axis++) {
        struct dim room = dim_sub(step->ctx, input->shape[axis], dim_of(int_attribute(step, "mode", 0) == REFLECT));
        struct dim widest = larger_of(step, margins.before[axis], margins.after[axis]);
        need_that(step, widest, AT_MOST, room, "%N has %D to mirror at axis %d, but the padding is %D", input, room,
                  axis, widest);
    }
    result(step, pad_shape(step, input, margins.before, margins.after));
}

static void dilate(struct step *step)
{
    struct context *ctx = step->ctx;
    const struct tensor *input = tensor_argument(step, 0);
    struct dims dilations = integers_input(step, 1, input->rank, "the list of dilations");
    struct dim *shape = copy_of_shape(step, input), one = dim_of(1);
    for (int axis = 0; axis < input->rank; axis++) {
        struct dim dilation = size_from(step, dilations.items[axis], 1, "the list of dilations");
        struct dim size = dim_add(ctx, dim_mul(ctx, dim_sub(ctx, shape[axis], one), dilation), one);
        need_that(step, size, AT_LEAST, dim_of(0), "%N is empty at axis %d", input, axis);
        shape[axis] = size;
    }
    result(step, with_shape(step, input, shape, input->rank));
}

/* ---- Blocks ---- */

static void depth_to_space(struct step *step)
{
    result_depth_to_space(step, positive_attribute(step, "block_size", 0), 3);
}

static void space_to_depth(struct step *step)
{
    result_space_to_depth(step, positive_attribute(step, "block_size", 0), 3);
}

enum { TO_BATCH, TO_SPACE };

static void between_space_and_batch(struct step *step)
{
    struct context *ctx = step->ctx;
    const struct tensor *input = tensor_argument(step, 0);
    struct dims blocks = integers_input(step, 1, input->rank - 2, "the block's shape");
    struct margins margins =
        margins_input(step, 2, blocks.count, variant(step) == TO_BATCH ? "the padding" : "the crop");
    struct dim *shape = copy_of_shape(step, input);
    for (int i = 0; i < blocks.count; i++) {
        struct dim block = size_from(step, blocks.items[i], 1, "the block's shape"),
                   margin = dim_add(ctx, margins.before[i], margins.after[i]), *size = &shape[i + 1];
        if (variant(step) == TO_BATCH) {
            *size = exact_quotient(step, padded_size(step, *size, margin), block, "the padded size", "the block");
            shape[0] = dim_mul(ctx, shape[0], block);
        } else {
            *size = size_from(step, dim_sub(ctx, dim_mul(ctx, *size, block), margin), 0, "the crop");
            shape[0] = exact_quotient(step, shape[0], block, "the batch", "the block");
        }
    }
    result(step, with_shape(step, input, shape, input->rank));
}

/* ---- Reversing, and diagonals ---- */

static void reverse(struct step *step)
{
    int rank = tensor_argument(step, 0)->rank;
    struct dims listed = integers_of(step, argument(step, 1), "the list of axes");
    if (!all_static(listed))
        cannot_tell(step, "the axes to reverse are not known");
    axis_set axes = wrap_axes(step, listed, rank, "the list of axes");
    EXPECT(step, !(axes & (axes + (axes & -axes))), "the axes to reverse must be next to one another");
    result_reversed(step, axes);
}

static void reverse_sequence(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    int64_t along = int_attribute(step, "seq_dim", 0), batch = int_attribute(step, "batch_dim", 0);
    EXPECT(step, along != batch && along >= 0 && batch >= 0 && along < input->rank && batch < input->rank,
           "seq_dim is %l and batch_dim %l, but they must be two axes of %T", along, batch, input);
    need_shape(step, 1, DIMS(input->shape[batch]));
    need_elements_within(step, 1, dim_of(0), input->shape[along]);
    same_shape(step);
}

static void matrix_diag(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    result_shaped(step, extended(step, input, input->rank, DIMS(last_size(input))));
}

static void matrix_set_diag(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct dim length = smaller_of(step, input->shape[input->rank - 2], last_size(input));
    need_shape(step, 1, extended(step, input, input->rank - 2, DIMS(length)));
    same_shape(step);
}

#define ANY "T: " ANY_DTYPE
#define PADDED "T: float32 index bool " HALVES " " QUANTISED
#define SPLIT "T: float32 index " QUANTISED

/* clang-format off */
const struct schema_row tflite_layout[] = {
    {"RESHAPE", "input:T shape:A? -> output:T", ANY " A: plain", "new_shape:ints", reshape},
    {"SQUEEZE", "input:T(..8) -> output:T", ANY, "squeeze_dims:ints", squeeze},
    {"EXPAND_DIMS", "input:T(..63) axis:index -> output:T", ANY, "", expand_dims},
    {"TRANSPOSE", "input:T(..8) perm:int32(1) -> output:T", "T: nibbles " ANY_SIZE, "", transpose},
    {"BROADCAST_TO", "input:T shape:index(1) -> output:T", "T: nibbles int2 complex " ANY_SIZE, "", broadcast_to},
    {"TILE", "input:T multiples:index -> output:T", "T: string " ANY_SIZE, "", tile},
    {"CONCATENATION", "inputs:T+ -> output:T", PADDED " uint32 int4", "axis:int activation:int", concatenation},
    {"PACK", "inputs:T+ -> output:T", SPLIT " uint32", "values_count:int axis:int", pack},
    {"UNPACK", "input:T(1..)^ -> outputs:T+", "T: float32 int32 bool " HALVES " " QUANTISED, "num:int axis:int", unpack},
    {"SPLIT", "axis:int32 input:T(1..) -> outputs:T+", SPLIT, "num_splits:int", split},
    {"SPLIT_V", "input:T(1..) sizes:index(1) axis:int32 -> outputs:T+", SPLIT, "num_splits:int", split_by_sizes},
    {"PAD", "input:T(..5) paddings:signed(2) value:T? -> output:T", PADDED, "", pad},
    {"PADV2", "input:T(..5) paddings:signed(2) value:T? -> output:T", PADDED, "", pad},
    {"MIRROR_PAD", "input:T paddings:index(2) -> output:T", "T: " ANY_SIZE, "mode:int", mirror_pad},
    {"DILATE", "input:T(1..) dilations:int32(1) value:T -> output:T", "T: nibbles int2 complex " ANY_SIZE, "", dilate},
    {"DEPTH_TO_SPACE", "input:T(4) -> output:T", "T: float32 index bytes", "block_size:int", depth_to_space},
    {"SPACE_TO_DEPTH", "input:T(4) -> output:T", "T: float32 index bytes", "block_size:int", space_to_depth},
    {"SPACE_TO_BATCH_ND", "input:T(3..4) block:int32(1) paddings:int32(2) -> output:T", "T: " ANY_SIZE, "",
     between_space_and_batch, TO_BATCH},
    {"BATCH_TO_SPACE_ND", "input:T(3..4) block:int32(1) crops:int32(2) -> output:T", "T: " ANY_SIZE, "",
     between_space_and_batch, TO_SPACE},
    {"REVERSE_V2", "input:T(..8)^z axes:int32(1) -> output:T", PADDED, "", reverse},
    {"REVERSE_SEQUENCE", "input:T lengths:index(1) -> output:T", "T: float32 index uint8 int16",
     "seq_dim:int batch_dim:int", reverse_sequence},
    {"MATRIX_DIAG", "diagonal:T(1..) -> output:T", "T: float32 index bool " QUANTISED, "", matrix_diag},
    {"MATRIX_SET_DIAG", "input:T(2..) diagonal:T -> output:T", "T: float32 index bool " QUANTISED, "", matrix_set_diag},
    {0},
};
/* clang-format on */
