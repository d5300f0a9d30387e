/* ops/onnx/layout.c: operators that reshape, reorder, join, split, repeat and pad. */
#include "ops/onnx/onnx.h"
#include "ops/onnx/reused.h"

static void reshape(struct step *step)
{
    struct dims sizes = new_shape_from(step, integers_of(step, operand(step, 1, "shape"), "shape"));
    result_reshaped(step,
                    reshape_shape(step, tensor_argument(step, 0), sizes, !flag_attribute(step, "allowzero", false)));
}

static void squeeze(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct dims axes = integers_of(step, operand(step, 1, "axes"), "axes");
    if (all_static(axes))
        result_squeezed(step, axes);
    else
        result_of_rank(step, input->rank - axes.count);
}

static void unsqueeze(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct dims axes = integers_of(step, operand(step, 1, "axes"), "axes");
    int rank = input->rank + axes.count;
    if (all_static(axes))
        result_reshaped(step, unsqueeze_shape(step, input, wrap_axes(step, axes, rank, "axes")));
    else
        result_of_rank(step, rank);
}

static struct dims permutation(struct step *step, int rank)
{
    struct dims order = list_attribute(step, "perm");
    for (int i = 0; i < order.count; i++)
        EXPECT(step, order.items[i].value >= 0, "perm holds %D, but may not be negative", order.items[i]);
    if (order.count)
        return order;
    struct dim *reversed = new_dims(step->ctx, (size_t)rank);
    for (int axis = 0; axis < rank; axis++)
        reversed[axis] = dim_of(rank - 1 - axis);
    return (struct dims){rank, reversed};
}

static void transpose(struct step *step)
{
    result_permuted(step, permutation(step, tensor_argument(step, 0)->rank));
}

static void expand(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct dims sizes = sizes_of(step, argument(step, 1), "shape");
    struct tensor target = with_shape(step, input, sizes.items, sizes.count);
    result_broadcast(step, broadcast_shape(step, (const struct tensor *[]){input, &target}, 2));
}

/* The first opset tiles one axis, and takes its number and the count as floats. */
static void legacy_tile(struct step *step, const struct tensor *input)
{
    struct dim axis = integer_input(step, 2, 0);
    if (!dim_is_static(axis)) {
        result_of_rank(step, input->rank);
        return;
    }
    int tiled = wrap_axis(step, axis.value, input->rank, "axis");
    struct dim tiles = size_from(step, integer_input(step, 1, 1), 0, "tiles");
    result(step, with_size(step, input, tiled, dim_mul(step->ctx, input->shape[tiled], tiles)));
}

static void tile(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    if (opset(step) < 6) {
        legacy_tile(step, input);
        return;
    }
    result_tiled(step, sizes_of(step, argument(step, 1), "repeats"), "repeats");
}

static void concat(struct step *step)
{
    result_concatenated(step, axis_attribute(step, 1, tensor_argument(step, 0)->rank));
}

static struct dims piece_sizes(struct step *step, const struct tensor *input, int axis)
{
    int64_t count = (int64_t)step->node->output_count, asked = int_attribute(step, "num_outputs", count);
    const struct value *listed = operand(step, 1, "split");
    bool uneven = attribute(step, "num_outputs");
    EXPECT(step, opset(step) < 18 || uneven != (listed != NULL),
           "it needs either input split or attribute num_outputs");
    EXPECT(step, asked == count, "num_outputs is %l, but it has %l outputs", asked, count);
    struct dims sizes = sizes_of(step, listed, "split");
    if (sizes.count) {
        EXPECT(step, sizes.count == count, "split has %d sizes, but it has %l outputs", sizes.count, count);
        need_split(step, input, axis, sizes);
        return sizes;
    }
    struct dim size = input->shape[axis];
    struct dim piece = uneven ? dim_ceildiv(step->ctx, size, dim_of(count))
                              : exact_quotient(step, size, dim_of(count), "the size to split", "the number of outputs");
    return split_sizes(step, input, axis, piece, count, uneven);
}

static void split(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    int axis = axis_attribute(step, 0, input->rank);
    result_split(step, axis, piece_sizes(step, input, axis));
}

static bool pads_with_constant(const struct step *step)
{
    return !attribute(step, "mode") || attribute_is(step, "mode", "constant");
}

/* Every mode but `constant` copies from what cropping has left of the axis, which may not be nothing. */
static void need_pad_source(struct step *step, const struct tensor *input, int axis, struct dim before,
                            struct dim after)
{
    struct context *ctx = step->ctx;
    struct dim zero = dim_of(0), one = dim_of(1);
    if (pads_with_constant(step))
        return;
    struct dim size = input->shape[axis];
    bool wraps = attribute_is(step, "mode", "wrap"); /* which takes no empty axis at all */
    const char *mode = attribute(step, "mode")->string;
    need(step, (struct condition){wraps ? 1 : 2, {{size, AT_LEAST, one}, {dim_add(ctx, before, after), AT_MOST, zero}}},
         "%N is empty at axis %d, so mode %s has nothing to copy", input, axis, mode);
    static const char short_of[] = "%N has %D to copy from at axis %d, but mode %s needs %d";
    struct comparison empty = {element_count(step, input), EQUAL, zero};
    struct dim added = larger_of(step, before, after);
    struct dim left = dim_add(ctx, size, dim_add(ctx, smaller_of(step, before, zero), smaller_of(step, after, zero)));
    if (!dim_same(left, size))
        need(step, (struct condition){2, {{left, AT_LEAST, one}, empty}}, short_of, input, left, axis, mode, 1);
    if (strcmp(mode, "reflect") != 0)
        return;
    need(step, (struct condition){3, {{left, AT_LEAST, dim_of(2)}, {added, AT_MOST, zero}, empty}}, short_of, input,
         left, axis, mode, 2);
    if (!step->node->domain)
        note_form_if(step, (struct comparison){added, AT_LEAST, larger_of(step, left, one)},
                     "reflect+pads-as-long-as-the-axis");
}

void onnx_pad(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    const struct value *listed_axes = operand(step, 3, "axes");
    struct dims pads = integers_of(step, operand(step, 1, opset(step) < 2 ? "paddings" : "pads"), "pads");
    int count = listed_axes ? integers_of(step, listed_axes, "axes").count : input->rank;
    need_entries(step, pads, 2 * count, "pads");
    const int *axes = chosen_axes(step, listed_axes, input->rank, count, "pads");
    if (!axes) {
        result_of_rank(step, input->rank);
        return;
    }
    struct dim *before = NEW(step->ctx, struct dim, (size_t)input->rank);
    struct dim *after = NEW(step->ctx, struct dim, (size_t)input->rank);
    for (int i = 0; i < count; i++) {
        bool known = !dim_is_unknown(pads.items[i]) && !dim_is_unknown(pads.items[count + i]);
        /* Unknown pads may take the whole axis away, and put any size in its place. */
        before[axes[i]] = known ? pads.items[i] : dim_negated(step->ctx, input->shape[axes[i]]);
        after[axes[i]] = known ? pads.items[count + i] : any_size(step);
        if (known)
            need_pad_source(step, input, axes[i], before[axes[i]], after[axes[i]]);
    }
    if (pads_with_constant(step))
        result_padded(step, before, after);
    else
        result(step, pad_shape(step, input, before, after));
}

static void center_crop_pad(struct step *step)
{
    struct tensor tensor = *tensor_argument(step, 0);
    struct dims sizes = sizes_of(step, argument(step, 1), "shape");
    if (!attribute(step, "axes"))
        need_entries(step, sizes, tensor.rank, "shape");
    const int *axes = chosen_axes(step, attribute(step, "axes"), tensor.rank, sizes.count, "shape");
    for (int i = 0; i < sizes.count; i++)
        tensor = with_size(step, &tensor, axes[i], sizes.items[i]);
    result(step, tensor);
}

static void depth_to_space(struct step *step)
{
    result_depth_to_space(step, positive_attribute(step, "blocksize", 0), 1);
}

static void space_to_depth(struct step *step)
{
    result_space_to_depth(step, positive_attribute(step, "blocksize", 0), 1);
}

#define PLAIN "T: plain bfloat16@13"
#define COPIED "X:A -> Y:A", "A: numbers bfloat16 bool complex float8 sequences"
#define MOVABLE PLAIN " " NARROW_SINCE(21)

/* clang-format off */
const struct schema_row onnx_layout[] = {
    {"Identity", "input:A -> output:A", "A: plain bfloat16@13 sequences@14 optionals@16 " NARROW_SINCE(19), "", identity},
    /* ONNX Runtime's own, in a graph that it has parted between devices. */
    {"MemcpyFromHost", COPIED, "", identity},
    {"MemcpyToHost", COPIED, "", identity},
    {"Reshape", "data:T shape:int64(1)@5 -> reshaped:T", "T: floats plain@5 bfloat16@13 " NARROW_SINCE(19),
     "shape:ints@..4 allowzero:flag@14", reshape},
    {"Flatten", "input:T -> output:T", "T: floats plain@9 bfloat16@13 " NARROW_SINCE(21), "axis:int", flatten_to_matrix},
    {"Squeeze", "data:T axes:int64(1)?@13 -> squeezed:T", MOVABLE, "axes:ints@..12", squeeze},
    {"Unsqueeze", "data:T axes:int64(..1)@13 -> expanded:T", MOVABLE, "axes:ints!@..12", unsqueeze},
    {"Transpose", "data:T -> transposed:T", MOVABLE, "perm:ints", transpose},
    {"Expand@8", "input:T shape:int64(..1) -> output:T", PLAIN, "", expand},
    {"Tile", "input:T tiles:T(one)@..5 axis:T(one)@..5 repeats:int64(1)@6 -> output:T", "T: floats plain@6 bfloat16@13",
     "", tile},
    {"Concat", "inputs:T+ -> result:T", "T: floats plain@4 bfloat16@13", "axis:int@..3 axis:int!@4", concat},
    {"Split", "input:T split:T?@..1 split:int64(1)?@13 -> outputs:T+", "T: floats plain@2 bfloat16@13",
     "axis:int split:ints@..12 num_outputs:int@18", split},
    {"Pad", "data:T pads:int64(1..2)@11 constant_value:T(one)?@11 axes:index(1)?@18 -> output:T",
     "T: floats numbers@11 plain@13 bfloat16@13 " NARROW_SINCE(21),
     "mode:constant|reflect|edge|wrap paddings:ints!@..1 pads:ints!@2..10 value:float@..10", onnx_pad},
    {"CenterCropPad@18", "input:T shape:index(1) -> output:T", PLAIN, "axes:ints", center_crop_pad},
    {"DepthToSpace", "input:T(4) -> output:T", PLAIN, "blocksize:int! mode:DCR|CRD@11", depth_to_space},
    {"SpaceToDepth", "input:T(4) -> output:T", PLAIN, "blocksize:int!", space_to_depth},
    {"Trilu@14", "input:T(2..) k:int64(one)? -> output:T", PLAIN, "upper:int", same_shape},
    {0},
};
/* clang-format on */
