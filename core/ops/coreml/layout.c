/* ops/coreml/layout.c: operators that reshape, reorder, join, split, repeat and pad. */
#include "ops/coreml/coreml.h"

/* ---- Reshaping ---- */

/* A 0 copies the input's size. From iOS 17 on the two shapes line up at the back, and past the input's front it is 1.
 */
static struct dim copied_size(struct step *step, const struct tensor *input, int axis, int rank)
{
    EXPECT(step, opset(step) >= COREML_OPSET_17 || rank == input->rank,
           "the new shape has a 0 at axis %d, so it needs the rank of %N, which is %T", axis, input, input);
    return axis + input->rank >= rank ? input->shape[axis + input->rank - rank] : dim_of(1);
}

static void reshape(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct dims listed = integers_of(step, argument(step, 1), "shape");
    struct dim *sizes = new_dims(step->ctx, (size_t)listed.count);
    for (int i = 0; i < listed.count; i++) {
        sizes[i] = dim_is_unknown(listed.items[i]) ? any_size(step) : listed.items[i];
        if (!dim_has_fresh(sizes[i]) && !presume(step, sizes[i], NOT_EQUAL, dim_of(0)))
            sizes[i] = copied_size(step, input, i, listed.count);
    }
    result_reshaped(step, reshape_shape(step, input, (struct dims){listed.count, sizes}, false));
}

static void reshape_like(struct step *step)
{
    int count = (int)step->count - 1;
    const struct dim *begins = coreml_list_attribute(step, "begins", count, 0),
                     *ends = coreml_list_attribute(step, "ends", count, 0),
                     *to_end = coreml_list_attribute(step, "end_masks", count, 0);
    dim_vector sizes = {0};
    for (int i = 0; i < count; i++) {
        const struct tensor *like = tensor_argument(step, (size_t)i + 1);
        struct slice axes =
            slice_of(step, dim_of(like->rank), begins[i], to_end[i].value ? dim_of(like->rank) : ends[i], dim_of(1));
        for (int64_t axis = 0; axis < axes.length.value; axis++)
            PUSH(step->ctx, &sizes, like->shape[axes.start.value + axis]);
    }
    result_reshaped(step,
                    reshape_shape(step, tensor_argument(step, 0), (struct dims){(int)sizes.count, sizes.items}, false));
}

/* An axis that is named stays unless its size is 1. */
static void squeeze(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    result_reshaped(step, squeeze_shape(step, input, unit_axes(step, input, coreml_axes(step))));
}

static void expand_dims(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct dims axes = list_attribute(step, "axes");
    result_reshaped(step, unsqueeze_shape(step, input, wrap_axes(step, axes, input->rank + axes.count, "axes")));
}

/* ---- Reordering and repeating ---- */

static void transpose(struct step *step)
{
    result_permuted(step, list_attribute(step, "perm"));
}

static void reverse(struct step *step)
{
    result_reversed(step, coreml_axes(step));
}

static void reverse_sequence(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    int batch = wrap_axis(step, int_attribute(step, "batch_axis", 0), input->rank, "batch_axis"),
        time = wrap_axis(step, int_attribute(step, "seq_axis", 0), input->rank, "seq_axis");
    need_shape(step, 1, DIMS(input->shape[batch]));
    need_elements_within(step, 1, dim_of(0), input->shape[time]);
    same_shape(step);
}

static void tile(struct step *step)
{
    struct dims listed = integers_of(step, argument(step, 1), "reps");
    struct dim *repeats = new_dims(step->ctx, (size_t)listed.count);
    for (int i = 0; i < listed.count; i++)
        repeats[i] = size_from(step, listed.items[i], 1, "reps");
    result_tiled(step, (struct dims){listed.count, repeats}, "reps");
}

static void sliding_windows(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    int axis = axis_attribute(step, 0, input->rank);
    struct window window = {positive_attribute(step, "size", 0), positive_attribute(step, "stride", 1), dim_of(1)};
    struct tensor counted = with_size(step, input, axis, window_count(step, input, axis, &window));
    result(step, with_new_axis(step, &counted, axis + 1, window.kernel));
}

/* ---- Joining and splitting ---- */

static void stack(struct step *step)
{
    need_rank(step, tensor_argument(step, 0), 0, MAX_RANK - 1);
    result_stacked(step, axis_attribute(step, 0, tensor_argument(step, 0)->rank + 1));
}

/* Scalars make a vector. */
static void concat(struct step *step)
{
    const struct tensor *first = tensor_argument(step, 0);
    if (!first->rank) {
        result_stacked(step, 0);
        return;
    }
    int axis = axis_attribute(step, 0, first->rank);
    if (!flag_attribute(step, "interleave", false)) {
        result_concatenated(step, axis);
        return;
    }
    for (size_t i = 1; i < step->count; i++)
        need_same_shape(step, first, tensor_argument(step, i));
    result(step, concatenate_shape(step, all_tensors(step), axis));
}

static void split(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    int axis = axis_attribute(step, 0, input->rank);
    int64_t count = (int64_t)step->node->output_count, asked = int_attribute(step, "num_splits", count);
    EXPECT(step, given(step, 1) || attribute(step, "num_splits"), "it needs num_splits or split_sizes");
    EXPECT(step, asked == count, "num_splits is %l, but it has %l outputs", asked, count);
    struct dims sizes = sizes_of(step, argument(step, 1), "split_sizes");
    if (given(step, 1)) {
        need_entries(step, sizes, (int)count, "split_sizes");
        need_split(step, input, axis, sizes);
    } else {
        struct dim piece = exact_quotient(step, input->shape[axis], dim_of(count), "the size to split", "num_splits");
        sizes = split_sizes(step, input, axis, piece, count, 0);
    }
    result_split(step, axis, sizes);
}

/* ---- Padding ---- */

/* The pairs are for the last axes. A mode other than `constant` copies from the axis, and so cannot outreach it. */
static void pad(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct dims pads = sizes_of(step, argument(step, 1), "pad");
    EXPECT(step, pads.count % 2 == 0 && pads.count <= 2 * input->rank,
           "pad has %d entries, but needs two for each of the last axes of %N, which is %T", pads.count, input, input);
    bool reflects = attribute_is(step, "mode", "reflect"), copies = reflects || attribute_is(step, "mode", "replicate");
    struct dim *sides[] = {NEW(step->ctx, struct dim, (size_t)input->rank),
                           NEW(step->ctx, struct dim, (size_t)input->rank)};
    for (int i = 0; i < pads.count; i++) {
        int axis = input->rank - pads.count / 2 + i / 2;
        sides[i % 2][axis] = pads.items[i];
        if (copies)
            need_that(step, dim_add(step->ctx, pads.items[i], dim_of(reflects)), AT_MOST, input->shape[axis],
                      "%N has size %D at axis %d, which is too little to %s %D", input, input->shape[axis], axis,
                      attribute(step, "mode")->string, pads.items[i]);
    }
    result(step, pad_shape(step, input, sides[0], sides[1]));
}

#define ANYTHING "T: " MOVABLE
#define PLAIN "T: " NUMBERS " bool"
#define COUNTS " I: int32 int8@7 int16@7"

/* clang-format off */
const struct schema_row coreml_layout[] = {
    {"identity@5", "x:A -> y:A", "A: " MOVABLE " sequences", "", identity},
    {"reshape@5", "x:T shape:I(1) -> y:T", ANYTHING COUNTS, "", reshape},
    {"reshape_like@6", "x:T ref_tensors:A+ -> y:T", ANYTHING " A: " MOVABLE, "begins:ints! ends:ints! end_masks:ints!",
     reshape_like},
    {"flatten2d@5", "x:T -> y:T", PLAIN, "axis:int", flatten_to_matrix},
    {"squeeze@5", "x:T -> y:T", ANYTHING, "axes:ints", squeeze},
    {"expand_dims@5", "x:T -> y:T", ANYTHING, "axes:ints!", expand_dims},
    {"transpose@5", "x:T -> y:T", ANYTHING, "perm:ints!", transpose},
    {"reverse@5", "x:T -> y:T", ANYTHING, "axes:ints", reverse},
    {"reverse_sequence@5", "x:T lengths:I -> y:T", ANYTHING COUNTS, "seq_axis:int batch_axis:int", reverse_sequence},
    {"tile@5", "x:T reps:int32(..1) -> y:T", PLAIN, "", tile},
    {"sliding_windows@5", "x:T -> y:T", ANYTHING, "axis:int! size:int! stride:int", sliding_windows},
    {"stack@5", "values:T+ -> y:T", "T: numbers bool", "axis:int!", stack},
    {"concat@5", "values:T+ -> y:T", "T: numbers bool", "axis:int! interleave:int", concat},
    {"split@5", "x:T split_sizes:int32(1)? -> y:T+", PLAIN, "num_splits:int axis:int!", split},
    {"pad@5", "x:T pad:int32(1) -> y:T", "T: " FLOATS, "mode:constant|reflect|replicate constant_val:float", pad},
    {"band_part@5", "x:T -> y:T", PLAIN, "lower:int upper:int", same_shape},
    {0},
};
/* clang-format on */
