/* ops/coreml/neural.c: normalisations, reductions and a classifier's last step. */
#include "ops/coreml/coreml.h"

/* Each input after the first has an element for each channel. */
static void per_channel(struct step *step)
{
    for (size_t i = 1; i < step->count; i++)
        need_shape(step, i, DIMS(tensor_argument(step, 0)->shape[1]));
    same_shape(step);
}

static void layer_norm(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct tensor normalised = reduce_shape(step, input, all_axes(input->rank) & ~coreml_axes(step), false);
    need_shape(step, 1, shape_of(&normalised));
    need_shape(step, 2, shape_of(&normalised));
    same_shape(step);
}

/* The variant is how it folds. */
static void reduce(struct step *step)
{
    result_reduced(step, variant(step), coreml_axes(step), flag_attribute(step, "keep_dims", false));
}

static void reduce_to_index(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    axis_set axis = (axis_set)1 << axis_attribute(step, -1, input->rank);
    struct tensor reduced = reduce_shape(step, input, axis, flag_attribute(step, "keep_dims", false));
    result_typed(step, coreml_dtype_attribute(step, "output_dtype", DTYPE_INT32), shape_of(&reduced));
}

static void cumsum(struct step *step)
{
    result_running(step, FOLD_ADD, axis_attribute(step, 0, tensor_argument(step, 0)->rank));
}

static void classify(struct step *step)
{
    const struct tensor *scores = tensor_argument(step, 0);
    struct dim classes = length_of(argument(step, 1)), count = element_count(step, scores);
    need_that(step, count, EQUAL, classes, "%N is %T, with %D elements, but there are %D classes", scores, scores,
              count, classes);
    enum dtype label = held_dtype(argument(step, 1));
    emit_tensor(step, (struct tensor){label});
    const struct type *by_label = type_dict(step->ctx, type_tensor(step->ctx, &(struct tensor){label}),
                                            type_tensor(step->ctx, &(struct tensor){DTYPE_FLOAT64}));
    emit(step, value_copy(step->ctx, (struct value){VALUE_OPAQUE, .type = by_label}));
}

#define SCALED WEIGHT("gamma", "?") WEIGHT("beta", "?") " -> y:T", WEIGHTED
#define REDUCTION "x:T -> y:T", "T: " NUMBERS, "axes:ints keep_dims:int", reduce
#define TO_INDEX                                                                                                       \
    "x:T -> y:I", "T: " NUMBERS " I: int32 uint16@7", "axis:int keep_dims:int output_dtype:string@7", reduce_to_index

/* clang-format off */
const struct schema_row coreml_neural[] = {
    {"batch_norm@5", "x:T(2..5)" WEIGHT("mean", "") WEIGHT("variance", "") SCALED, "epsilon:float", per_channel},
    {"instance_norm@5", "x:T(3..5)" SCALED, "epsilon:float", per_channel},
    {"layer_norm@5", "x:T" SCALED, "axes:ints epsilon:float", layer_norm},
    {"l2_norm@5", "x:T(3..) -> y:T", "T: " FLOATS, "epsilon:float", same_shape},
    {"local_response_norm@5", "x:T(3..) -> y:T", "T: " FLOATS, "size:int! alpha:float beta:float k:float", same_shape},
    {"prelu@5", "x:T(3..5)" WEIGHT("alpha", "") " -> y:T", WEIGHTED, "", per_channel},
    {"softplus_parametric@5", "x:T(3..)" WEIGHT("alpha", "") WEIGHT("beta", "") " -> y:T", WEIGHTED, "", per_channel},
    {"softmax@5", "x:T -> y:T", "T: " FLOATS, "axis:int", along_axis},
    {"reduce_sum@5", REDUCTION, FOLD_ADD},
    {"reduce_prod@5", REDUCTION, FOLD_MUL},
    {"reduce_min@5", REDUCTION, FOLD_MIN},
    {"reduce_max@5", REDUCTION, FOLD_MAX},
    {"reduce_mean@5", REDUCTION},
    {"reduce_l1_norm@5", REDUCTION},
    {"reduce_l2_norm@5", REDUCTION},
    {"reduce_log_sum@5", REDUCTION},
    {"reduce_log_sum_exp@5", REDUCTION},
    {"reduce_sum_square@5", REDUCTION},
    {"reduce_argmax@5", TO_INDEX},
    {"reduce_argmin@5", TO_INDEX},
    {"cumsum@5", "x:T -> y:T", "T: " NUMBERS, "axis:int exclusive:int reverse:int", cumsum},
    {"classify@5", "probabilities:float32 classes:[A] -> label:A scores:{P}", "A: string int64 P: float64", "", classify},
    {0},
};
/* clang-format on */
