/* call/breaks.h: the ways in which a new signature or interface fails those who relied on the old one. */
#ifndef SHAPED_CALL_BREAKS_H
#define SHAPED_CALL_BREAKS_H

#include "base/context.h"

/* Every string lives at least as long as the job. All but the first three may be NULL. */
struct breakage {
    const char *rule;    /* a stable id, which users may match on: "parameter-removed" */
    const char *path;    /* a JSON pointer to what changed: "/parameters/dim" */
    const char *reason;  /* one sentence that names the place and both sides */
    const char *old;     /* that place in the old one, as text; NULL if it was not there */
    const char *new;     /* the same in the new one */
    const char *fix;     /* what would restore compatibility */
    const char *example; /* for a narrowed input: one that was accepted and no longer is, as a type's text */
    const char *tensor;  /* the name of the input, output, state or weight */

    /* Where one cause breaks several tensors, the paths of all, with `path` first. */
    size_t path_count;
    const char *const *paths;
};

/* In the order in which they were found, which depends on the two sides alone. */
typedef VECTOR(struct breakage) break_vector;

#endif
