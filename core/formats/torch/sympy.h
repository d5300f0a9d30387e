/* formats/torch/sympy.h: the SymPy text in which torch.export writes sizes. */
#ifndef SHAPED_FORMATS_TORCH_SYMPY_H
#define SHAPED_FORMATS_TORCH_SYMPY_H

#include "tensor/dim.h"

/* Reads constructors, `Add(Symbol('s0', integer=True), Integer(1))`, or what SymPy prints, `s0 + 1`. Names belong to
 * the current scope. What a dimension cannot express, such as a real number, gives `?`. Fails on bad syntax. */
struct dim sympy_dim(struct context *ctx, const char *text);

#endif
