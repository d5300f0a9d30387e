/* ops/onnx/reused.h: the rules of the default domain that other domains build on.
 *
 * Each reads inputs and attributes where the operator that it is named for has them, and emits that one's results,
 * unless it says otherwise. The row that uses it must bound ranks as that operator's row does. */
#ifndef SHAPED_OPS_ONNX_REUSED_H
#define SHAPED_OPS_ONNX_REUSED_H

#include "ops/schema/moves.h"

void onnx_dequantize(struct step *step);
void onnx_gather_nd(struct step *step);
void onnx_global_pool(struct step *step);
void onnx_grid_sample(struct step *step);
void onnx_pad(struct step *step);
void onnx_pool(struct step *step);
void onnx_quantize(struct step *step);
void onnx_quantized_conv(struct step *step);

/* Conv. Returns the result that it has emitted. */
const struct tensor *onnx_convolve(struct step *step, size_t weight_index, size_t bias_index);

/* ConvTranspose. `pads`, if there are any, are two for each spatial axis, and replace the attribute. */
void onnx_spread(struct step *step, struct dims pads, size_t bias_index);

/* MatMul, of these operands. It emits nothing. */
struct tensor onnx_matmul_shape(struct step *step, const struct tensor *a, const struct tensor *b);

/* Gemm. It emits nothing. */
struct tensor onnx_gemm_shape(struct step *step, size_t b_index, size_t c_index);

/* Needs the scale or zero point of a product's right operand to be one number, or one for each column. */
void onnx_need_one_or_each_column(struct step *step, size_t index, const struct tensor *matrix);

/* RNN, GRU or LSTM, whose number of gates is the row's variant. Each step takes `fed_back` features beside the input's.
 * If `transposed`, the weights have the gates last. */
void onnx_recur(struct step *step, struct dim fed_back, bool transposed);

/* For rows: the attributes of windows, and those of a convolution. */
#define SLIDING "strides:ints pads:ints auto_pad:NOTSET|SAME_UPPER|SAME_LOWER|VALID|"
#define CONVOLVING "kernel_shape:ints dilations:ints group:int " SLIDING

#endif
