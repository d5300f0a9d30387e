/* formats/tflite/scales.c: what kernels ask of scales and zero points. No size changes these, so the reader judges. */
#include "formats/tflite/tflite.h"

#include <inttypes.h>
#include <math.h>

#define AMONG(op, ...) is_one_of(op, (const char *const[]){__VA_ARGS__, NULL})

/* The output of each of these has a range of its own. */
static const struct {
    const char *op;
    enum dtype dtype;
    int steps; /* in a unit: the scale is its reciprocal */
    int zero_point;
} fixed_outputs[] = {
    {"LOGISTIC", DTYPE_INT8, 256, -128},
    {"LOGISTIC", DTYPE_UINT8, 256, 0},
    {"LOGISTIC", DTYPE_INT16, 32768, 0},
    {"SOFTMAX", DTYPE_INT8, 256, -128},
    {"TANH", DTYPE_INT16, 32768, 0},
    {"LOG_SOFTMAX", DTYPE_INT8, 16, 127},
    {"LOG_SOFTMAX", DTYPE_UINT8, 16, 255},
    {"L2_NORMALIZATION", DTYPE_INT8, 128, 0},
    {"L2_NORMALIZATION", DTYPE_UINT8, 128, 128},
    {"SOFTMAX", DTYPE_INT16, 32768, 0},
};

/* Whether the operator copies the integers of this input to its output as they are. */
static bool copies(const char *op, size_t index, enum dtype dtype)
{
    if (!strcmp(op, "PACK") || (!strcmp(op, "CONCATENATION") && dtype == DTYPE_INT8))
        return true;
    if (index)
        return !strcmp(op, index == 1 ? "FILL" : "PADV2");
    return AMONG(op, "EXPAND_DIMS", "UNPACK", "MIRROR_PAD", "SPACE_TO_BATCH_ND", "BATCH_TO_SPACE_ND", "REDUCE_MAX",
                 "REDUCE_MIN");
}

/* Whether its 16-bit integers must be symmetric about 0. */
static bool is_symmetric(const char *op)
{
    return AMONG(op, "ABS", "ADD", "BATCH_MATMUL", "CONCATENATION", "CONV_2D", "DEPTHWISE_CONV_2D", "DEQUANTIZE", "EXP",
                 "FULLY_CONNECTED", "LEAKY_RELU", "LOG", "LOGISTIC", "MEAN", "MUL", "QUANTIZE", "REDUCE_PROD", "RELU",
                 "RELU6", "RSQRT", "SOFTMAX", "SQRT", "SUB", "SUM", "TANH", "TRANSPOSE_CONV");
}

/* Whether the kernel reads the scale of an input of this dtype, where it could have taken plain integers. */
static bool needs_scale(const char *op, size_t index, enum dtype dtype, enum dtype result)
{
    if (!strcmp(op, "BATCH_MATMUL"))
        return index == 1 && result == DTYPE_FLOAT32;
    if (AMONG(op, "CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV"))
        return index == 1;
    if (AMONG(op, "LOG", "RSQRT", "SQRT", "SUB", "FULLY_CONNECTED"))
        return !index || !strcmp(op, "SUB");
    return dtype_bits(dtype) == 8 && dtype != DTYPE_BOOL &&
           AMONG(op, "ABS", "ADD", "SQUARED_DIFFERENCE", "EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER",
                 "GREATER_EQUAL");
}

static const char *described(struct context *ctx, struct quantisation quantisation)
{
    return formatted(ctx, "scale %.9g and zero point %" PRId64, quantisation.scale, quantisation.zero_point);
}

/* SOFTMAX may also spread 16 bits over its whole range. */
static const char *range_flaw(struct context *ctx, const char *op, enum dtype dtype, struct quantisation found)
{
    if (dtype == DTYPE_INT16 && !strcmp(op, "SOFTMAX") && found.zero_point == INT16_MIN)
        return NULL;
    for (size_t i = 0; i < COUNT(fixed_outputs); i++) {
        struct quantisation wanted = {1.0 / fixed_outputs[i].steps, fixed_outputs[i].zero_point};
        if (fixed_outputs[i].dtype == dtype && !strcmp(fixed_outputs[i].op, op) &&
            (found.zero_point != wanted.zero_point || fabs(found.scale / wanted.scale - 1) > 0.001))
            return formatted(ctx, "its output has %s, but must have %s", described(ctx, found), described(ctx, wanted));
    }
    return NULL;
}

const char *tflite_scales_flaw(struct context *ctx, const char *op, const struct tflite_tensor *const *inputs,
                               size_t input_count, const struct tflite_tensor *output)
{
    enum dtype dtype = output->stored.dtype;
    struct quantisation result = tflite_quantisation(output);
    if (!result.given && !strcmp(op, "QUANTIZE"))
        return "its output has no scale";
    for (size_t i = 0; i < input_count; i++) {
        if (!inputs[i] || dtype_bits(inputs[i]->stored.dtype) > 16 ||
            dtype_category(inputs[i]->stored.dtype) > CATEGORY_INT)
            continue;
        struct quantisation operand = tflite_quantisation(inputs[i]);
        if (copies(op, i, dtype) && (operand.scale != result.scale || operand.zero_point != result.zero_point))
            return formatted(ctx, "input %zu has %s, but its output has %s; they must be the same", i,
                             described(ctx, operand), described(ctx, result));
        bool both_wide = inputs[i]->stored.dtype == DTYPE_INT16 && (dtype == DTYPE_INT16 || !strcmp(op, "DEQUANTIZE"));
        bool shifted = operand.zero_point || (result.zero_point && strcmp(op, "SOFTMAX") != 0);
        if (both_wide && shifted && is_symmetric(op))
            return formatted(ctx, "input %zu and its output are of 16 bits, so their zero points must be 0", i);
        if (!operand.given && needs_scale(op, i, inputs[i]->stored.dtype, dtype))
            return formatted(ctx,
                             "input %zu is %s with no scale, which the kernel needs; cast it to int32 or to a float", i,
                             dtype_name(inputs[i]->stored.dtype));
    }
    return input_count && inputs[0] && inputs[0]->stored.dtype == dtype ? range_flaw(ctx, op, dtype, result) : NULL;
}
