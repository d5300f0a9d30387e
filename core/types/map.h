/* types/map.h: a type with some of its parts replaced. The signatures of methods and functions are left alone. */
#ifndef SHAPED_TYPES_MAP_H
#define SHAPED_TYPES_MAP_H

#include "types/type.h"

/* Returns what stands in place of a variable or a tensor, or NULL to give up. */
typedef const struct type *leaf_mapper(struct context *ctx, const struct type *leaf, void *state);

/* Replaces each variable and tensor that has one of `traits`. Returns NULL if `mapper` does. */
const struct type *type_map(struct context *ctx, const struct type *type, unsigned traits, leaf_mapper *mapper,
                            void *state);

/* The type with every defined tensor as plain `Tensor`. */
const struct type *type_unshaped(struct context *ctx, const struct type *type);

/* The type with each name in its sizes and strides replaced. Strides that come out unknown are dropped. Returns NULL
 * if a size comes out negative. */
const struct type *type_substitute(struct context *ctx, const struct type *type, dim_lookup *lookup, void *state);

/* Appends the names in its sizes, as dim_collect_symbols() does. */
void type_collect_symbols(struct context *ctx, const struct type *type, dim_vector *symbols);

#endif
