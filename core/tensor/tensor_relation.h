/* tensor/tensor_relation.h: comparing and merging canonical tensors of one context. `why` may always be NULL. */
#ifndef SHAPED_TENSOR_TENSOR_RELATION_H
#define SHAPED_TENSOR_TENSOR_RELATION_H

#include "base/why.h"
#include "tensor/tensor.h"

/* How what was found must stand to what is expected. */
enum variance { COVARIANT, INVARIANT };

/* Whether `found` says all that `expected` does, and, if INVARIANT, no more. Names are fixed sizes here. */
bool tensor_fits(struct context *ctx, const struct tensor *found, const struct tensor *expected, enum variance variance,
                 struct why *why);

/* The same for the dtype, device and flags alone. It is UNKNOWN where `found` only leaves one of them open. */
enum truth tensor_facts_fit(const struct tensor *found, const struct tensor *expected, enum variance variance,
                            struct why *why);

/* The same for whether strides are given at all. */
enum truth tensor_strides_known(struct context *ctx, const struct tensor *found, const struct tensor *expected,
                                enum variance variance, struct why *why);

/* The same for the stride properties alone, of tensors of one rank. */
enum truth tensor_properties_fit(struct context *ctx, const struct tensor *found, const struct tensor *expected,
                                 enum variance variance, struct why *why);

/* States that the two shapes differ as wholes. */
void why_shapes_differ(struct context *ctx, const struct tensor *found, const struct tensor *expected, struct why *why);

/* What both tensors say, in canonical form. With `keep_first_shape`, the shape is that of `a` whatever `b` has. */
struct tensor tensor_merge(struct context *ctx, const struct tensor *a, const struct tensor *b, bool keep_first_shape);

#endif
