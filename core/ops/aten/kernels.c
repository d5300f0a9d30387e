/* ops/aten/kernels.c: the dtypes that an operator's row accepts, but that the CPU has no kernel for. */
#include "ops/aten/call.h"

/* ---- When a call gets by without the kernel ---- */

static struct condition if_true(bool fact)
{
    return condition_of(dim_of(fact), EQUAL, dim_of(1));
}

static struct dim elements_of(struct step *step, size_t index)
{
    return element_count(step, tensor_argument(step, index));
}

static struct condition nothing_to_accumulate(struct step *step)
{
    return condition_of(tensor_argument(step, 0)->rank ? elements_of(step, 0) : dim_of(0), EQUAL, dim_of(0));
}

static struct condition at_most_one_element(struct step *step)
{
    return condition_of(element_count(step, first_result(step)), AT_MOST, dim_of(1));
}

static struct condition no_pairs(struct step *step)
{
    const struct dim *shape = tensor_argument(step, 0)->shape;
    return (struct condition){2, {{shape[0], AT_MOST, dim_of(1)}, {shape[1], EQUAL, dim_of(0)}}};
}

static struct condition distances_by_product(struct step *step)
{
    struct dim fewest = smaller_of(step, elements_of(step, 0), elements_of(step, 1));
    return (struct condition){2, {cdist_multiplies(step), {fewest, EQUAL, dim_of(0)}}};
}

static struct condition size_unchanged(struct step *step)
{
    struct dim change = dim_of(0);
    for (int axis = 2; axis < first_result(step)->rank; axis++) {
        struct dim growth = dim_sub(step->ctx, first_result(step)->shape[axis], tensor_argument(step, 0)->shape[axis]);
        change = dim_max(step->ctx, change, dim_max(step->ctx, growth, dim_negated(step->ctx, growth)));
    }
    return condition_of(change, EQUAL, dim_of(0));
}

static struct condition not_training(struct step *step)
{
    return if_true(!flag_argument(step, position_of(step, ROLE_TRAINING)));
}

static struct condition along_inner_axis(struct step *step)
{
    int64_t axis = int_argument(step, 2);
    return if_true(axis != 0 && axis != tensor_argument(step, 0)->rank - 1);
}

static struct dim widest_dilation(struct step *step)
{
    struct dims dilations = dims_argument(step, position_of(step, ROLE_DILATION));
    struct dim widest = dim_of(1);
    for (int i = 0; i < dilations.count; i++)
        widest = dim_max(step->ctx, widest, dilations.items[i]);
    return widest;
}

static struct condition not_dilated(struct step *step)
{
    return (struct condition){2, {{widest_dilation(step), EQUAL, dim_of(1)}, {elements_of(step, 0), EQUAL, dim_of(0)}}};
}

/* Only the dilated kernel has gradients for an integer dtype, which is int64. */
static struct condition no_integer_gradients(struct step *step)
{
    if (!wants_gradient(step, 0) && !wants_gradient(step, 1) && !wants_gradient(step, 2))
        return if_true(true);
    bool exists = call_of(step)->common == DTYPE_INT64 && !bool_argument(step, position_of(step, ROLE_TRANSPOSED));
    return (struct condition){
        2,
        {{exists ? widest_dilation(step) : dim_of(1), AT_LEAST, dim_of(2)}, {elements_of(step, 1), EQUAL, dim_of(0)}}};
}

/* ---- The table ---- */

#define HALF (DTYPE_BIT(DTYPE_FLOAT16) | DTYPE_BIT(DTYPE_COMPLEX32))
#define HALVES (DTYPE_BIT(DTYPE_FLOAT16) | DTYPE_BIT(DTYPE_BFLOAT16))
#define COMPLEX (DTYPE_BIT(DTYPE_COMPLEX32) | DTYPE_BIT(DTYPE_COMPLEX64) | DTYPE_BIT(DTYPE_COMPLEX128))
#define SHORT_INTEGERS                                                                                                 \
    (DTYPE_BIT(DTYPE_UINT8) | DTYPE_BIT(DTYPE_INT8) | DTYPE_BIT(DTYPE_INT16) | DTYPE_BIT(DTYPE_INT32))

/* clang-format off */
static const struct kernel_gap {
    const char *names;
    dtype_set missing; /* held against the dtype that the operands are converted to */
    struct condition (*unless)(struct step *step); /* or NULL */
} gaps[] = {
    {" avg_pool3d trace ", HALVES},
    {" cdist _cdist_forward ", HALVES, distances_by_product},
    {" _pdist_forward ", HALVES, no_pairs},
    {" _upsample_bilinear2d_aa _upsample_bicubic2d_aa ", HALVES, size_unchanged},
    {" polar stft _fft_c2c _fft_r2c _fft_c2r fft_fft fft_fft2 fft_fftn fft_ifft fft_ifft2 fft_ifftn fft_rfft fft_rfft2 "
     "fft_rfftn fft_irfft fft_irfft2 fft_irfftn ", HALF},
    {" rrelu rrelu_with_noise_functional ", HALF, not_training},
    {" conv1d conv2d conv3d convolution _convolution ", SHORT_INTEGERS, not_dilated},
    {" convolution_backward ", SHORT_INTEGERS | DTYPE_BIT(DTYPE_INT64), no_integer_gradients},
    {" linspace logspace ", DTYPE_BIT(DTYPE_BOOL), at_most_one_element},
    {" bartlett_window blackman_window hamming_window hann_window ", COMPLEX, at_most_one_element},
    {" _safe_softmax ", COMPLEX},
    {" _weight_norm ", COMPLEX, along_inner_axis},
    {" cumsum cumprod ", DTYPE_BIT(DTYPE_BOOL), nothing_to_accumulate},
};

/* For complex32, these lack a kernel on some or all of their paths. */
static const char partly_complex32[] =
    " _trilinear _weight_norm acos acosh adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d addbmm addcdiv "
    "addmm addmv angle arccos arcsin arctan asin asinh atan atanh baddbmm bilinear bmm channel_shuffle col2im cos "
    "cosh cumprod cumsum div divide dot einsum exp exp2 expm1 eye flip gather im2col inner istft lerp linalg_cross "
    "linalg_matmul linear linspace log log10 log1p log2 logaddexp logcumsumexp logical_and logical_not logical_or "
    "logical_xor logspace logsumexp masked_scatter matmul mean mm mv nan_to_num pad pixel_shuffle pixel_unshuffle "
    "pow pow_ prod reciprocal reflection_pad1d reflection_pad2d reflection_pad3d replication_pad1d "
    "replication_pad2d replication_pad3d rms_norm rsqrt scatter scatter_add scatter_reduce sigmoid silu sin sinc "
    "sinh special_expit sqrt square sum take take_along_dim tan tanh tensordot trace true_divide vdot ";
/* clang-format on */

const struct kernel_gap *aten_kernel_gap(const char *schema)
{
    for (size_t i = 0; i < COUNT(gaps); i++)
        if (schema_is_among(schema, gaps[i].names))
            return &gaps[i];
    return NULL;
}

void aten_need_kernel(struct step *step)
{
    const struct aten_call *call = call_of(step);
    const struct kernel_gap *gap = call->operation->kernel_gap;
    if (call->device && !starts_with(call->device, "cpu"))
        return;
    enum dtype dtype = call->operation->row->policy == AS_WIDENED ? call->dtype : call->common;
    if (gap && gap->missing & DTYPE_BIT(dtype))
        need(step, gap->unless ? gap->unless(step) : if_true(false),
             "the CPU has no kernel for this call in %Y; use another dtype, such as float32", dtype);
    const struct value *first = argument(step, 0);
    bool narrow = dtype == DTYPE_COMPLEX32 || (first->kind == VALUE_TENSOR && first->tensor.dtype == DTYPE_COMPLEX32);
    if (narrow && schema_is_among(call->operation->row->schema, partly_complex32))
        cannot_tell(step, "it is not known whether the CPU has a kernel for this call in complex32");
}
