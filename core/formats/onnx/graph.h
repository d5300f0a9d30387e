/* formats/onnx/graph.h: an ONNX model as a program for the walker. */
#ifndef SHAPED_FORMATS_ONNX_GRAPH_H
#define SHAPED_FORMATS_ONNX_GRAPH_H

#include "graph/graph.h"

/* Reads a ModelProto, but of its weights only those small enough to decide a shape. Fails on damaged bytes. What is
 * wrong with the graph itself, such as a name that nothing defines, becomes a flaw of a node or of the program. */
void onnx_read_program(struct context *ctx, const char *bytes, size_t size, struct program *program);

#endif
