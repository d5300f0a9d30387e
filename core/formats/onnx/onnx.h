/* formats/onnx/onnx.h: the parts of an ONNX file that say what a value is. Each function fails on damaged bytes. */
#ifndef SHAPED_FORMATS_ONNX_ONNX_H
#define SHAPED_FORMATS_ONNX_ONNX_H

#include "formats/elements.h"
#include "formats/format.h"
#include "formats/interface.h"
#include "formats/wire/protobuf.h"

/* A TypeProto: `any` if it is empty. Names of dimensions belong to the current scope. */
const struct type *onnx_read_type(struct context *ctx, struct proto type);

struct onnx_declaration {
    struct entry entry;  /* its name and type */
    const char *foreign; /* "sparse" or "opaque", which that type does not show; or NULL */
    bool incomplete;     /* its type leaves out what it holds, though only the whole of a type may be left out */
};

/* A ValueInfoProto. */
struct onnx_declaration onnx_read_declaration(struct context *ctx, struct proto value_info);

struct onnx_tensor {
    struct proto name;
    struct tensor tensor; /* the dtype and a static shape, in scratch */
    struct proto raw;     /* `raw_data`, untouched; `bytes` is NULL if it was not read, or there is none */
    bool external;
    struct proto place; /* its `external_data`, as they are written */
};

/* A TensorProto, without touching its values. Fails on a negative size, and on a dtype that ONNX does not define. */
struct onnx_tensor onnx_read_tensor(struct context *ctx, struct proto tensor);

/* The most elements of a long tensor that onnx_model() keeps, since positions and masks decide sizes. */
uint64_t onnx_longest_table(enum dtype dtype);

/* A SparseTensorProto, as the dense tensor that it stands for. `raw` is empty. */
struct onnx_tensor onnx_read_sparse_tensor(struct context *ctx, struct proto sparse);

/* The file's ModelProto, without the elements of large tensors. */
struct proto onnx_model(struct context *ctx, struct model_file *file);

/* In graph.c. Of the weights, it reads only those small enough to decide a shape. */
void onnx_read_program(struct context *ctx, struct model_file *file, struct program *program);

#endif
