/* formats/program.h: a model file's bytes to a program, and to what its graph says of its outputs. */
#ifndef SHAPED_FORMATS_PROGRAM_H
#define SHAPED_FORMATS_PROGRAM_H

#include "formats/interface.h"
#include "graph/walk.h"

/* Tells the format from the bytes. Fails on one that holds no graph to check. Names of dimensions belong to the
 * current scope (tensor/scope.h). */
struct program program_read(struct context *ctx, const char *bytes, size_t size);

/* Walks an ONNX or .pt2 file, and returns its outputs as inferred, in the order and with the names that model_read()
 * gives them. One that could not be worked out is `any`. `*report` is the walk's. */
entry_vector program_outputs(struct context *ctx, const char *bytes, size_t size, struct report *report);

#endif
