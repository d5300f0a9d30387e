/* call/join.h: one type for each variable of a `def`, whatever the order of the arguments that meet it. */
#ifndef SHAPED_CALL_JOIN_H
#define SHAPED_CALL_JOIN_H

#include "types/type.h"

/* Widens the parts of `actuals` that meet a variable in `formals` to the type that it must have: what a list or a
 * dict fixes it as, or else the one among them that takes the others, made optional by a None. A part that does not
 * fit that type is left for match_types() to refuse. */
void join_variables(struct context *ctx, const struct type *const *formals, const struct type **actuals, size_t count);

#endif
