/* types/structure.h: how the parts of two containers line up, for the relations that walk them side by side.
 * `why` may always be NULL. */
#ifndef SHAPED_TYPES_STRUCTURE_H
#define SHAPED_TYPES_STRUCTURE_H

#include "types/protocol.h"
#include "types/relation.h"

/* Whether `found` may stand for `expected`, a wrapper, list, dict or tuple, if its parts may: the two agree in kind,
 * length and field names, or a list or tuple stands for a sequence. */
bool outline_fits(struct context *ctx, const struct type *found, const struct type *expected, enum variance variance,
                  struct why *why);

/* The part of `container` that lines up with part `index` of the other. */
static inline const struct type *part_for(const struct type *container, size_t index)
{
    return container->parts[container->count == 1 ? 0 : index];
}

/* What can be written to, or stands for another's value, is invariant. So is a callable's parameter here: only
 * subtyping lets it widen. */
static inline enum variance variance_within(const struct type *container, size_t index, enum variance variance)
{
    enum kind kind = container->kind;
    bool written = kind == KIND_LIST || kind == KIND_DICT || kind == KIND_RREF || kind == KIND_STATE;
    return written || (kind == KIND_MAPPING && !index) || is_parameter_part(container, index) ? INVARIANT : variance;
}

/* The one member of a union that is of the kind of `type`, or NULL. A difference from it says more than one from the
 * whole union does. */
const struct type *only_member_like(const struct type *members, const struct type *type);

/* States that the two differ as wholes, and returns false. */
bool why_types_differ(struct context *ctx, const struct type *found, const struct type *expected, struct why *why);

/* Adds the step from `container` into one of its parts. */
void why_within_part(struct context *ctx, struct why *why, const struct type *container, size_t index);

/* States that a part of an invariant container is a subtype of the one expected, but not equal to it. */
void why_invariant(struct context *ctx, const struct type *found, const struct type *expected, size_t index,
                   struct why *why);

#endif
