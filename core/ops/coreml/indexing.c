/* ops/coreml/indexing.c: operators that pick elements out, or put them in, by position. */
#include "ops/coreml/coreml.h"

/* ---- Slices ---- */

static const struct dim *per_axis(struct step *step, size_t index, const char *name)
{
    struct dims listed = integers_of(step, argument(step, index), name);
    need_entries(step, listed, tensor_argument(step, 0)->rank, name);
    return listed.items;
}

struct slicing {
    struct cut cuts[MAX_RANK];
    axis_set squeezed;
};

/* Python's slices, in which a mask leaves an end open or makes the start an index. `first` is where `begin` stands. */
static void read_slicing(struct step *step, size_t first, struct slicing *slicing)
{
    const struct tensor *input = tensor_argument(step, 0);
    const struct dim *begins = per_axis(step, first, "begin"), *ends = per_axis(step, first + 1, "end"),
                     *strides = given(step, first + 2) ? per_axis(step, first + 2, "stride") : NULL,
                     *open_begins = coreml_list_attribute(step, "begin_mask", input->rank, 0),
                     *open_ends = coreml_list_attribute(step, "end_mask", input->rank, 0),
                     *squeezed = coreml_list_attribute(step, "squeeze_mask", input->rank, 0);
    slicing->squeezed = 0;
    for (int axis = 0; axis < input->rank; axis++) {
        if (squeezed[axis].value) {
            struct dim index = open_begins[axis].value ? dim_of(0) : begins[axis];
            slicing->cuts[axis] = (struct cut){axis, slice_at(step, input, axis, index), dim_of(1)};
            slicing->squeezed |= (axis_set)1 << axis;
            continue;
        }
        struct dim stride = dim_of(strides ? need_static(step, strides[axis], "a stride") : 1);
        struct dim begin = open_begins[axis].value ? dim_of(stride.value < 0 ? INT64_MAX : 0) : begins[axis];
        struct dim end = open_ends[axis].value ? dim_of(stride.value < 0 ? INT64_MIN : INT64_MAX) : ends[axis];
        slicing->cuts[axis] = (struct cut){axis, slice_of(step, input->shape[axis], begin, end, stride), stride};
    }
}

static void slice_by_index(struct step *step)
{
    struct slicing slicing;
    read_slicing(step, 1, &slicing);
    struct value *output = result_sliced(step, slicing.cuts, any_tensor(step, 0)->rank);
    if (slicing.squeezed)
        reshape_value(step, output, reduce_shape(step, &output->tensor, slicing.squeezed, false));
}

static void slice_update(struct step *step)
{
    struct slicing slicing;
    read_slicing(step, 2, &slicing);
    dim_vector shape = {0};
    for (int axis = 0; axis < any_tensor(step, 0)->rank; axis++)
        if (!has_axis(slicing.squeezed, axis))
            PUSH(step->ctx, &shape, slicing.cuts[axis].part.length);
    need_shape(step, 1, (struct dims){(int)shape.count, shape.items});
    same_shape(step);
}

/* A size of -1 takes the rest. */
static struct slice sized_part(struct step *step, const struct tensor *input, int axis, struct dim begin,
                               struct dim size)
{
    struct dim whole = input->shape[axis];
    if (dim_is_unknown(begin))
        begin = any_size(step);
    else if (choose(step, (struct comparison){begin, AT_LEAST, dim_of(0)}) == NO)
        begin = wrap_index(step, input, axis, begin);
    size = size_from(step, dim_is(size, -1) ? dim_sub(step->ctx, whole, begin) : size, 0, "size");
    need_that(step, dim_add(step->ctx, begin, size), AT_MOST, whole,
              "%N has size %D at axis %d, but %D are taken from %D on", input, whole, axis, size, begin);
    return (struct slice){dim_has_fresh(begin) ? dim_unknown() : begin, size};
}

static void slice_by_size(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    const struct dim *begins = per_axis(step, 1, "begin"), *sizes = per_axis(step, 2, "size");
    struct cut cuts[MAX_RANK];
    for (int axis = 0; axis < input->rank; axis++)
        cuts[axis] = (struct cut){axis, sized_part(step, input, axis, begins[axis], sizes[axis]), dim_of(1)};
    result_sliced(step, cuts, input->rank);
}

/* ---- Gathering and scattering ---- */

static enum indexing indexing_of(const struct step *step)
{
    return opset(step) < COREML_OPSET_17 ? FROM_EITHER_END : FROM_FRONT;
}

static int indexed_axis(struct step *step)
{
    const struct tensor *data = tensor_argument(step, 0);
    int axis = axis_attribute(step, 0, data->rank);
    need_indices_within(step, data, axis, 1, indexing_of(step));
    return axis;
}

static void gather(struct step *step)
{
    result_gathered(step, int_attribute(step, "batch_dims", 0), indexing_of(step));
}

static void scatter(struct step *step)
{
    struct tensor picked = gather_shape(step, tensor_argument(step, 0), indexed_axis(step), tensor_argument(step, 1));
    need_shape(step, 2, shape_of(&picked));
    same_shape(step);
}

/* Off the axis, the indices have the very sizes of the data. */
static void need_aligned_indices(struct step *step)
{
    const struct tensor *data = tensor_argument(step, 0), *indices = tensor_argument(step, 1);
    need_rank(step, indices, data->rank, data->rank);
    for (int axis = 0, along = indexed_axis(step); axis < data->rank; axis++)
        if (axis != along)
            need_same_size(step, data, axis, indices, axis);
}

static void gather_along_axis(struct step *step)
{
    need_aligned_indices(step);
    result_gathered_elements(step);
}

static void scatter_along_axis(struct step *step)
{
    need_aligned_indices(step);
    need_same_shape(step, tensor_argument(step, 1), tensor_argument(step, 2));
    same_shape(step);
}

static void gather_nd(struct step *step)
{
    result_gathered_slices(step, indexing_of(step));
}

static void scatter_nd(struct step *step)
{
    need_shape(step, 2, picked_slices(step, indexing_of(step)));
    same_shape(step);
}

/* ---- Finding positions ---- */

static void non_zero(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    result_shaped(step, DIMS(size_up_to(step, element_count(step, input)), dim_of(input->rank)));
}

static void topk(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    int axis = axis_attribute(step, -1, input->rank);
    struct tensor top = result_top(step, axis, size_from(step, integer_input(step, 1, 1), 0, "k"));
    if (flag_attribute(step, "return_indices", true))
        result_typed(step, coreml_dtype_attribute(step, "output_indices_dtype", DTYPE_INT32), shape_of(&top));
}

#define SLICED "T: " MOVABLE " I: int32 int8@7 int16@7"
#define BOUNDS "begin:I(1) end:I(1) stride:I(1)? -> y:T"
#define MASKS "begin_mask:ints end_mask:ints squeeze_mask:ints"
#define GATHERED "T: " NUMBERS " bytes@7 shorts@7 I: int32 shorts@6 bytes@7"
#define VALIDATE " validate_indices:int@7"
#define MODE "mode:update|add|sub|mul|div|max|min" VALIDATE

/* clang-format off */
const struct schema_row coreml_indexing[] = {
    {"slice_by_index@5", "x:T(1..) " BOUNDS, SLICED, MASKS, slice_by_index},
    {"slice_update@8", "x:T(1..) update:T(1..) " BOUNDS, SLICED, MASKS, slice_update},
    {"slice_by_size@5", "x:T(1..) begin:I(1) size:I(1) -> y:T", SLICED, "", slice_by_size},
    {"gather@5", "x:T(1..) indices:I -> y:T", GATHERED, "axis:int batch_dims:int@6" VALIDATE, gather},
    {"gather_along_axis@5", "x:T(1..) indices:I -> y:T", GATHERED, "axis:int" VALIDATE, gather_along_axis},
    {"gather_nd@5", "x:T(1..) indices:I(1..) -> y:T", GATHERED, "batch_dims:int@6" VALIDATE, gather_nd},
    {"scatter@5", "data:T(1..) indices:int32 updates:T -> y:T", "T: " NUMBERS, "axis:int " MODE, scatter},
    {"scatter_along_axis@5", "data:T(1..) indices:int32 updates:T -> y:T", "T: " NUMBERS, "axis:int " MODE,
     scatter_along_axis},
    {"scatter_nd@5", "data:T(1..) indices:int32(1..) updates:T -> y:T", "T: " NUMBERS, MODE, scatter_nd},
    {"non_zero@5", "x:T -> y:int32", "T: " NUMBERS " bool", "", non_zero},
    {"argsort@5", "x:T -> y:int32", "T: " NUMBERS, "axis:int ascending:int", along_axis},
    {"topk@5", "x:T k:K(one)? -> values:T indices:I?",
     "T: " NUMBERS " bytes@7 shorts@7 K: int32 int8@7 int16@7 I: int32 uint16@7",
     "axis:int ascending:int sort:int@6 return_indices:int@6 output_indices_dtype:string@7", topk},
    {0},
};
/* clang-format on */
