/* call/overload.h: calling a signature with typed arguments, and choosing among overloads.
 *
 * A schema takes what TorchScript does without converting, and a `def` what a Python type checker does. */
#ifndef SHAPED_CALL_OVERLOAD_H
#define SHAPED_CALL_OVERLOAD_H

#include "call/bind.h"
#include "tensor/condition.h"

struct call {
    struct call_form form;
    const struct type *const *types; /* one for each argument */
};

/* What a call gives. It is in scratch, and is filled unless the verdict is NO. */
struct application {
    size_t return_count;
    const struct type *const *returns; /* with variables and names filled in; a free name becomes unknown */

    /* With UNKNOWN, what must hold of the arguments' names; `assumed` counts what else could not be checked. */
    struct requirements requirements;
};

struct resolution {
    size_t index; /* of the first overload that is not ruled out; the count, if the verdict is NO */
    struct application application;

    /* Unless the verdict is YES: why not, for each overload up to and including `index`. A path starts
     * "/args/N" or "/kwargs/NAME". */
    const struct why *reasons;
};

/* Tries `count` overloads in order. The first that the arguments may fit decides: YES if they do whatever sizes
 * their names have, and otherwise UNKNOWN. */
enum truth resolve_call(struct context *ctx, const struct signature *const *overloads, size_t count,
                        const struct call *call, struct resolution *resolution);

/* Python's checkers also accept a call whose union arguments fit member by member, each under its own overload.
 * Returns the union of the results and marks the overloads used in `chosen`, or returns NULL. */
const struct type *resolve_by_members(struct context *ctx, const struct signature *const *overloads, size_t count,
                                      const struct call *call, bool *chosen);

#endif
