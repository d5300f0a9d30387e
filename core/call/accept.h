/* call/accept.h: what a parameter takes beyond its subtypes, in each dialect.
 *
 * Python: bool for int, int for float and float for complex, also inside tuples and sequences; and any part where the
 * parameter says `Any`. A schema: a tuple for a list, and plain numbers for symbolic ones, with no regard to lengths.
 */
#ifndef SHAPED_CALL_ACCEPT_H
#define SHAPED_CALL_ACCEPT_H

#include "types/signature.h"

/* An argument's type as the parameter would receive it, ready for type_subtype() or match_types().
 * Under a schema, both must have been through type_as_script(). */
const struct type *type_as_passed(struct context *ctx, const struct type *actual, const struct type *formal,
                                  enum dialect dialect);

/* The type as TorchScript holds it: symbolic numbers and literals as plain ones, and lists without lengths.
 * With `enumerations`, also `ScalarType`, `Layout` and `MemoryFormat` as `int`. */
const struct type *type_as_script(struct context *ctx, const struct type *type, bool enumerations);

/* `actual` with each `Any` in it replaced by the part of `formal` that it meets, unless that is a variable. */
const struct type *type_with_any_assumed(struct context *ctx, const struct type *actual, const struct type *formal);

/* Whether a tuple in `actual` has nothing but a list to go to. match_types() lets that pass, and Python does not. */
bool has_tuple_for_list(struct context *ctx, const struct type *actual, const struct type *formal);

/* Whether `actual` is a container each of whose parts meets one of `formal`: its part_for(). */
bool parts_line_up(const struct type *actual, const struct type *formal);

/* The element of an optional; any other type as it is. */
static inline const struct type *type_if_present(const struct type *type)
{
    return type->kind == KIND_OPTIONAL ? type->parts[0] : type;
}

/* The N of a schema's `int[N]` or `int[N]?`, or LENGTH_UNKNOWN. */
static inline int64_t declared_length(const struct type *type)
{
    return type_if_present(type)->kind == KIND_LIST ? type_if_present(type)->length : LENGTH_UNKNOWN;
}

/* The alternatives of a union, an optional or `number`; of any other type, itself. */
type_vector type_alternatives(struct context *ctx, const struct type *type);

#endif
