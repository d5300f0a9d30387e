/* server/cli/output.h: what commands print. Whatever may hold a user's text goes through here, so that it stays text.
 */
#ifndef SHAPED_SERVER_CLI_OUTPUT_H
#define SHAPED_SERVER_CLI_OUTPUT_H

#include "server/cli/command.h"

/* Styles show only on a terminal, and only without NO_COLOR. */
enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_YES, STYLE_NO, STYLE_UNKNOWN };

/* The text with control characters, line ends among them, and bytes that are not UTF-8 as escapes such as \x1b. */
const char *visible(struct context *ctx, const char *text);

/* printf to standard output, made visible(). So a format has no "\n": print_line() ends the line. */
void print_text(struct context *ctx, enum style style, const char *format, ...) PRINTF_LIKE(3);
void print_line(struct context *ctx, enum style style, const char *format, ...) PRINTF_LIKE(3);

/* Prints the bytes that the daemon would send, a problem's too, and returns the exit code. */
int print_reply(const struct reply *reply);

/* Prints a problem in words on standard error, after `subject` (a file's name, or NULL). Returns EXIT_PROBLEM. */
int print_problem(struct context *ctx, const struct reply *problem, const char *subject);

/* How most commands end. Under --json it is print_reply(). Otherwise a problem goes to print_problem(), and any
 * other answer is parsed and given to `show`. Returns the exit code. */
int print_answer(struct invocation *call, const struct reply *reply, const char *subject,
                 void (*show)(struct invocation *call, json_t *answer));

/* Fills `bytes` with the `size` bytes that stand at `offset` in a filler. */
void filler_copy(const struct filler *filler, uint64_t offset, char *bytes, size_t size);

#endif
