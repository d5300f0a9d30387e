/* formats/model.h: a model file's bytes to an interface. Only headers are touched, so the bytes may be a mapping of any
 * size. Names of dimensions belong to the current scope (tensor/scope.h). */
#ifndef SHAPED_FORMATS_MODEL_H
#define SHAPED_FORMATS_MODEL_H

#include "formats/interface.h"

enum model_format { MODEL_ONNX, MODEL_COREML, MODEL_PT2, MODEL_TORCH, MODEL_SAFETENSORS, MODEL_NPY, MODEL_COUNT };

/* The name in answers and in `interface.format`: "onnx", "coreml", "pt2", "torch", "safetensors" or "npy". */
const char *model_format_name(enum model_format format);

/* Tells the format from the bytes. Fails on any other file, saying what it is where that is known. */
enum model_format model_recognise(struct context *ctx, const char *bytes, size_t size);

/* Recognises and reads. Fails on a file that is cut off or damaged. Nothing in the result points into the bytes. */
struct interface model_read(struct context *ctx, const char *bytes, size_t size);

#endif
