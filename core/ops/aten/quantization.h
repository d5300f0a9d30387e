/* ops/aten/quantization.h: what the quantising operators of ATen, PT2E and torchao share. */
#ifndef SHAPED_OPS_ATEN_QUANTIZATION_H
#define SHAPED_OPS_ATEN_QUANTIZATION_H

#include "ops/aten/call.h"

/* Needs the numbers at `index` and after it, `quant_min` and `quant_max`, to be values of the dtype. */
void need_range_within(struct step *step, size_t index, enum dtype dtype);

#endif
