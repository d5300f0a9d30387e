/* formats/onnx/values.h: the constants in an ONNX graph: initializers and attributes. */
#ifndef SHAPED_FORMATS_ONNX_VALUES_H
#define SHAPED_FORMATS_ONNX_VALUES_H

#include "formats/onnx/onnx.h"
#include "graph/value.h"

struct onnx_constant {
    struct proto name;
    const struct value *value; /* NULL for an attribute that is a graph or a reference */
    const char *flaw;          /* a tensor's elements do not fit its shape */
    bool untyped;              /* an attribute does not say which of its fields counts */
    struct proto place;        /* says which bytes of which other file a tensor has, if `size` is not 0 */
    struct proto graph;        /* a GraphProto, if `bytes` is not NULL */
    struct proto reference;    /* the name of the enclosing function's attribute, if `size` is not 0 */
};

/* A TensorProto, with its contents if it is small. `source` is the file, here and below. */
struct onnx_constant onnx_read_initializer(struct context *ctx, const struct source *source, struct proto tensor);
struct onnx_constant onnx_read_sparse_initializer(struct context *ctx, const struct source *source,
                                                  struct proto sparse);

/* Whether the elements of an external tensor may decide sizes; and the tensor with what its own bytes say of them. */
bool onnx_wants_elements(const struct tensor *tensor);
const struct value *onnx_read_external(struct context *ctx, const struct tensor *tensor, const struct source *bytes);

/* An AttributeProto, as ops/onnx/onnx.h describes it. A long list may still lie in the file. */
struct onnx_constant onnx_read_attribute(struct context *ctx, const struct source *source, struct proto attribute);

/* How many items its list has; 0 if it is no list. */
size_t onnx_list_length(struct context *ctx, const struct source *source, struct proto attribute);

/* Whether the tensor of an attribute that starts so gets `stored` elements, and must be kept whatever its size. */
bool onnx_tensor_is_stored(struct context *ctx, struct proto attribute, uint64_t size);

#endif
