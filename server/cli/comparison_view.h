/* server/cli/comparison_view.h: the breaks in an answer of `compat` or `fits`, for people. */
#ifndef SHAPED_SERVER_CLI_COMPARISON_VIEW_H
#define SHAPED_SERVER_CLI_COMPARISON_VIEW_H

#include "base/json.h"

/* What a break's `old`, `new` and `example` are called in one command's output. */
struct break_labels {
    const char *old, *new, *example;
};

/* Prints each of `breaks` and `unchecked`, followed by an empty line. */
void print_breaks(struct context *ctx, const json_t *answer, struct break_labels labels);

#endif
