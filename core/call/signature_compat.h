/* call/signature_compat.h: whether a changed signature, or a changed list of them, breaks its callers.
 *
 * Backward: calls written for the old one mean the same to the new one. Forward: calls written for the new one mean
 * the same to the old one. Schemas follow PyTorch's rules, under which a call that leaves a new default alone is
 * forward compatible. docs/reference/calls.md lists the rule ids. */
#ifndef SHAPED_CALL_SIGNATURE_COMPAT_H
#define SHAPED_CALL_SIGNATURE_COMPAT_H

#include "base/finding.h"
#include "types/signature.h"

enum direction { BACKWARD, FORWARD };

/* Appends every break, so the two are compatible if it appends none. Paths are "/name", "/parameters/NAME" and
 * "/returns/N". Fails if one is a schema and the other a `def`. */
void compare_signatures(struct context *ctx, const struct signature *old, const struct signature *new,
                        enum direction direction, finding_vector *breaks);

/* "aten::add.Tensor", or the name alone if there is no overload's. */
const char *signature_full_name(struct context *ctx, const struct signature *signature);

/* Reads one signature a line, each with names of its own. It passes over a byte order mark, blank lines, `#` and `//`
 * comments and decorators. A fault's message starts "SOURCE:LINE:COLUMN: ", so `source` names the file or the field. */
signature_vector read_signature_list(struct context *ctx, const char *text, size_t size, const char *source);

struct list_counts {
    size_t compared; /* signatures whose full name is in both lists; with none, nothing was checked but removals */
    size_t changed;  /* those of them that differ, compatibly or not */
    size_t removed, added;
};

/* Pairs signatures by full name, and appends the breaks in the old list's order. Each path starts with the full
 * name, as in "/aten::add.Tensor/parameters/alpha", and so does each reason. */
struct list_counts compare_signature_lists(struct context *ctx, signature_vector old, signature_vector new,
                                           enum direction direction, finding_vector *breaks);

#endif
