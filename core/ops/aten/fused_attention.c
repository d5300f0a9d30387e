/* ops/aten/fused_attention.c: the kernels behind scaled_dot_product_attention, forward and backward.
 *
 * Their tensors are [batch, heads, length, width], and nothing broadcasts but the mask. */
#include "ops/aten/call.h"

#include "ops/aten/strides.h"

/* A variant. */
enum kernel { CPU_FLASH, FLASH, EFFICIENT, CUDNN, OVERRIDEABLE };

static const struct traits {
    const enum dtype *dtypes;
    bool one_width;   /* the value is as wide as the query */
    bool heads_inner; /* gradients lie as [batch, length, heads, width], and not as their inputs do */
} kernels[] = {
    [CPU_FLASH] = {DTYPES(DTYPE_FLOAT64, DTYPE_FLOAT32, DTYPE_FLOAT16, DTYPE_BFLOAT16), true, true},
    [FLASH] = {DTYPES(DTYPE_FLOAT16, DTYPE_BFLOAT16), true},
    [EFFICIENT] = {KERNEL_FLOATS, false, true},
    [CUDNN] = {DTYPES(DTYPE_FLOAT16, DTYPE_BFLOAT16)},
    [OVERRIDEABLE] = {DTYPES(DTYPE_FLOAT64, DTYPE_FLOAT32, DTYPE_FLOAT16, DTYPE_BFLOAT16)},
};

struct attention {
    const struct tensor *query, *key, *value, *mask;
    struct tensor output;
};

/* The schemas order their parameters in many ways. Past the last if there is none of this name. */
static size_t position_named(const struct step *step, const char *name)
{
    size_t index = 0;
    while (index < step->count && strcmp(parameter_name(step, index), name) != 0)
        index++;
    return index;
}

static bool flag_named(struct step *step, const char *name)
{
    return flag_argument(step, position_named(step, name));
}

static void need_mask(struct step *step, const struct attention *call, const struct tensor *scores)
{
    const struct tensor *mask = call->mask;
    if (variant_of(step) == CPU_FLASH)
        EXPECT(step, mask->rank == 2 || mask->rank == 4, "%N must have rank 2 or 4, but is %T", mask, mask);
    if (variant_of(step) == EFFICIENT)
        need_sizes(step, mask, shape_of(scores));
    else
        need_broadcasts_to(step, mask, scores);
    if (mask->dtype != DTYPE_FLOAT32 || variant_of(step) == EFFICIENT)
        need_same_dtype(step, call->query, mask);
}

/* Reads and checks the inputs. `passes` is how often the call does the products of the forward pass. */
static struct attention attend(struct step *step, int64_t passes)
{
    struct context *ctx = step->ctx;
    size_t first = position_named(step, "query");
    struct attention call = {
        tensor_argument(step, first), tensor_argument(step, first + 1), tensor_argument(step, first + 2),
        optional_tensor_argument(step,
                                 position_named(step, variant_of(step) == CPU_FLASH ? "attn_mask" : "attn_bias"))};
    const struct tensor *query = call.query, *key = call.key, *value = call.value;
    need_dtype_in(step, first, query->dtype, kernels[variant_of(step)].dtypes);
    for (size_t index = first; index < first + 3; index++) {
        const struct tensor *operand = tensor_argument(step, index);
        need_rank(step, operand, 4, 4);
        need_same_dtype(step, query, operand);
        need_same_size(step, query, 0, operand, 0);
        need_filled(step, operand, 1);
    }
    need_same_size(step, query, 3, key, 3);
    need_same_size(step, key, 1, value, 1);
    need_same_size(step, key, 2, value, 2);
    need_multiple(step, query, 1, key->shape[1]);
    if (kernels[variant_of(step)].one_width)
        need_same_size(step, query, 3, value, 3);
    if (variant_of(step) == FLASH) {
        need_multiple(step, query, 3, dim_of(8));
        need_that(step, query->shape[3], AT_MOST, dim_of(256), "axis 3 of %N must be at most 256, but is %D", query,
                  query->shape[3]);
    }
    if (variant_of(step) != CPU_FLASH)
        assume(step, "the device has this kernel, for heads of this width");
    struct tensor scores = with_size(step, query, 3, key->shape[2]);
    if (call.mask)
        need_mask(step, &call, &scores);
    count_products(step, &scores, dim_mul(ctx, dim_add(ctx, query->shape[3], value->shape[3]), dim_of(passes)));
    call.output = with_size(step, query, 3, value->shape[3]);
    return call;
}

static struct tensor with_heads_inner(struct step *step, struct tensor tensor)
{
    return dense_in_order(step, tensor, (int[]){3, 1, 2, 0});
}

/* The logarithm of each row's sum, which the backward pass takes. */
static struct tensor row_sums(struct step *step, const struct tensor *query)
{
    struct tensor sums = with_shape(step, query, query->shape, 3);
    sums.dtype = variant_of(step) == CPU_FLASH && query->dtype == DTYPE_FLOAT64 ? DTYPE_FLOAT64 : DTYPE_FLOAT32;
    if (variant_of(step) == CUDNN)
        return contiguous(step, axis_inserted(step, &sums, 3));
    return variant_of(step) == CPU_FLASH ? dense_in_order(step, sums, (int[]){1, 2, 0}) : contiguous(step, sums);
}

/* The state of the random numbers, whose device differs between a trace and a run. */
static void emit_state(struct step *step, struct tensor shape, enum dtype dtype)
{
    emit_tensor(step, (struct tensor){dtype, shape.rank, shape.shape, contiguous(step, shape).strides});
}

/* ---- Forward ---- */

static void need_no_dropout(struct step *step)
{
    size_t index = position_named(step, "dropout_p");
    struct real chance = real_of_value(argument(step, index));
    EXPECT(step, !real_is_constant(chance) || chance.factor == 0, "%A must be 0, but is %V", (int)index,
           argument(step, index));
}

static void flash_on_cpu(struct step *step)
{
    struct attention call = attend(step, 1);
    struct tensor sums = row_sums(step, call.query);
    need_no_dropout(step);
    emit_result(step, compacted(step, call.query));
    emit_typed(step, sums, sums.dtype);
}

static void efficient(struct step *step)
{
    struct attention call = attend(step, 1);
    struct tensor sums = row_sums(step, call.query), scalar = tensor_of(step, NULL, 0);
    struct dim length = flag_named(step, "compute_log_sumexp") ? rounded_up(step, sums.shape[2], 32) : dim_of(0);
    emit_result(step, with_heads_inner(step, call.output));
    emit_typed(step, contiguous(step, with_size(step, &sums, 2, length)), sums.dtype);
    emit_state(step, scalar, DTYPE_INT64);
    emit_state(step, scalar, DTYPE_INT64);
}

/* These share their results with the kernels for sequences of mixed lengths, whose offsets are None here. */
static void on_accelerator(struct step *step)
{
    struct attention call = attend(step, 1);
    struct tensor sums = row_sums(step, call.query), scalar = tensor_of(step, NULL, 0);
    bool flash = variant_of(step) == FLASH;
    if (flag_named(step, "return_debug_mask"))
        cannot_tell(step, "there is no rule for the debug mask");
    emit_result(step, flash ? compacted(step, call.query) : call.output);
    emit_typed(step, sums, sums.dtype);
    emit(step, &value_none);
    emit(step, &value_none);
    emit(step, value_int(step->ctx, call.query->shape[2]));
    emit(step, value_int(step->ctx, call.key->shape[2]));
    emit_state(step, flash ? SHAPED(step, dim_of(2)) : scalar, flash ? DTYPE_UINT64 : DTYPE_INT64);
    emit_state(step, scalar, flash ? DTYPE_UINT64 : DTYPE_INT64);
    if (flash)
        emit_contiguous(step, SHAPED(step, dim_of(0)));
    else
        emit(step, &value_none);
}

/* ---- Backward ---- */

static void need_row_sums(struct step *step, const struct tensor *query)
{
    const struct tensor *sums = tensor_argument(step, position_named(step, "logsumexp"));
    struct tensor wanted = row_sums(step, query);
    need_dtype(step, sums, wanted.dtype);
    /* Some builds pad the rows or add an axis, and a decomposed forward pass gives the weights in their place. */
    need_rank(step, sums, 3, 4);
    for (int axis = 0; axis < (variant_of(step) == EFFICIENT ? 2 : 3); axis++)
        need_same_size(step, query, axis, sums, axis);
    need_that(step, sums->shape[2], AT_LEAST, query->shape[2], "%N has %D rows, but %N has %D", sums, sums->shape[2],
              query, query->shape[2]);
}

static void emit_mask_gradient(struct step *step, const struct tensor *mask)
{
    const struct value *wanted = argument(step, position_named(step, "grad_input_mask"));
    if (wanted->kind == VALUE_NONE)
        return;
    EXPECT(step, wanted->kind == VALUE_LIST && wanted->count == 4, "grad_input_mask must have 4 entries, but is %V",
           wanted);
    enum truth given = !mask ? NO : variant_of(step) == EFFICIENT ? truth_of_value(step, wanted->items[3]) : YES;
    if (given == UNKNOWN)
        cannot_tell(step, "grad_input_mask is not known");
    if (given == YES)
        emit_typed(step, with_shape(step, mask, mask->shape, mask->rank), mask->dtype);
    else
        emit(step, &value_none);
}

/* Each of the two forward products has two backward ones. */
static void backward(struct step *step)
{
    struct attention call = attend(step, 2);
    const struct tensor *outputs[] = {tensor_argument(step, 0), tensor_argument(step, position_named(step, "out"))};
    for (size_t i = 0; i < COUNT(outputs); i++) {
        need_same_dtype(step, call.query, outputs[i]);
        need_sizes(step, outputs[i], shape_of(&call.output));
    }
    need_row_sums(step, call.query);
    const struct tensor *inputs[] = {call.query, call.key, call.value};
    for (size_t i = 0; i < COUNT(inputs); i++)
        emit_result(step, kernels[variant_of(step)].heads_inner ? with_heads_inner(step, *inputs[i])
                                                                : compacted(step, inputs[i]));
    emit_mask_gradient(step, call.mask);
}

#define KERNEL(name) "_scaled_dot_product_" name
#define INPUTS "Tensor query, Tensor key, Tensor value, "
#define OPTIONS "float dropout_p=0., bool is_causal=False, "
#define SCALE "float? scale=None) -> "
#define LENGTHS "Tensor cum_seq_q, Tensor cum_seq_k, SymInt max_q, SymInt max_k, "
#define SEEDS "Tensor philox_seed, Tensor philox_offset"
#define DEBUGGED OPTIONS "bool return_debug_mask=False, *, " SCALE "(Tensor output, Tensor logsumexp, " LENGTHS
#define SAVED "Tensor out, Tensor logsumexp, "
#define GRADIENTS "(Tensor grad_query, Tensor grad_key, Tensor grad_value"

const struct aten_row aten_fused_attention[] = {
    {KERNEL("flash_attention_for_cpu(") INPUTS OPTIONS "*, Tensor? attn_mask=None, " SCALE
                                                       "(Tensor output, Tensor logsumexp)",
     flash_on_cpu, AS_FIRST, FLOATS, 0, CPU_FLASH},
    {KERNEL("flash_attention(") INPUTS DEBUGGED "Tensor rng_state, Tensor unused, Tensor debug_attn_mask)",
     on_accelerator, AS_FIRST, FLOATS, 0, FLASH},
    {KERNEL("efficient_attention(") INPUTS "Tensor? attn_bias, bool compute_log_sumexp, " OPTIONS "*, " SCALE
                                           "(Tensor output, Tensor log_sumexp, " SEEDS ")",
     efficient, AS_FIRST, FLOATS, 0, EFFICIENT},
    {KERNEL("cudnn_attention(") INPUTS "Tensor? attn_bias, bool compute_log_sumexp, " DEBUGGED SEEDS
                                       ", Tensor debug_attn_mask)",
     on_accelerator, AS_FIRST, FLOATS, 0, CUDNN},
    {KERNEL("fused_attention_overrideable(") INPUTS "Tensor? attn_bias=None, " DEBUGGED SEEDS
                                                    ", Tensor debug_attn_mask)",
     on_accelerator, AS_FIRST, FLOATS, 0, OVERRIDEABLE},

    {KERNEL("flash_attention_for_cpu_backward(Tensor grad_out, ") INPUTS SAVED
     "float dropout_p, bool is_causal, *, Tensor? attn_mask=None, " SCALE GRADIENTS ")",
     backward, AS_FIRST, FLOATS, 0, CPU_FLASH},
    {KERNEL("flash_attention_backward(Tensor grad_out, ") INPUTS SAVED LENGTHS "float dropout_p, bool is_causal, " SEEDS
                                                                               ", *, " SCALE GRADIENTS ")",
     backward, AS_FIRST, FLOATS, ANY_DEVICES | NONE_TENSORS, FLASH},
    {KERNEL("efficient_attention_backward(Tensor grad_out_, ") INPUTS
     "Tensor attn_bias, " SAVED SEEDS ", float dropout_p, bool[4] grad_input_mask, bool is_causal=False, *, " SCALE
     "(Tensor, Tensor, Tensor, Tensor)",
     backward, AS_FIRST, FLOATS, ANY_DEVICES | NONE_TENSORS, EFFICIENT},
    {KERNEL("cudnn_attention_backward(Tensor grad_out, ") INPUTS SAVED SEEDS
     ", Tensor attn_bias, " LENGTHS "float dropout_p, bool is_causal, *, " SCALE "(Tensor, Tensor, Tensor)",
     backward, AS_FIRST, FLOATS, ANY_DEVICES | NONE_TENSORS, CUDNN},
    {KERNEL("fused_attention_overrideable_backward(Tensor grad_out, ") INPUTS
     "Tensor attn_bias, bool[4] grad_input_mask, " SAVED LENGTHS "float dropout_p, bool is_causal, " SEEDS
     ", *, " SCALE GRADIENTS ", Tensor grad_attn_bias)",
     backward, AS_FIRST, FLOATS, ANY_DEVICES | NONE_TENSORS, OVERRIDEABLE},
    {0},
};
