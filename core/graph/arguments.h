/* graph/arguments.h: binding a node's arguments to a signature, and reading each as its parameter's type directs.
 *
 *   Tensor               VALUE_TENSOR. A bare number becomes a `weak` tensor of rank 0 with its contents:
 *                        bool, int64, float64 or complex128.
 *   int, SymInt          VALUE_INT
 *   float                VALUE_FLOAT, from an integer too
 *   bool                 VALUE_BOOL
 *   Scalar               VALUE_BOOL, VALUE_INT, VALUE_FLOAT or VALUE_COMPLEX
 *   str, Device, Layout  VALUE_STRING
 *   ScalarType           VALUE_DTYPE
 *   MemoryFormat         VALUE_MEMORY_FORMAT
 *   T[], T[2]            VALUE_LIST. One integer for `int[2]` is repeated; a list's length is not checked.
 *   T?                   VALUE_NONE, or as T
 *
 * Defaults are filled in the same way. */
#ifndef SHAPED_GRAPH_ARGUMENTS_H
#define SHAPED_GRAPH_ARGUMENTS_H

#include "graph/step.h"

/* Moves `step->operation` on to the first overload that takes the step's arguments, and binds them.
 * Refuses if none does. Fails on text that is no type, dimension or name of the kind that its parameter wants. */
void bind_step(struct step *step);

#endif
