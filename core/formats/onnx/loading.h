/* formats/onnx/loading.h: whether ONNX Runtime would load a model. What the model needs is a list of lines, which a
 * saved interface can hold:
 *
 *     ir 10                          its IR version
 *     opset ai.onnx 17               an import, used or not
 *     node MatMul 17 bf16,bf16 bf16  an operator at an opset, with its inputs' and outputs' dtypes; `-` is not known
 *     maybe node Pad+reflect ...     the same for a form that a node has only at some sizes
 *     branch TEXT                    a misfit that ONNX's own inference finds in a branch, taken or not
 *     operand Reshape NAME           a constant that the same inference reads, and that lies in another file
 *     value complex64 NAME           an input or an output of a dtype for which no release has a type
 *     name NAME                      a name that two nodes of one graph have
 *     data 4096 weights.bin          a file beside the model, and the least size that it must have */
#ifndef SHAPED_FORMATS_ONNX_LOADING_H
#define SHAPED_FORMATS_ONNX_LOADING_H

#include "formats/format.h"

/* ---- needs.c ---- */

/* Adds those of a program's needs that its nodes' attributes, its branches and its interface show. */
void onnx_add_graph_needs(struct context *ctx, struct program *program, const struct graph *const *graphs,
                          size_t count);

/* Adds the first name that two of the graph's nodes have. Those of a function get new names as it is expanded. */
void onnx_add_name_need(struct context *ctx, name_vector *needs, const struct graph *graph);

/* See `struct loader`. */
name_vector onnx_list_needs(struct context *ctx, const struct program *program, const use_vector *uses);

/* ---- loading.c ---- */

extern const struct loader onnx_loader;

/* The table's forms of an operator, each as "com.microsoft::MoE+input_6". */
name_vector onnx_forms_of(struct context *ctx, const char *op);

/* Whether every known release takes a line "node ...". None is taken to do so for one that starts with "maybe". */
bool onnx_always_loads(struct context *ctx, const char *need);

#endif
