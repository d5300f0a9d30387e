/* formats/onnx/external.h: tensors whose bytes lie in files beside an ONNX model. */
#ifndef SHAPED_FORMATS_ONNX_EXTERNAL_H
#define SHAPED_FORMATS_ONNX_EXTERNAL_H

#include "formats/onnx/values.h"

/* It starts with `model` alone. */
struct onnx_external {
    const struct model_file *model;
    struct table by_name;
    VECTOR(struct external_file *) files;
};

/* Notes the bytes that a tensor has in another file. If they may decide sizes and the file can be seen, they are read
 * into its value; otherwise it stays data. Returns what is wrong with its entry, or NULL. */
const char *onnx_note_external(struct context *ctx, struct onnx_external *external, struct onnx_constant *constant);

/* The lines "data" and "operand" of formats/onnx/loading.h. `graphs` are all of the model's. */
void onnx_add_external_needs(struct context *ctx, const struct onnx_external *external,
                             const struct graph *const *graphs, size_t count, name_vector *needs);

#endif
