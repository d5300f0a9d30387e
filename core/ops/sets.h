/* ops/sets.h: the operator sets. */
#ifndef SHAPED_OPS_SETS_H
#define SHAPED_OPS_SETS_H

#include "graph/operator.h"

extern const struct operator_set aten_operators;   /* ops/aten */
extern const struct operator_set coreml_operators; /* ops/coreml: those of ML programs */
extern const struct operator_set onnx_operators;   /* ops/onnx, in every domain */
extern const struct operator_set tflite_operators; /* ops/tflite */
extern const struct operator_set torch_operators;  /* ops/torch: ATen's, and all else that an export holds */

/* The setting of `torch_operators`: where PyTorch picks dtypes as it runs. */
struct autocast {
    enum dtype cpu; /* the lower precision there, if it is on */
    bool elsewhere;
};

#endif
