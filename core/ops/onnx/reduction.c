/* ops/onnx/reduction.c: operators that work along axes. */
#include "ops/onnx/onnx.h"

/* The row's variant is its `enum fold_operation`. */
static void reduce(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct dims axes = integers_of(step, operand(step, 1, "axes"), "axes");
    bool keep = flag_attribute(step, "keepdims", true);
    if (!all_static(axes)) {
        result_of_rank(step, keep ? input->rank : input->rank - axes.count);
        return;
    }
    axis_set chosen = axes_in(step, axes, input->rank);
    bool misread = !axes.count && flag_attribute(step, "noop_with_empty_axes", false);
    if (!axes.count && !misread)
        chosen = all_axes(input->rank);
    for (int i = 0; i < axes.count; i++)
        misread |= axes.items[i].value < 0;
    if (misread && dim_is(element_count(step, input), 0))
        cannot_tell(step, "%N is empty, and ONNX Runtime then reduces other axes than ONNX lays down", input);
    result_reduced(step, variant(step), chosen, keep);
}

static void arg_extreme(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    int axis = axis_attribute(step, 0, input->rank);
    need_not_empty(step, input, axis);
    result(step, reduce_shape(step, input, (axis_set)1 << axis, flag_attribute(step, "keepdims", true)));
}

static void top_k(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    int axis = axis_attribute(step, -1, input->rank);
    need_shape(step, 1, DIMS(dim_of(1)));
    struct dim k = size_from(step, integer_input(step, 1, int_attribute(step, "k", 0)), opset(step) < 10, "k");
    for (int before = 0; before < axis; before++)
        need(step, (struct condition){2, {{input->shape[before], AT_LEAST, dim_of(1)}, {k, EQUAL, dim_of(0)}}},
             "%N is empty at axis %d", input, before);
    result(step, result_top(step, axis, k));
}

/* The row's variant is its `enum fold_operation`. */
static void cumulative(struct step *step)
{
    struct dim axis = integer_input(step, 1, 0);
    result_running(step, variant(step),
                   dim_is_static(axis) ? wrap_axis(step, axis.value, tensor_argument(step, 0)->rank, "axis") : -1);
}

static void softmax(struct step *step)
{
    axis_attribute(step, opset(step) < 13 ? 1 : -1, tensor_argument(step, 0)->rank);
    same_shape(step);
}

static void lp_norm(struct step *step)
{
    int64_t order = int_attribute(step, "p", 2);
    EXPECT(step, order == 1 || order == 2, "attribute p is %l, but must be 1 or 2", order);
    along_axis(step);
}

static void mean_variance(struct step *step)
{
    const struct value *axes = attribute(step, "axes");
    struct dims listed = axes ? integers_of(step, axes, "axes") : DIMS(dim_of(0), dim_of(2), dim_of(3));
    if (opset(step) >= 9)
        axes_in(step, listed, tensor_argument(step, 0)->rank);
    same_shape(step);
}

#define REDUCE "data:T axes:int64(1)?@18 -> reduced:T"
#define AXES "keepdims:int axes:ints@..17 noop_with_empty_axes:int@18"
#define SUMMED "T: floats wide bfloat16@13"
#define COMPARED SUMMED " bytes@12 bool@20"
#define ARG "data:T -> reduced:int64", "T: numbers bfloat16@13", "axis:int keepdims:int select_last_index:int@12"
#define SOFTMAX "input:T -> output:T", "T: floats bfloat16@13", "axis:int"

/* clang-format off */
const struct schema_row onnx_reduction[] = {
    {"ReduceL1", REDUCE, SUMMED, AXES, reduce},
    {"ReduceL2", REDUCE, SUMMED, AXES, reduce},
    {"ReduceLogSum", REDUCE, SUMMED, AXES, reduce},
    {"ReduceLogSumExp", REDUCE, SUMMED, AXES, reduce},
    {"ReduceMax", REDUCE, COMPARED, AXES, reduce, FOLD_MAX},
    {"ReduceMean", REDUCE, SUMMED, AXES, reduce},
    {"ReduceMin", REDUCE, COMPARED, AXES, reduce, FOLD_MIN},
    {"ReduceProd", REDUCE, SUMMED, AXES, reduce, FOLD_MUL},
    {"ReduceSum", "data:T axes:int64(1)?@13 -> reduced:T", SUMMED,
     "keepdims:int axes:ints@..12 noop_with_empty_axes:int@13", reduce, FOLD_ADD},
    {"ReduceSumSquare", REDUCE, SUMMED, AXES, reduce},
    {"ArgMax", ARG, arg_extreme},
    {"ArgMin", ARG, arg_extreme},
    {"TopK", "X:T K:int64@10 -> Values:T Indices:int64", "T: floats numbers@11 bfloat16@24",
     "axis:int k:int!@..9 largest:int@11 sorted:int@11", top_k},
    {"CumSum@11", "x:T(1..) axis:index(one) -> y:T", "T: float32 float64 wide float16@14 bfloat16@14",
     "exclusive:flag reverse:flag", cumulative, FOLD_ADD},
    {"CumProd@26", "x:T(1..) axis:index(one) -> y:T", SUMMED, "exclusive:flag reverse:flag", cumulative, FOLD_MUL},
    {"Softmax", SOFTMAX, softmax},
    {"LogSoftmax", SOFTMAX, softmax},
    {"Hardmax", SOFTMAX, softmax},
    {"LpNormalization", "input:T -> output:T", "T: floats bfloat16@22", "axis:int p:int", lp_norm},
    /* ONNX Runtime has it before opset 9 too. */
    {"MeanVarianceNormalization", "X:T(1..) -> Y:T", "T: floats bfloat16@13",
     "axes:ints@9 across_channels:int@..8 normalize_variance:int@..8", mean_variance},
    {0},
};
/* clang-format on */
