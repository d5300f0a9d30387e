/* model/entry_pairs.h: finding entries, and wording findings about them. */
#ifndef SHAPED_MODEL_ENTRY_PAIRS_H
#define SHAPED_MODEL_ENTRY_PAIRS_H

#include "base/finding.h"
#include "base/why.h"
#include "formats/interface.h"

enum entry_role { ENTRY_INPUT, ENTRY_OUTPUT, ENTRY_STATE, ENTRY_WEIGHT };

/* Its name, or without one its position: "#0". */
const char *entry_label(struct context *ctx, const entry_vector *entries, size_t index);

/* A table from name to `const struct entry *`. Of two with one name it has the first. */
struct table index_entries(struct context *ctx, const entry_vector *entries);

/* Whether the entry may be left out. */
bool entry_is_optional(const struct entry *entry);

/* The type with only the dtypes and shapes of its tensors, and `?` for sizes that hold a fresh name. */
const struct type *type_outline(struct context *ctx, const struct type *type);

/* A no with the rule "ROLE-WHAT" and the path of one entry, whose reason starts with the entry's name.
 * Either side may be NULL. */
struct finding entry_finding(struct context *ctx, enum entry_role role, const char *what, const struct entry *old,
                             const struct entry *new, const char *reason);

/* The same for a clash, whose place and two sides are the reason. */
struct finding clash_finding(struct context *ctx, enum entry_role role, const char *what, const struct entry *old,
                             const struct entry *new, const struct why *why);

#endif
