/* server/cli/several.h: one question about each of a command's operands, with one report for all. */
#ifndef SHAPED_SERVER_CLI_SEVERAL_H
#define SHAPED_SERVER_CLI_SEVERAL_H

#include "server/cli/command.h"

/* As ask_and_print(), with each operand in turn as the request's "file". A file that cannot be read does not stop the
 * rest. The exit code is that of the worst: a problem, then no, then cannot tell. With several it ends the job. */
int ask_about_each(const struct invocation *call, json_t *request);

#endif
