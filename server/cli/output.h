/* server/cli/output.h: what commands print. Whatever may hold a user's text goes through here, so that it stays text.
 */
#ifndef SHAPED_SERVER_CLI_OUTPUT_H
#define SHAPED_SERVER_CLI_OUTPUT_H

#include "api/report/lines.h"
#include "server/cli/command.h"

/* Lines for standard output. Styles show only on a terminal, and only without NO_COLOR. */
struct lines output_lines(struct context *ctx);
void print_lines(const struct lines *lines);

/* Prints one line, as say_line() makes it. */
void print_line(struct context *ctx, enum style style, const char *text);

/* Prints the bytes that the daemon would send, a problem's too, and returns the exit code. */
int print_reply(const struct reply *reply);

/* Prints one line on standard error, after all that standard output has been given. */
void print_error(struct context *ctx, const char *message);

/* Fills `bytes` with the `size` bytes that stand at `offset` in a filler. */
void filler_copy(const struct filler *filler, uint64_t offset, char *bytes, size_t size);

#endif
