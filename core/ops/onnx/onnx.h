/* ops/onnx/onnx.h: what a reader of ONNX files needs of the operator set, beside `onnx_operators`.
 *
 * Attributes are a node's named arguments. A list is a VALUE_LIST, a TypeProto a VALUE_OPAQUE, and an attribute that
 * refers to one which the caller left out is None.
 *
 * An initializer that a caller may override has no contents. An argument that reads one has the initializer as it is in
 * the file as its `constant`, beside its variable. */
#ifndef SHAPED_OPS_ONNX_ONNX_H
#define SHAPED_OPS_ONNX_ONNX_H

#include "graph/operator.h"

enum {
    ONNX_NEWEST_OPSET = 26,

    /* Floats decide shapes only as scales and as the ends of ranges, so longer tensors of them carry no contents. */
    ONNX_MAX_REALS = 16,

    /* A loop is followed trip by trip, and a sequence mapped item by item, if there are no more than this many. */
    ONNX_MAX_UNROLLED = 64,
};

/* One of a model's local functions. */
struct onnx_function {
    struct operation operation; /* with onnx_call() as `apply`, and this function as `row` */

    /* Its inputs are the function's, and then one for each attribute. */
    struct graph body;
    VECTOR(struct argument) attributes; /* each one's name and default, which may be None */
};

void onnx_call(struct step *step);

#endif
