/* Random types, drawn from few enough names and sizes that many of them are related. */
#ifndef SHAPED_TESTS_TYPES_RANDOM_H
#define SHAPED_TESTS_TYPES_RANDOM_H

#include "types/type.h"

const struct type *random_tensor(struct context *ctx);
const struct type *random_type(struct context *ctx, int depth);

/* The type with one part changed. It is often a subtype or a supertype. */
const struct type *random_neighbour(struct context *ctx, const struct type *type);

/* A type in any notation, with names of its own. */
const struct type *type_from(struct context *ctx, const char *text);

#endif
