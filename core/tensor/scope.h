/* tensor/scope.h: a range given once holds for every use of that name.
 *
 * A name's range is part of the name (see tensor/dim.h), but input may state it after the name was first used.
 * with_dim_scopes() then runs the work a second time, with every range known from the start. */
#ifndef SHAPED_TENSOR_SCOPE_H
#define SHAPED_TENSOR_SCOPE_H

#include "tensor/dim.h"

/* Runs `work` with names of its own, once or twice, so it must start afresh each time. Calls nest.
 * A fault of the last run passes on. */
void with_dim_scopes(struct context *ctx, void (*work)(struct context *, void *), void *argument);

/* From now on names belong to a new scope, as those of `old` and `new` do. */
void dim_scope_next(struct context *ctx);

/* The name, with the range declared for it in the current scope or else the default. */
struct dim dim_named(struct context *ctx, const char *name, size_t size);

/* Declares a name's range and returns the name. Fails if the range is empty, or if the scope has another for it.
 * Outside with_dim_scopes() it is dim_symbol(). */
struct dim dim_declare(struct context *ctx, const char *name, size_t size, struct range range);

#endif
