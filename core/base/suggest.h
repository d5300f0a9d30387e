/* base/suggest.h: the known name nearest to a mistyped one. */
#ifndef SHAPED_BASE_SUGGEST_H
#define SHAPED_BASE_SUGGEST_H

#include "base/context.h"

/* Start one with suggest_start(), offer it every known name, then read `best`. */
struct suggestion {
    const char *typed;
    size_t size;
    const char *best; /* NULL while nothing offered is close; the first offered wins a tie */
    size_t distance;
};

struct suggestion suggest_start(const char *typed, size_t size);

/* `known` must outlive the suggestion. */
void suggest_offer(struct suggestion *suggestion, const char *known);

/* Returns `; did you mean "x"?` to end a message with, or "" if nothing was close. */
const char *suggest_phrase(struct context *ctx, const struct suggestion *suggestion);

#endif
