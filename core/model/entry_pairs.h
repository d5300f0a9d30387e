/* model/entry_pairs.h: what comparing interfaces and fitting inputs share: finding entries and wording clashes. */
#ifndef SHAPED_MODEL_ENTRY_PAIRS_H
#define SHAPED_MODEL_ENTRY_PAIRS_H

#include "call/breaks.h"
#include "model/fitting.h"

enum entry_role { ENTRY_INPUT, ENTRY_OUTPUT, ENTRY_STATE, ENTRY_WEIGHT };

/* A copy in which each name stands once, and an entry without one is called by its position: "#0". */
entry_vector distinct_entries(struct context *ctx, const entry_vector *entries);

/* A table from name to `const struct entry *`, of both lists if `more` is not NULL. */
struct table index_entries(struct context *ctx, const entry_vector *entries, const entry_vector *more);

/* Whether the entry may be left out. */
bool entry_is_optional(const struct entry *entry);

/* The type with only the dtypes and shapes of its tensors, and `?` for sizes that hold a fresh name. */
const struct type *type_outline(struct context *ctx, const struct type *type);

/* A break with the rule "ROLE-WHAT" and the path of one entry, whose reason starts with the entry's name.
 * Either side may be NULL. */
struct breakage entry_break(struct context *ctx, enum entry_role role, const char *what, const struct entry *old,
                            const struct entry *new, const char *reason);

/* The same for a clash, whose place and two sides are the reason. */
struct breakage clash_break(struct context *ctx, enum entry_role role, const char *what, const struct entry *old,
                            const struct entry *new, const struct why *why);

/* The actual inputs that show a clash: "f32[65,3]", or for a tie "ids=i64[2,1] mask=i64[1,1]". NULL if none do. */
const char *clash_example(const struct fitting *fitting, const struct clash *clash);

/* The end of a rule id: "dtype", "rank", "size" and so on. */
const char *clash_rule(enum clash_kind kind);

/* Whether the format's names of dimensions say nothing about their range. */
static inline bool format_lacks_ranges(const struct interface *interface)
{
    return format_is(interface, "onnx");
}

#endif
