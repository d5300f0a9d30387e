/* ops/aten/quantization.c: quantising by tensor, channel, token or group, as PT2E exports it and as training fakes it.
 */
#include "ops/aten/quantization.h"

#include "ops/aten/dtypes.h"
#include "ops/aten/strides.h"

static struct range values_of(enum dtype dtype)
{
    static const int64_t largest_floats[DTYPE_COUNT] = {[DTYPE_FLOAT16] = 65504,
                                                        [DTYPE_FLOAT8_E4M3FN] = 448,
                                                        [DTYPE_FLOAT8_E4M3FNUZ] = 240,
                                                        [DTYPE_FLOAT8_E5M2] = 57344,
                                                        [DTYPE_FLOAT8_E5M2FNUZ] = 57344};
    if (largest_floats[dtype])
        return (struct range){-largest_floats[dtype], largest_floats[dtype]};
    int64_t count = (int64_t)1 << dtype_bits(dtype);
    return dtype_category(dtype) == CATEGORY_UINT ? (struct range){0, count - 1}
                                                  : (struct range){-count / 2, count / 2 - 1};
}

void need_range_within(struct step *step, size_t index, enum dtype dtype)
{
    struct range range = values_of(dtype);
    for (size_t end = 0; end < 2; end++) {
        const struct value *bound = argument(step, index + end);
        if (bound->kind == VALUE_INT)
            need_that(step, bound->integer, end ? AT_MOST : AT_LEAST, dim_of(end ? range.max : range.min),
                      "%A is %V, but %Y goes from %l to %l", (int)(index + end), bound, dtype, range.min, range.max);
    }
}

/* ---- Scales and zero points, which are the second and third arguments ---- */

/* A variant: what shares them. */
enum granularity { PER_TENSOR, PER_CHANNEL, PER_TOKEN, PER_GROUP };

static void need_for_tensor(struct step *step)
{
    for (size_t index = 1; index < 5; index++) {
        if (argument(step, index)->kind != VALUE_TENSOR)
            continue;
        need_element_count(step, tensor_argument(step, index), dim_of(1));
        if (index < 3)
            need_dtype_among(step, tensor_argument(step, index), ORDERED);
    }
}

static void need_count_or_one(struct step *step, const struct tensor *tensor, struct dim count)
{
    struct dim found = element_count(step, tensor);
    need(step, (struct condition){2, {{found, EQUAL, count}, {found, EQUAL, dim_of(1)}}},
         "%N must have %D elements or 1, but %T has %D", tensor, count, tensor, found);
}

static void need_for_channels(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0), *scales = tensor_argument(step, 1);
    need_rank(step, scales, 1, MAX_RANK);
    need_element_count(step, scales, scales->shape[0]);
    need_count_or_one(step, scales, input->shape[axis_argument(step, 3, input->rank)]);
    if (given(step, 2))
        need_element_count(step, tensor_argument(step, 2), scales->shape[0]);
}

static struct tensor tokens_of(struct step *step, const struct tensor *input)
{
    return input->rank ? with_size(step, input, input->rank - 1, dim_of(1)) : *input;
}

static void need_for_tokens(struct step *step, bool counted)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct tensor tokens = tokens_of(step, input);
    for (size_t index = 1; index <= 2; index++) {
        need_broadcasts_to(step, tensor_argument(step, index), input);
        if (counted)
            need_element_count(step, tensor_argument(step, index), element_count(step, &tokens));
    }
}

/* With one scale to a row, a group that is longer than the row is cut down to it. */
static void need_for_groups(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0), *scales = tensor_argument(step, 1);
    struct dim group = bounded_argument(step, 6, 2);
    need_rank(step, input, 2, 2);
    need_filled(step, input, 0);
    if (holds(step, group, AT_MOST, input->shape[1]) != YES) {
        need(step,
             (struct condition){
                 2, {{group, AT_MOST, input->shape[1]}, {axis_size(scales, axis_count(scales) - 1), EQUAL, dim_of(1)}}},
             "%A is %D, but the rows of %N have only %D elements", 6, group, input, input->shape[1]);
        group = smaller_of(step, group, input->shape[1]);
    }
    struct dim groups = dim_mul(step->ctx, input->shape[0], need_multiple(step, input, 1, group));
    for (size_t index = 1; index <= 2 && given(step, index); index++)
        need_count_or_one(step, tensor_argument(step, index), groups);
}

static void need_parameters(struct step *step, bool quantizes)
{
    if (variant_of(step) == PER_TENSOR)
        need_for_tensor(step);
    else if (variant_of(step) == PER_CHANNEL)
        need_for_channels(step);
    else if (variant_of(step) == PER_TOKEN)
        need_for_tokens(step, quantizes);
    else
        need_for_groups(step);
}

/* ---- PT2E ---- */

static void need_quantized_dtype(struct step *step)
{
    need_dtype_in(step, position_of(step, ROLE_DTYPE), call_of(step)->dtype,
                  DTYPES(DTYPE_INT8, DTYPE_UINT8, DTYPE_INT16, DTYPE_UINT16, DTYPE_INT32, DTYPE_FLOAT8_E4M3FN,
                         DTYPE_FLOAT8_E5M2));
}

static void need_quantized_range(struct step *step)
{
    need_quantized_dtype(step);
    need_range_within(step, position_of(step, ROLE_DTYPE) - 2, call_of(step)->dtype);
}

/* The steps in between may reorder one that is not contiguous. */
static struct tensor like_input(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct tensor result = with_shape(step, input, input->shape, input->rank);
    return is_contiguous(step, input)       ? contiguous(step, result)
           : variant_of(step) == PER_TENSOR ? ordered_as(step, input)
                                            : result;
}

static void quantize(struct step *step)
{
    if (variant_of(step) <= PER_CHANNEL)
        need_dtype_in(step, 0, tensor_argument(step, 0)->dtype, KERNEL_FLOATS);
    else
        need_dtype_among(step, tensor_argument(step, 0), COMPUTED);
    if (variant_of(step) != PER_GROUP)
        need_quantized_range(step);
    need_parameters(step, true);
    emit_result(step, like_input(step));
}

/* The last argument is the result's dtype. */
static void dequantize(struct step *step)
{
    enum dtype dtype = dtype_argument(step, step->count - 1, DTYPE_FLOAT32);
    if (variant_of(step) <= PER_CHANNEL)
        need_dtype(step, tensor_argument(step, 0), call_of(step)->dtype);
    if (variant_of(step) == PER_TENSOR)
        need_quantized_dtype(step);
    else
        need_dtype_among(step, tensor_argument(step, 0), NUMBERS);
    if (variant_of(step) == PER_CHANNEL)
        need_quantized_range(step);
    if (!dtype_among(dtype, FLOATS))
        cannot_tell(step, "there is a rule only for floating-point results, and %A is %Y", (int)step->count - 1, dtype);
    if (argument(step, 2)->kind == VALUE_TENSOR)
        need_dtype_among(step, tensor_argument(step, 2), NUMBERS);
    need_parameters(step, false);
    emit_typed(step, like_input(step), dtype);
}

static void emit_parameters(struct step *step, struct tensor shape)
{
    emit_typed(step, shape, DTYPE_FLOAT64);
    emit_typed(step, shape, DTYPE_INT64);
}

static void choose_for_tensor(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct dim least = dim_argument(step, 1), most = bounded_argument(step, 2, 0);
    need_dtype_in(step, 0, input->dtype, KERNEL_FLOATS);
    need_quantized_dtype(step);
    need_filled(step, input, 0);
    need_that(step, least, AT_MOST, dim_of(0), "%A must be at most 0, but is %D", 1, least);
    need_that(step, least, NOT_EQUAL, most, "%A and %A are both 0", 1, 2);
    emit_parameters(step, contiguous(step, SHAPED(step, dim_of(1))));
}

static void choose_for_tokens(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct tensor tokens = tokens_of(step, input);
    need_dtype_among(step, input, REALS);
    need_filled(step, input, axis_count(input) - 1);
    emit_parameters(step, is_contiguous(step, input) ? contiguous(step, tokens) : tokens);
}

#define NUMBER_PAIR "(Tensor input, float scale, int zero_point, int quant_min, int quant_max, ScalarType dtype"
#define TENSOR_PAIR "(Tensor input, Tensor scale, Tensor zero_point, int quant_min, int quant_max, ScalarType dtype"
#define TENSOR_RANGE                                                                                                   \
    "(Tensor input, Tensor scale, Tensor zero_point, Tensor quant_min, Tensor quant_max, ScalarType dtype"
#define SCALES "(Tensor input, Tensor scales, Tensor zero_points, "
#define LONE_SCALES "(Tensor input, Tensor scales, Tensor? zero_points, "
#define RANGE "int quant_min, int quant_max, ScalarType dtype"
#define RESTORED ", *, ScalarType? out_dtype=None) -> Tensor"
#define CHOICE ".tensor(Tensor input, int quant_min, int quant_max, float eps, ScalarType dtype) -> (Tensor, Tensor)"
#define TOKEN_CHOICE "(Tensor input, ScalarType dtype) -> (Tensor, Tensor)"

const struct aten_row pt2e_quantization[] = {
    {"quantize_per_tensor" NUMBER_PAIR ") -> Tensor", quantize, AS_FIRST, STORED},
    {"quantize_per_tensor.tensor" TENSOR_PAIR ") -> Tensor", quantize, AS_FIRST, STORED, ANY_DEVICES},
    {"quantize_per_tensor.tensor2" TENSOR_RANGE ") -> Tensor", quantize, AS_FIRST, STORED, ANY_DEVICES},
    {"quantize_per_channel" SCALES "int axis, " RANGE ") -> Tensor", quantize, AS_FIRST, STORED, 0, PER_CHANNEL},
    {"quantize_per_token" SCALES RANGE ") -> Tensor", quantize, AS_FIRST, STORED, 0, PER_TOKEN},
    {"quantize_per_channel_group" SCALES RANGE ", int group_size) -> Tensor", quantize, AS_FIRST, STORED, 0, PER_GROUP},
    {"dequantize_per_tensor" NUMBER_PAIR RESTORED, dequantize, AS_FIRST, STORED},
    {"dequantize_per_tensor.tensor" TENSOR_PAIR RESTORED, dequantize, AS_FIRST, STORED, ANY_DEVICES},
    {"dequantize_per_tensor.tensor2" TENSOR_RANGE RESTORED, dequantize, AS_FIRST, STORED, ANY_DEVICES},
    {"dequantize_per_channel" LONE_SCALES "int axis, " RANGE RESTORED, dequantize, AS_FIRST, STORED, 0, PER_CHANNEL},
    {"dequantize_per_token" SCALES RANGE ", ScalarType output_dtype) -> Tensor", dequantize, AS_FIRST, STORED, 0,
     PER_TOKEN},
    {"dequantize_per_channel_group" LONE_SCALES RANGE ", int group_size, ScalarType output_dtype) -> Tensor",
     dequantize, AS_FIRST, STORED, 0, PER_GROUP},
    {"choose_qparams" CHOICE, choose_for_tensor, AS_FIRST, STORED},
    {"choose_qparams_symmetric" CHOICE, choose_for_tensor, AS_FIRST, STORED},
    {"choose_qparams_per_token_asymmetric" TOKEN_CHOICE, choose_for_tokens, AS_FIRST, STORED},
    {"_choose_qparams_per_token_asymmetric_impl" TOKEN_CHOICE, choose_for_tokens, AS_FIRST, STORED},
    {0},
};

/* ---- Rounding without converting, for training ---- */

static void need_fake_channels(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    bounded_argument(step, 3, 0);
    int axis = axis_argument(step, 3, self->rank);
    need_dtype_in(step, 1, tensor_argument(step, 1)->dtype, DTYPES(DTYPE_FLOAT32, DTYPE_BFLOAT16));
    if (!off_cpu(self))
        need_dtype(step, tensor_argument(step, 1), DTYPE_FLOAT32);
    need_dtype_in(step, 2, tensor_argument(step, 2)->dtype, DTYPES(DTYPE_INT32, DTYPE_FLOAT32, DTYPE_FLOAT16));
    for (size_t index = 1; index <= 2; index++) {
        need_rank(step, tensor_argument(step, index), 1, 1);
        need_same_size(step, tensor_argument(step, index), 0, self, axis);
    }
}

/* The last two arguments are the range. A second result says which elements lay in it. */
static void fake_quantize(struct step *step)
{
    int last = (int)step->count - 1;
    struct dim least = dim_argument(step, step->count - 2), most = dim_argument(step, step->count - 1);
    need_that(step, least, AT_MOST, most, "%A is %D, but %A is only %D", last - 1, least, last, most);
    if (variant_of(step) == PER_CHANNEL)
        need_fake_channels(step);
    else
        need_for_tensor(step);
    if (argument(step, 2)->kind == VALUE_INT) {
        struct dim zero = dim_argument(step, 2);
        need_that(step, zero, AT_LEAST, least, "%A is %D, but must be from %D to %D", 2, zero, least, most);
        need_that(step, zero, AT_MOST, most, "%A is %D, but must be from %D to %D", 2, zero, least, most);
    }
    struct tensor result = compacted(step, tensor_argument(step, 0));
    emit_result(step, result);
    if (step->operation->signature->return_count > 1)
        emit_typed(step, result, DTYPE_BOOL);
}

/* Statistics that are empty grow to fit the channels. */
static void observe(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    bool by_channel = bool_argument(step, 11);
    if (by_channel) {
        need_rank(step, self, 2, MAX_RANK);
        EXPECT(step, int_argument(step, 10) == 0, "%A must be 0, but is %V", 10, argument(step, 10));
    }
    struct dim channels = by_channel ? self->shape[0] : dim_of(1);
    need_dtype(step, self, DTYPE_FLOAT32);
    need_filled(step, self, 0);
    for (size_t index = 1; index <= 2; index++)
        need_element_count(step, tensor_argument(step, index), dim_of(1));
    enum truth grows = by_channel ? holds(step, element_count(step, tensor_argument(step, 3)), EQUAL, dim_of(0)) : NO;
    if (grows == UNKNOWN)
        cannot_tell(step, "whether %A is empty is not known", 3);
    for (size_t index = 3; index <= 6; index++) {
        need_dtype(step, tensor_argument(step, index), index == 6 ? DTYPE_INT32 : DTYPE_FLOAT32);
        if (grows == NO)
            need_element_count(step, tensor_argument(step, index), channels);
    }
    emit_result(step, compacted(step, self));
}

#define FAKE_NUMBERS "(Tensor self, float scale, int zero_point, int quant_min, int quant_max) -> "
#define FAKE_CHANNELS "(Tensor self, Tensor scale, Tensor zero_point, int axis, int quant_min, int quant_max) -> "
#define MASKED "(Tensor output, Tensor mask)"

const struct aten_row aten_fake_quantization[] = {
    {"fake_quantize_per_tensor_affine" FAKE_NUMBERS "Tensor", fake_quantize, AS_FIRST, FLOATS},
    {"fake_quantize_per_tensor_affine.tensor_qparams(Tensor self, Tensor scale, Tensor zero_point, int quant_min, int "
     "quant_max) -> Tensor",
     fake_quantize, AS_FIRST, FLOATS},
    {"fake_quantize_per_tensor_affine_cachemask" FAKE_NUMBERS MASKED, fake_quantize, AS_FIRST, FLOATS},
    {"_fake_quantize_per_tensor_affine_cachemask_tensor_qparams(Tensor self, Tensor scale, Tensor zero_point, Tensor "
     "fake_quant_enabled, int quant_min, int quant_max) -> " MASKED,
     fake_quantize, AS_FIRST, FLOATS},
    {"fake_quantize_per_channel_affine" FAKE_CHANNELS "Tensor", fake_quantize, AS_FIRST, FLOATS, 0, PER_CHANNEL},
    {"fake_quantize_per_channel_affine_cachemask" FAKE_CHANNELS MASKED, fake_quantize, AS_FIRST, FLOATS, 0,
     PER_CHANNEL},
    {"fused_moving_avg_obs_fake_quant(Tensor self, Tensor observer_on, Tensor fake_quant_on, Tensor(a!) running_min, "
     "Tensor(b!) running_max, Tensor(c!) scale, Tensor(d!) zero_point, float averaging_const, int quant_min, int "
     "quant_max, "
     "int ch_axis, bool per_row_fake_quant=False, bool symmetric_quant=False) -> Tensor",
     observe, AS_FIRST, FLOATS},
    {0},
};
