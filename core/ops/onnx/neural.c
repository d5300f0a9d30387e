/* ops/onnx/neural.c: normalization and losses. */
#include "ops/onnx/onnx.h"

/* ---- Normalization ---- */

static void need_shapes_from(struct step *step, size_t first, struct dims shape)
{
    for (size_t i = first; i < step->count; i++)
        need_shape(step, i, shape);
}

static void batch_norm(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct dim one = dim_of(1);
    struct dims statistics = {1, input->rank > 1 ? input->shape + 1 : &one};
    if (input->rank > 1 && !int_attribute(step, "spatial", 1))
        statistics.count = input->rank - 1;
    need_shapes_from(step, 1, statistics);
    size_t outputs = step->node->output_count, expected = flag_attribute(step, "training_mode", false) ? 3 : 1;
    EXPECT(step, opset(step) < 14 || outputs == expected, "it has %zu outputs, but its training_mode gives %zu",
           outputs, expected);
    same_shape(step);
    for (size_t i = 1; i < outputs; i++)
        result_shaped(step, statistics);
}

static void instance_norm(struct step *step)
{
    need_shapes_from(step, 1, DIMS(tensor_argument(step, 0)->shape[1]));
    same_shape(step);
}

static void group_norm(struct step *step)
{
    struct dim channels = tensor_argument(step, 0)->shape[1], groups = positive_attribute(step, "num_groups", 0);
    need_float_attribute(step, "stash_type");
    exact_quotient(step, channels, groups, "the number of channels", "num_groups");
    need_shapes_from(step, 1, DIMS(opset(step) < 21 ? groups : channels));
    same_shape(step);
}

static void layer_norm(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    int axis = axis_attribute(step, -1, input->rank);
    need_filled(step, input, axis);
    for (size_t i = 1; i < step->count; i++)
        if (given(step, i))
            need_broadcasts_to(step, tensor_argument(step, i), input);
    same_shape(step);
    for (size_t i = 1; i < step->node->output_count; i++) {
        struct tensor statistics = reduce_shape(step, input, all_axes(input->rank) & ~all_axes(axis), true);
        statistics.dtype = dtype_attribute(step, "stash_type", DTYPE_FLOAT32);
        result(step, statistics);
    }
}

static void local_response_norm(struct step *step)
{
    struct dim size = positive_attribute(step, "size", 0);
    EXPECT(step, size.value % 2, "attribute size is %D, but ONNX Runtime needs an odd one", size);
    same_shape(step);
}

/* ---- Losses ---- */

static void loss(struct step *step)
{
    const struct tensor *scores = tensor_argument(step, 0);
    struct tensor targets = reduce_shape(step, scores, (axis_set)1 << 1, false);
    need_shape(step, 1, shape_of(&targets));
    need_shape(step, 2, DIMS(scores->shape[1]));
    const struct value *labels = argument(step, 1), *ignored = attribute(step, "ignore_index");
    bool listed = labels->integers && value_is_followed(labels);
    for (int at = 0; listed && at < contents_count(&labels->tensor); at++)
        if (!ignored || holds(step, labels->integers[at], EQUAL, ignored->integer) == NO)
            wrap_index(step, scores, 1, labels->integers[at]);
    if (!listed)
        need_positions_within(step, labels, ignored ? NULL : labels->positions, 1, dim_of(0),
                              dim_sub(step->ctx, scores->shape[1], dim_of(1)));
    result_shaped(step, attribute_is(step, "reduction", "none") ? shape_of(&targets) : (struct dims){0});
    if (step->node->output_count > 1)
        same_shape(step);
}

#define REAL "T: floats bfloat16@22"
#define NORMALIZED "axis:int epsilon:float stash_type:int"
#define LOSS "ignore_index:int reduction:none|sum|mean"

/* clang-format off */
const struct schema_row onnx_neural[] = {
    {"BatchNormalization",
     "X:T(1..) scale:T@..14 B:T@..14 scale:U@15 B:U@15 mean:T@..13 var:T@..13 mean:V@14 var:V@14 -> Y:T "
     "mean:T?@..13 var:T?@..13 saved_mean:T?@..13 saved_var:T?@..13 running_mean:V?@14 running_var:V?@14",
     "T: floats bfloat16@14 U: floats bfloat16 V: floats bfloat16",
     "epsilon:float momentum:float is_test:int@..6 spatial:int@..8 training_mode:flag@14", batch_norm},
    {"InstanceNormalization", "input:T(3..) scale:T B:T -> output:T", REAL, "epsilon:float", instance_norm},
    {"GroupNormalization@18", "X:T(2..)^ scale:T bias:T -> Y:T", "T: floats bfloat16",
     "num_groups:int! epsilon:float stash_type:int@21", group_norm},
    /* ONNX Runtime has it before opset 17 too, and its optimizer writes it there. */
    {"LayerNormalization", "X:T Scale:V@..16 B:V?@..16 Scale:T@17 B:T?@17 -> Y:V@..16 Y:T@17 Mean:U? InvStdDev:U?",
     "T: floats bfloat16 V: floats bfloat16 U: float32 float64@..16 bfloat16@17", NORMALIZED " ...@..16", layer_norm},
    /* ONNX Runtime's own. */
    {"SimplifiedLayerNormalization", "X:T scale:V -> Y:V inv_std_var:U?",
     "T: floats bfloat16 V: floats bfloat16 U: float32 float64", NORMALIZED " ...", layer_norm},
    {"RMSNormalization@23", "X:T scale:V -> Y:V", "T: floats bfloat16 V: floats bfloat16", NORMALIZED, layer_norm},
    {"LRN", "X:T(4)^1 -> Y:T", "T: floats bfloat16@13", "size:int! alpha:float beta:float bias:float",
     local_response_norm},

    {"NegativeLogLikelihoodLoss@12", "input:T(2..)^1 target:index weight:T? -> loss:T", REAL, LOSS, loss},
    {"SoftmaxCrossEntropyLoss@12", "scores:T(2..)^ labels:index weights:T? -> output:T log_prob:T?",
     "T: floats bfloat16@13", LOSS, loss},
    {0},
};
/* clang-format on */
