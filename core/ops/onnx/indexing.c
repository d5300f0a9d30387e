/* ops/onnx/indexing.c: operators that pick elements out, or put them in, by position. */
#include "ops/onnx/onnx.h"
#include "ops/onnx/reused.h"

static struct slice slice_axis(struct step *step, struct dim size, struct dim start, struct dim end, struct dim stride)
{
    if (dim_is_unknown(start) || dim_is_unknown(end) || dim_is_unknown(stride))
        return (struct slice){dim_unknown(), size_up_to(step, size)};
    bool backwards = dim_is_static(stride) && stride.value < 0;
    /* The largest integer of either width is an open end, whichever way the slice runs. */
    if (dim_is(end, INT32_MAX) || dim_is(end, INT64_MAX))
        end = dim_of(backwards ? INT64_MIN : INT64_MAX);
    /* Unlike Python, a start before the front still takes the first element. */
    if (backwards && choose(step, (struct comparison){start, AT_LEAST, dim_of(0)}) == NO)
        start = larger_of(step, dim_add(step->ctx, start, size), dim_of(0));
    return slice_of(step, size, start, end, stride);
}

static void slice(struct step *step)
{
    struct tensor tensor = *tensor_argument(step, 0);
    struct dims starts = integers_of(step, operand(step, 1, "starts"), "starts");
    struct dims ends = integers_of(step, operand(step, 2, "ends"), "ends");
    struct dims steps = integers_of(step, argument(step, 4), "steps");
    need_entries(step, ends, starts.count, "ends");
    if (given(step, 4))
        need_entries(step, steps, starts.count, "steps");
    const int *axes = chosen_axes(step, operand(step, 3, "axes"), tensor.rank, starts.count, "starts");
    if (!axes) {
        result_of_rank(step, tensor.rank);
        return;
    }
    struct cut *cuts = NEW(step->ctx, struct cut, (size_t)starts.count);
    for (int i = 0; i < starts.count; i++) {
        struct dim stride = steps.count ? steps.items[i] : dim_of(1);
        cuts[i] = (struct cut){axes[i], slice_axis(step, tensor.shape[axes[i]], starts.items[i], ends.items[i], stride),
                               stride};
    }
    result_sliced(step, cuts, starts.count);
}

static void gather(struct step *step)
{
    result_gathered(step, 0, FROM_EITHER_END);
}

static void need_element_indices(struct step *step)
{
    const struct tensor *data = tensor_argument(step, 0);
    int axis = axis_attribute(step, 0, data->rank);
    need_element_indices_fit(step, data, axis, tensor_argument(step, 1));
    need_indices_within(step, data, axis, 1, FROM_EITHER_END);
}

static void gather_elements(struct step *step)
{
    need_element_indices(step);
    result_gathered_elements(step);
}

/* Emits the data. Returns its elements, to be overwritten, if the updates replace them at known positions. */
static struct elements scattered(struct step *step)
{
    const struct value *data = argument(step, 0), *indices = argument(step, 1);
    struct value *output = result(step, data->tensor);
    bool reduces = attribute(step, "reduction") && !attribute_is(step, "reduction", "none");
    if (reduces)
        note_form(step, formatted(step->ctx, "reduction-%s", attribute(step, "reduction")->string));
    if (reduces || !has_contents(data) || !indices->integers ||
        !all_static((struct dims){contents_count(&indices->tensor), indices->integers}))
        return (struct elements){0};
    struct elements elements = elements_of(step->ctx, output);
    for (int at = 0; at < elements.count; at++)
        copy_element(elements, at, data, at);
    return elements;
}

/* A known index, counted from the front of an axis of the data. */
static int64_t position_of(const struct step *step, int at, int axis)
{
    int64_t index = argument(step, 1)->integers[at].value;
    return index < 0 ? index + any_tensor(step, 0)->shape[axis].value : index;
}

static void scatter_elements(struct step *step)
{
    need_element_indices(step);
    need_same_shape(step, tensor_argument(step, 1), tensor_argument(step, 2));
    struct elements elements = scattered(step);
    if (!elements.count)
        return;
    const struct tensor *data = any_tensor(step, 0), *indices = any_tensor(step, 1);
    int axis = axis_attribute(step, 0, data->rank);
    struct placement across;
    place_broadcast(&across, data, data->rank);
    across.strides[axis] = 0;
    for (int at = 0, count = contents_count(indices); at < count; at++) {
        int64_t to = placed_index(&across, indices, at) + position_of(step, at, axis) * elements_after(data, axis);
        if (to < elements.count)
            copy_element(elements, (int)to, argument(step, 2), at);
    }
}

void onnx_gather_nd(struct step *step)
{
    result_gathered_slices(step, FROM_EITHER_END);
}

static void scatter_nd(struct step *step)
{
    need_shape(step, 2, picked_slices(step, FROM_EITHER_END));
    struct elements elements = scattered(step);
    if (!elements.count)
        return;
    const struct tensor *data = any_tensor(step, 0), *indices = any_tensor(step, 1);
    int width = (int)last_size(indices).value;
    int64_t inner = elements_after(data, width - 1);
    for (int row = 0, rows = contents_count(indices) / width; row < rows; row++) {
        int64_t start = 0;
        for (int axis = 0; axis < width; axis++)
            start += position_of(step, row * width + axis, axis) * elements_after(data, axis);
        for (int at = 0; at < inner; at++)
            copy_element(elements, (int)start + at, argument(step, 2), row * inner + at);
    }
}

static void tensor_scatter(struct step *step)
{
    const struct tensor *cache = tensor_argument(step, 0), *update = tensor_argument(step, 1);
    int axis = axis_attribute(step, -2, cache->rank);
    EXPECT(step, axis > 0, "axis may not be that of the batch");
    need_rank(step, update, cache->rank, cache->rank);
    struct tensor fitting = with_size(step, cache, axis, update->shape[axis]);
    need_shape(step, 1, shape_of(&fitting));
    need_that(step, update->shape[axis], AT_MOST, cache->shape[axis], "%N has %D positions, but %N has room for %D",
              update, update->shape[axis], cache, cache->shape[axis]);
    need_shape(step, 2, DIMS(cache->shape[0]));
    if (!attribute_is(step, "mode", "circular"))
        need_elements_within(step, 2, dim_of(0), dim_sub(step->ctx, cache->shape[axis], update->shape[axis]));
    same_shape(step);
}

static void reverse_sequence(struct step *step)
{
    int64_t batch = int_attribute(step, "batch_axis", 1), time = int_attribute(step, "time_axis", 0);
    EXPECT(step, (batch == 0 && time == 1) || (batch == 1 && time == 0),
           "batch_axis is %l and time_axis %l, but one must be 0 and the other 1", batch, time);
    need_shape(step, 1, DIMS(tensor_argument(step, 0)->shape[batch]));
    need_elements_within(step, 1, dim_of(0), tensor_argument(step, 0)->shape[time]);
    same_shape(step);
}

static void one_hot(struct step *step)
{
    const struct tensor *indices = tensor_argument(step, 0);
    need_shape(step, 2, DIMS(dim_of(2)));
    int axis = axis_attribute(step, -1, indices->rank + 1);
    need_axes_filled(step, indices, all_axes(axis));
    result(step, with_new_axis(step, indices, axis, size_from(step, integer_input(step, 1, 0), 1, "depth")));
}

static void nonzero(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct dim all = element_count(step, input), count = count_true(step, argument(step, 0), all);
    struct value *found = result_shaped(step, DIMS(dim_of(input->rank ? input->rank : 1), count));
    /* Exporters of old wrote `arange` so. */
    if (input->rank == 1 && dim_same(count, all))
        found->positions = positions_range(step, dim_of(0), count, dim_of(1));
}

/* The input with the axis to work along, or flattened if the node names none. */
static struct tensor along_axis_or_flat(struct step *step, int *axis)
{
    const struct tensor *input = tensor_argument(step, 0);
    bool flat = !attribute(step, "axis");
    *axis = flat ? 0 : axis_attribute(step, 0, input->rank);
    return flat ? flatten_shape(step, input, 0, input->rank) : *input;
}

static void compress(struct step *step)
{
    int axis = 0;
    struct tensor input = along_axis_or_flat(step, &axis);
    const struct value *condition = argument(step, 1);
    struct dim size = input.shape[axis],
               length = has_rank(condition) ? element_count(step, &condition->tensor) : any_size(step);
    struct dim count = count_true(step, condition, length);
    /* What a longer condition has past the axis is ignored. */
    if (holds(step, length, AT_MOST, size) != YES)
        count = dim_same(count, length) ? dim_min(step->ctx, size, length) : size_up_to(step, size);
    result(step, with_size(step, &input, axis, count));
}

static void unique(struct step *step)
{
    int axis = 0;
    struct tensor input = along_axis_or_flat(step, &axis);
    need_axes_filled(step, tensor_argument(step, 0), all_axes(input.rank) & ~((axis_set)1 << axis));
    struct dim count = count_distinct(step, input.shape[axis]);
    result(step, with_size(step, &input, axis, count));
    result_shaped(step, DIMS(count));
    result_shaped(step, DIMS(input.shape[axis]));
    result_shaped(step, DIMS(count));
}

#define PLAIN "T: plain bfloat16@13"
#define SCATTER "data:T(1..) indices:index updates:T -> output:T"
#define REDUCTION "reduction:none|add|mul|max|min@16"

/* clang-format off */
const struct schema_row onnx_indexing[] = {
    {"Slice", "data:T(1..) starts:I(1)@10 ends:I(1)@10 axes:I(1)?@10 steps:I(1)?@10 -> output:T", PLAIN " I: index",
     "starts:ints!@..9 ends:ints!@..9 axes:ints@..9", slice},
    /* Experimental once, as those of ops/classical/experimental.c were. */
    {"DynamicSlice@..9", "data:T(1..) starts:I(1) ends:I(1) axes:I(1)? -> output:T", "T: plain I: index", "", slice},
    {"Gather", "data:T(1..) indices:index -> output:T", PLAIN, "axis:int", gather},
    {"GatherElements@11", "data:T(1..) indices:index -> output:T", PLAIN, "axis:int", gather_elements},
    {"GatherND@11", "data:T(1..) indices:int64(1..) -> output:T", PLAIN, "batch_dims:int@12", onnx_gather_nd},
    {"Scatter@9..10", SCATTER, PLAIN, "axis:int", scatter_elements},
    {"ScatterElements@11", SCATTER, PLAIN, "axis:int " REDUCTION, scatter_elements},
    {"ScatterND@11", "data:T(1..) indices:int64(1..) updates:T -> output:T", PLAIN, REDUCTION, scatter_nd},
    {"TensorScatter@24", "past_cache:T(2..) update:T write_indices:int64? -> present_cache:T",
     PLAIN " float8 nibbles float4_e2m1fn float8_e8m0fnu", "axis:int mode:linear|circular", tensor_scatter},
    {"ReverseSequence@10", "input:T(2..) sequence_lens:int64 -> Y:T", "T: plain", "batch_axis:int time_axis:int",
     reverse_sequence},
    {"OneHot@9", "indices:numbers depth:numbers(one) values:T -> output:T", "T: plain", "axis:int", one_hot},
    {"NonZero@9", "X:T -> Y:int64", PLAIN, "", nonzero},
    {"Compress@9", "input:T(1..) condition:bool -> output:T", "T: plain", "axis:int", compress},
    {"Unique@11", "X:T -> Y:T indices:int64? inverse_indices:int64? counts:int64?", "T: plain", "axis:int sorted:int",
     unique},
    {0},
};
/* clang-format on */
