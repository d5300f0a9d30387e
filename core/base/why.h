/* base/why.h: why a verdict is not yes: the place, both sides and the fix.
 *
 * A relation takes a `struct why *` that may be NULL, and spends nothing on words when it is. The innermost check
 * states the difference; each level adds its own step to the front of the place as it returns. */
#ifndef SHAPED_BASE_WHY_H
#define SHAPED_BASE_WHY_H

#include "base/context.h"

/* Every string may be NULL, and lives at least as long as the job. */
struct why {
    const char *place;    /* in words: "element 1, dimension 0" */
    const char *path;     /* the same as a JSON pointer into the thing found: "/elements/1/shape/0" */
    const char *expected; /* "3" */
    const char *found;    /* "4" */
    const char *detail;   /* what the two sides do not say: "lists are invariant" */
    const char *fix;      /* what to do about it */
};

/* Adds an outer step: why_within(ctx, why, "dimension 0", "/shape/0"). Any of the three pointers may be NULL. */
void why_within(struct context *ctx, struct why *why, const char *words, const char *pointer);

/* The usual step: why_within_item(ctx, why, "dimension", "shape", 0). `why` may be NULL. */
void why_within_item(struct context *ctx, struct why *why, const char *noun, const char *field, size_t index);

/* Returns "/KEY", escaped as a step of a JSON pointer. */
const char *pointer_step(struct context *ctx, const char *key);

/* Returns "PLACE: expected A, found B; DETAIL", less the parts that are missing. The fix is not in it. */
const char *why_reason(struct context *ctx, const struct why *why);

#endif
