/* ops/aten/normalizations.c: batch, instance, group, layer and RMS normalization.
 *
 * The native forms also return the mean and the inverse deviation that they used. */
#include "ops/aten/call.h"

#include "ops/aten/dtypes.h"
#include "ops/aten/strides.h"
#include "tensor/layout.h"

static const enum role parameter_roles[] = {ROLE_WEIGHT, ROLE_BIAS, ROLE_RUNNING_MEAN, ROLE_RUNNING_VAR};

static const struct tensor *parameter_tensor(struct step *step, enum role role)
{
    return optional_tensor_argument(step, position_of(step, role));
}

/* The parameters share the input's dtype, or are all float32 beside a narrower input. Returns theirs. */
static enum dtype parameter_dtype(struct step *step, const struct tensor *input)
{
    bool narrow = input->dtype == DTYPE_FLOAT16 || input->dtype == DTYPE_BFLOAT16;
    const struct tensor *model = NULL;
    for (size_t i = 0; i < COUNT(parameter_roles); i++) {
        const struct tensor *parameter = parameter_tensor(step, parameter_roles[i]);
        if (parameter && !model)
            model = narrow && parameter->dtype == DTYPE_FLOAT32 ? parameter : input;
        if (parameter)
            need_same_dtype(step, model, parameter);
    }
    return model ? model->dtype : input->dtype;
}

/* Needs one element of each parameter for each channel. Unless `checked`, PyTorch reads whatever memory is
 * there, so a run goes on. */
static void need_channel_parameters(struct step *step, const struct tensor *input, bool checked)
{
    static const char misfit[] = "%N is %T, but %N has %D channels";
    need_rank(step, input, 2, MAX_RANK);
    for (size_t i = 0; i < COUNT(parameter_roles); i++) {
        const struct tensor *parameter = parameter_tensor(step, parameter_roles[i]);
        if (!parameter)
            continue;
        if (parameter_roles[i] == ROLE_RUNNING_MEAN || parameter_roles[i] == ROLE_RUNNING_VAR)
            need_rank(step, parameter, 1, 1);
        struct dim size = element_count(step, parameter), channels = input->shape[1];
        if (!checked && holds(step, size, EQUAL, channels) == NO)
            refuse_unnoticed(step, misfit, parameter, parameter, input, channels);
        else
            need_that(step, size, EQUAL, channels, misfit, parameter, parameter, input, channels);
    }
}

/* Other devices keep the statistics of narrow inputs in float32. */
static void emit_statistics(struct step *step, const struct tensor *input, struct tensor statistics, enum dtype dtype)
{
    if (off_cpu(input) && dtype != DTYPE_FLOAT64)
        dtype = DTYPE_FLOAT32;
    for (size_t i = 1; i < step->operation->signature->return_count && i < 3; i++)
        emit_typed(step, contiguous(step, statistics), dtype);
}

/* ---- Over the batch ---- */

static void need_running_statistics(struct step *step, bool training)
{
    bool mean = parameter_tensor(step, ROLE_RUNNING_MEAN), variance = parameter_tensor(step, ROLE_RUNNING_VAR);
    EXPECT(step, training || (mean && variance), "running_mean and running_var must be given outside training");
    EXPECT(step, mean == variance, "give both running_mean and running_var, or neither");
}

static bool parameters_are_contiguous(struct step *step)
{
    for (size_t i = 0; i < COUNT(parameter_roles); i++) {
        const struct tensor *parameter = parameter_tensor(step, parameter_roles[i]);
        if (parameter && !is_contiguous(step, parameter))
            return false;
    }
    return true;
}

/* A dense input keeps its format, even where the strides of its axes of size 1 suggest another. */
static struct tensor batch_layout(struct step *step, const struct tensor *input)
{
    enum memory_format format = channels_last_format(input->rank);
    if (is_contiguous(step, input))
        return contiguous(step, *input);
    if (tensor_is_contiguous(step->ctx, input, format) == YES && parameters_are_contiguous(step))
        return in_format(step, *input, format);
    return formatted_like(step, *input, input);
}

static void emit_batch_norm(struct step *step, bool checked)
{
    const struct tensor *input = tensor_argument(step, 0);
    bool training = flag_argument(step, position_of(step, ROLE_TRAINING));
    need_channel_parameters(step, input, checked);
    need_running_statistics(step, training);
    enum dtype dtype = parameter_dtype(step, input);
    emit_result(step, batch_layout(step, input));
    emit_statistics(step, input, SHAPED(step, training || off_cpu(input) ? input->shape[1] : dim_of(0)), dtype);
}

/* An empty input comes back unchecked. */
static void batch_norm(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    if (dim_is(element_count(step, input), 0))
        emit_contiguous(step, *input);
    else
        emit_batch_norm(step, true);
}

static void native_batch_norm(struct step *step)
{
    emit_batch_norm(step, false);
    for (size_t index = 3; index < step->operation->signature->return_count; index++)
        emit_typed(step, compacted(step, tensor_argument(step, index)), tensor_argument(step, index)->dtype);
}

/* The running statistics are copied back even when they are only read. */
static void instance_norm(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    need_channel_parameters(step, input, true);
    need_running_statistics(step, bool_argument(step, 5));
    parameter_dtype(step, input);
    if (parameter_tensor(step, ROLE_RUNNING_MEAN)) {
        need_no_overlap(step, parameter_tensor(step, ROLE_RUNNING_MEAN));
        need_no_overlap(step, parameter_tensor(step, ROLE_RUNNING_VAR));
    }
    emit_contiguous(step, *input);
}

/* ---- Over groups of channels ---- */

static struct tensor group_layout(struct step *step, const struct tensor *input)
{
    return off_cpu(input) ? contiguous(step, *input) : formatted_like(step, *input, input);
}

static void emit_group_norm(struct step *step, const struct tensor *input, struct dim batch, size_t groups_at)
{
    struct dim groups = bounded_argument(step, groups_at, 1);
    need_channel_parameters(step, input, true);
    for (size_t i = 0; i < COUNT(parameter_roles); i++)
        if (parameter_tensor(step, parameter_roles[i]))
            need_rank(step, parameter_tensor(step, parameter_roles[i]), 1, 1);
    need_that(step, dim_mod(step->ctx, input->shape[1], groups), EQUAL, dim_of(0),
              "%N has %D channels, which do not divide into %D groups", input, input->shape[1], groups);
    enum dtype dtype = parameter_dtype(step, input);
    emit_result(step, group_layout(step, input));
    for (size_t i = 1; i < step->operation->signature->return_count; i++)
        emit_typed(step, contiguous(step, SHAPED(step, batch, groups)), dtype);
}

static void group_norm(struct step *step)
{
    emit_group_norm(step, tensor_argument(step, 0), dim_of(0), 1);
}

/* The arguments from `first` on restate the input's shape: N, C and HxW. */
static void need_restated_shape(struct step *step, const struct tensor *input, size_t first)
{
    struct dim sizes[3];
    for (size_t i = 0; i < COUNT(sizes); i++)
        sizes[i] = bounded_argument(step, first + i, 0);
    need_element_count(step, input, dim_product(step->ctx, sizes, COUNT(sizes)));
}

/* Newer releases take any strides, and only their exports leave out the copy before it. */
static void native_group_norm(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    enum memory_format other = channels_last_format(input->rank);
    bool exported = step->node->output_count && step->node->outputs[0] && step->node->outputs[0]->declared;
    EXPECT(step,
           exported || tensor_is_contiguous(step->ctx, input, FORMAT_CONTIGUOUS) != NO ||
               tensor_is_contiguous(step->ctx, input, other) != NO,
           "%N must be contiguous or channels-last; call contiguous() first", input);
    need_restated_shape(step, input, 3);
    emit_group_norm(step, input, dim_argument(step, 3), 6);
}

/* Checks the saved statistics, which are the arguments from `first` on, and returns their dtype. */
static enum dtype saved_dtype(struct step *step, const struct tensor *input, size_t first)
{
    const struct tensor *mean = tensor_argument(step, first), *weight = parameter_tensor(step, ROLE_WEIGHT);
    bool narrow = input->dtype == DTYPE_FLOAT16 || input->dtype == DTYPE_BFLOAT16;
    need_same_dtype(step, tensor_argument(step, 0), input);
    need_same_dtype(step, mean, tensor_argument(step, first + 1));
    if (!narrow || mean->dtype != DTYPE_FLOAT32)
        need_same_dtype(step, input, mean);
    if (weight)
        need_same_dtype(step, mean, weight);
    return mean->dtype;
}

static void group_norm_backward(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 1);
    struct dim statistics = dim_mul(step->ctx, dim_argument(step, 5), bounded_argument(step, 8, 1));
    need_restated_shape(step, tensor_argument(step, 0), 5);
    need_restated_shape(step, input, 5);
    need_element_count(step, tensor_argument(step, 2), statistics);
    need_element_count(step, tensor_argument(step, 3), statistics);
    if (given(step, 4))
        need_element_count(step, tensor_argument(step, 4), dim_argument(step, 6));
    struct tensor parameter = contiguous(step, SHAPED(step, dim_argument(step, 6)));
    parameter.dtype = saved_dtype(step, input, 2);
    emit_gradients(step, (struct tensor[]){group_layout(step, input), parameter, parameter});
}

/* ---- Over the last axes ---- */

/* Returns the shape that is normalized, which the input must end with and the parameters must have. */
static struct tensor normalized_shape(struct step *step, const struct tensor *input, size_t index)
{
    struct tensor shape = shape_argument(step, index);
    EXPECT(step, shape.rank >= 1 && shape.rank <= input->rank,
           "%A must have from 1 to %d entries, as %N is %T, but has %d", (int)index, input->rank, input, input,
           shape.rank);
    for (int i = 0, axis = input->rank - shape.rank; i < shape.rank; i++, axis++)
        need_that(step, input->shape[axis], EQUAL, shape.shape[i], "%N has size %D at axis %d, but %A has %D", input,
                  input->shape[axis], axis, (int)index, shape.shape[i]);
    for (size_t i = 0; i < COUNT(parameter_roles); i++)
        if (parameter_tensor(step, parameter_roles[i]))
            need_sizes(step, parameter_tensor(step, parameter_roles[i]), shape_of(&shape));
    return shape;
}

static void layer_norm(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    axis_set kept = all_axes(input->rank - normalized_shape(step, input, 1).rank);
    enum dtype dtype = parameter_dtype(step, input);
    emit_contiguous(step, *input);
    emit_statistics(step, input, reduce_shape(step, input, ~kept, true), dtype);
}

static void layer_norm_backward(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 1);
    struct tensor parameter = contiguous(step, normalized_shape(step, input, 2));
    parameter.dtype = saved_dtype(step, input, 3);
    emit_gradients(step, (struct tensor[]){contiguous(step, *input), parameter, parameter});
}

static void rms_norm(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    normalized_shape(step, input, 1);
    emit_contiguous(step, *input);
}

/* `g` has one magnitude for each slice of `v` along an axis. */
static void weight_norm(struct step *step)
{
    const struct tensor *both[] = {tensor_argument(step, 0), tensor_argument(step, 1)};
    axis_argument(step, 2, axis_count(both[0]));
    struct tensor result = contiguous(step, broadcast_shape(step, both, 2));
    if (!is_contiguous(step, both[0]))
        result.strides = NULL;
    emit_result(step, result);
}

#define AFFINE "(Tensor input, Tensor? weight, Tensor? bias, "
#define RUNNING "Tensor? running_mean, Tensor? running_var, "
#define MOMENTUM "float momentum, float eps"
#define THREE ") -> (Tensor, Tensor, Tensor)"
#define OPTIONAL_AFFINE "Tensor? weight=None, Tensor? bias=None, float eps=1.0000000000000001e-05, "

const struct aten_row aten_normalizations[] = {
    {"batch_norm" AFFINE RUNNING "bool training, " MOMENTUM ", bool cudnn_enabled) -> Tensor", batch_norm, AS_FIRST,
     FLOATS},
    {"native_batch_norm" AFFINE RUNNING "bool training, " MOMENTUM THREE, native_batch_norm, AS_FIRST, FLOATS},
    {"_native_batch_norm_legit" AFFINE
     "Tensor(a!) running_mean, Tensor(b!) running_var, bool training, " MOMENTUM THREE,
     native_batch_norm, AS_FIRST, FLOATS},
    {"_native_batch_norm_legit.no_stats" AFFINE "bool training, " MOMENTUM THREE, native_batch_norm, AS_FIRST, FLOATS},
    {"_native_batch_norm_legit_no_training" AFFINE "Tensor running_mean, Tensor running_var, " MOMENTUM THREE,
     native_batch_norm, AS_FIRST, FLOATS},
    {"_native_batch_norm_legit_functional" AFFINE "Tensor running_mean, Tensor running_var, bool training, " MOMENTUM
     ") -> (Tensor, Tensor, Tensor, Tensor running_mean_out, Tensor running_var_out)",
     native_batch_norm, AS_FIRST, FLOATS},
    {"instance_norm" AFFINE RUNNING "bool use_input_stats, " MOMENTUM ", bool cudnn_enabled) -> Tensor", instance_norm,
     AS_FIRST, FLOATS},

    {"group_norm(Tensor input, int num_groups, " OPTIONAL_AFFINE "bool cudnn_enabled=True) -> Tensor", group_norm,
     AS_FIRST, FLOATS},
    {"native_group_norm" AFFINE "SymInt N, SymInt C, SymInt HxW, int group, float eps" THREE, native_group_norm,
     AS_FIRST, FLOATS},
    {"native_group_norm_backward(Tensor grad_out, Tensor input, Tensor mean, Tensor rstd, Tensor? weight, SymInt N, "
     "SymInt C, SymInt HxW, int group, bool[3] output_mask" THREE,
     group_norm_backward, AS_FIRST, FLOATS},

    {"layer_norm(Tensor input, SymInt[] normalized_shape, " OPTIONAL_AFFINE "bool cudnn_enable=True) -> Tensor",
     layer_norm, AS_FIRST, FLOATS},
    {"native_layer_norm(Tensor input, SymInt[] normalized_shape, Tensor? weight, Tensor? bias, float eps" THREE,
     layer_norm, AS_FIRST, FLOATS},
    {"native_layer_norm_backward(Tensor grad_out, Tensor input, SymInt[] normalized_shape, Tensor mean, Tensor rstd, "
     "Tensor? weight, Tensor? bias, bool[3] output_mask" THREE,
     layer_norm_backward, AS_FIRST, FLOATS},
    {"rms_norm(Tensor input, SymInt[] normalized_shape, Tensor? weight=None, float? eps=None) -> Tensor", rms_norm,
     AS_FIRST, INEXACT},
    {"_weight_norm(Tensor v, Tensor g, int dim=0) -> Tensor", weight_norm, AS_PROMOTED, INEXACT},
    {0},
};
