/* types/cover.h: finding a type's supertypes among many types, without trying each. For use within this layer. */
#ifndef SHAPED_TYPES_COVER_H
#define SHAPED_TYPES_COVER_H

#include "types/type.h"

/* It lives in scratch, and borrows the members. Start one as `{members, count}`. */
struct cover {
    const struct type *const *members;
    size_t count;
    size_t lookups;
    struct table groups; /* by fact; empty until both members and lookups are many */
};

/* A test that can only hold if `type` is a subtype of `member`. */
typedef bool cover_test(struct context *ctx, const struct type *type, const struct type *member);

/* Whether `test` holds for some member. */
bool cover_holds(struct context *ctx, struct cover *cover, const struct type *type, cover_test *test);

/* The same for the members of a union, whose index lasts for the job. */
bool cover_holds_in_union(struct context *ctx, const struct type *members, const struct type *type, cover_test *test);

/* The usual test: being a subtype. */
cover_test is_covered_by;

#endif
