/* parse/parse.h: text to dimensions, types and signatures.
 *
 * Each function reads all `size` bytes, which need no NUL, and fails on bad text with its column. Names of
 * dimensions belong to the current scope (tensor/scope.h). */
#ifndef SHAPED_PARSE_PARSE_H
#define SHAPED_PARSE_PARSE_H

#include "tensor/condition.h"
#include "types/signature.h"

/* Whatever dim_write() writes, in either style. `-1` is the number here; in a shape it means unknown. */
struct dim parse_dim(struct context *ctx, const char *text, size_t size);

/* The same for an entry of a shape, which fails if it comes to a negative number other than a plain -1. */
struct dim parse_shape_entry(struct context *ctx, const char *text, size_t size);

/* A size as torch.export writes it: SymPy's constructors, `Add(Symbol('s0', integer=True), Integer(1))`, or what SymPy
 * prints. What a dimension cannot express gives `?`. */
struct dim parse_sympy(struct context *ctx, const char *text);

/* Whatever condition_text() writes, or a guard in Python, such as `n / 3 > 2.5`. `lookup` says what each name stands
 * for. A side that has no formula at those sizes is `?`. */
struct condition parse_condition(struct context *ctx, const char *text, dim_lookup *lookup, void *state);

/* A float in the fewest digits that read back as it. */
const char *real_text(struct context *ctx, double real);

/* A shape in brackets, as Python prints one: `torch.Size([2, 3])`, `(2,)`, `[batch, None]`. */
dim_vector parse_shape(struct context *ctx, const char *text, size_t size);

/* A type in any notation. */
const struct type *parse_type(struct context *ctx, const char *text, size_t size, enum rules rules);

/* The type of a C++ spelling: getTypePtr<T>(), or getFakeTypePtr<T>() if `fake`. */
const struct type *parse_cpp_type(struct context *ctx, const char *text, size_t size, bool fake);

/* An ATen schema or a Python `def` line. */
const struct signature *parse_signature(struct context *ctx, const char *text, size_t size, enum rules rules);

#endif
