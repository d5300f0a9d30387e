/* ops/schema/row.h: how an operator with named operands and attributes is written down: one row for all its versions.
 *
 *     {"Gemm", "A:T(2) B:T(2) C:T(..2)@..10 C:T(..2)?@11 -> Y:T", "T: floats wide@9 bfloat16@13", "transA:int", gemm}
 *
 * Every column is a list of words. A word that ends in `@9`, `@..10` or `@7..9` counts only at those versions.
 *
 * Operands are written name:TYPE, and then:
 * - a rank if it is bound: `(2)`, `(3..)`, `(..1)`, or `(one)` for a single element;
 * - `^` if the kernel takes no empty axis, or the axes that may not be empty: `^01`, or `^z` for the last;
 * - `?` if it is optional, `+` for one or more, `*` for any number; `?*` if any of those may be left out.
 * TYPE is a set of dtypes; or a capital letter, all of whose uses have one dtype, though A ties nothing; or `[T]` for a
 * sequence; or `{T}` for a map with such values.
 *
 * Types are written `T:` and then the sets that the letter allows: dtypes, or the names in schema.c.
 *
 * Attributes are written name:TYPE, and then `!` if it is required. TYPE is int, float, string, tensor, graph, type,
 * ints, floats, strings or graphs; flag, for an int that must be 0 or 1; or the strings allowed, as in `mode:avg|max`.
 * The word `...` allows any other attribute.
 *
 * A node is held against all of this before the rule runs. So a rule deals with sizes alone, and can count on the ranks
 * and attribute types of its row. */
#ifndef SHAPED_OPS_SCHEMA_ROW_H
#define SHAPED_OPS_SCHEMA_ROW_H

#include "graph/step.h"

struct schema_row {
    const char *name, *operands, *types, *attributes;
    void (*rule)(struct step *step);
    int variant; /* for a rule that several rows share */
};

/* The rows of one domain. */
struct schema_domain {
    const char *name;                         /* NULL for an operator set's own */
    int newest;                               /* the last version that the rows cover. A later one gets its rules. */
    const struct schema_row *const *families; /* ends with NULL; each family ends with a row of zeros */
    bool implied;                             /* a model that does not import it gets the newest version */
    const char *runtime;                      /* whose kernels the rows describe, if they follow no opsets: "LiteRT" */
};

/* For an operator set's `find` and `list`. A node finds its operator by its domain, its name and its version. */
const struct operation *schema_find(struct context *ctx, const struct schema_domain *domain, const struct node *node);
void schema_list(struct context *ctx, const struct schema_domain *domain, operator_listing *listing);

#endif
