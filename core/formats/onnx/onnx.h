/* formats/onnx/onnx.h: the parts of an ONNX file that say what a value is. Each function fails on damaged bytes. */
#ifndef SHAPED_FORMATS_ONNX_ONNX_H
#define SHAPED_FORMATS_ONNX_ONNX_H

#include "formats/interface.h"
#include "formats/wire/protobuf.h"

/* A TypeProto: `any` if it is empty. Names of dimensions belong to the current scope, and may be expressions. */
const struct type *onnx_read_type(struct context *ctx, struct proto type);

/* A ValueInfoProto: its name and type. */
struct entry onnx_read_value_info(struct context *ctx, struct proto value_info);

struct onnx_tensor {
    struct proto name;
    struct tensor tensor; /* the dtype and a static shape, in scratch */
    struct proto raw;     /* `raw_data`, untouched; `bytes` is NULL if the values are in typed fields or another file */
    bool external;
};

/* A TensorProto, without touching its values. Fails on a negative size, and on a dtype that ONNX does not define. */
struct onnx_tensor onnx_read_tensor(struct context *ctx, struct proto tensor);

/* A SparseTensorProto, as the dense tensor that it stands for. `raw` is empty. */
struct onnx_tensor onnx_read_sparse_tensor(struct context *ctx, struct proto sparse);

/* A ModelProto's inputs, outputs, weights and constants. */
void onnx_read(struct context *ctx, const char *bytes, size_t size, struct interface *interface);

#endif
