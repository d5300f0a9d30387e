/* ops/microsoft/microsoft.h: ONNX Runtime's own operators, in the domains com.microsoft and com.microsoft.nchwc.
 *
 * These domains stay at version 1 while releases add inputs and attributes, so a row has all that 1.32 knows. A rule
 * refuses what the kernels refuse, and what makes them read or leave memory that they should not. It accepts a form
 * that some provider runs. Where releases differ on sizes, it follows 1.24. */
#ifndef SHAPED_OPS_MICROSOFT_MICROSOFT_H
#define SHAPED_OPS_MICROSOFT_MICROSOFT_H

#include "ops/onnx/reused.h"

/* The families of rows. Each ends with a row of zeros. */
extern const struct schema_row microsoft_activations[], microsoft_attention[], microsoft_blocks[],
    microsoft_embeddings[], microsoft_experts[], microsoft_generation[], microsoft_grouped[], microsoft_nchwc[],
    microsoft_norms[], microsoft_ordered[], microsoft_packing[], microsoft_positions[], microsoft_products[],
    microsoft_quantized[], microsoft_recurrent[], microsoft_tensors[], microsoft_windows[];

/* For rows. */
#define REAL "T: floats bfloat16"
#define HALF_OR_SINGLE "T: float32 float16"
#define UP_TO_SINGLE "T: float32 float16 bfloat16"

static inline struct dim times(struct step *step, int64_t factor, struct dim size)
{
    return dim_mul(step->ctx, dim_of(factor), size);
}

/* ---- Quantized blocks (blocks.c) ---- */

/* The attribute block_size, which must be a power of two from 16. */
struct dim block_size(struct step *step, int64_t fallback);

/* The bytes that so many numbers take, the last of which may be part full. */
struct dim packed_size(struct step *step, struct dim count, int64_t bits);

/* ---- Windows (windows.c) ---- */

/* Refuses an activation that a convolution cannot fuse. Emits the convolution, to which input 3 is added. */
void fused_convolution(struct step *step);

#define FUSED_CONVOLVING                                                                                               \
    CONVOLVING " activation:Relu|Tanh|Sigmoid|LeakyRelu|Clip|HardSigmoid|HardSwish activation_params:floats"

#endif
