/* server/cli/rewording.h: messages about a request, for someone who typed a command and never saw that request. */
#ifndef SHAPED_SERVER_CLI_REWORDING_H
#define SHAPED_SERVER_CLI_REWORDING_H

#include "api/query.h"

/* The message with options in place of the fields that it names. */
const char *with_option_names(struct context *ctx, const char *message);

/* A problem's detail with option names, after the operand that it points at if it does not quote that itself.
 * `request` is NULL unless the command made it, and the detail is then left as it is. */
const char *problem_at_prompt(struct context *ctx, const struct reply *problem, json_t *request);

#endif
