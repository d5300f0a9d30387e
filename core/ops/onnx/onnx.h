/* ops/onnx/onnx.h: what a reader of ONNX files needs of the operator set, beside `onnx_operators`.
 *
 * Attributes are a node's named arguments. A list is as in graph/stored.h, a TypeProto a VALUE_OPAQUE, and an
 * attribute that refers to one which the caller left out is None. */
#ifndef SHAPED_OPS_ONNX_ONNX_H
#define SHAPED_OPS_ONNX_ONNX_H

#include "graph/operator.h"
#include "ops/schema/moves.h"
#include "ops/sets.h"

enum { ONNX_NEWEST_OPSET = 26 };

/* One of a model's local functions. */
struct onnx_function {
    struct operation operation; /* with onnx_call() as `apply`, and this function as `row` */

    /* Its inputs are the function's, and then one for each attribute. */
    struct graph body;
    VECTOR(struct argument) attributes; /* each one's name and default, which may be None */
};

void onnx_call(struct step *step);

/* For `onnx_operators`: see `is_placeholder` and `is_nominal` in graph/operator.h. */
bool onnx_is_placeholder(const char *name, const struct tensor *declared, const struct tensor *found);
bool onnx_is_nominal(const char *dimension);

/* The families of rows. Each ends with a row of zeros. */
extern const struct schema_row onnx_attention[], onnx_control[], onnx_creation[], onnx_image[], onnx_indexing[],
    onnx_layout[], onnx_linear[], onnx_neural[], onnx_pointwise[], onnx_quantization[], onnx_recurrent[],
    onnx_reduction[], onnx_sequence[], onnx_signal[], onnx_text[], onnx_window[];

/* Operators that only move elements about took each narrow dtype as it came. */
#define NARROW_SINCE(float8_opset) "float8@" #float8_opset " nibbles@21 float4_e2m1fn@23 float8_e8m0fnu@24 crumbs@25"

#endif
