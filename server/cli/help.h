/* server/cli/help.h: --help, from the command table. */
#ifndef SHAPED_SERVER_CLI_HELP_H
#define SHAPED_SERVER_CLI_HELP_H

#include "server/cli/command.h"

#define TAGLINE "check types and tensor shapes for machine-learning builds"
#define WITHOUT_COMMAND "verify a graph, run a check file, or show any other model"
#define EXIT_CODES "0 yes, 1 no, 2 the input is wrong or past a limit, 3 cannot tell"

void help_overview(struct context *ctx);
void help_command(struct context *ctx, const struct command *command);

/* "shaped query [OPTIONS] NAME [FILE]" */
const char *command_usage(struct context *ctx, const struct command *command);

/* "--port N" */
const char *option_usage(struct context *ctx, const struct command_option *option);

/* The option's help, with its default. */
const char *option_description(struct context *ctx, const struct command_option *option);

#endif
