/* api/report/lines.h: text for people. Whatever may hold a user's text goes through here, so that it stays text.
 *
 * Control characters become escapes, a long line is broken and indented, and no line starts a workflow command. */
#ifndef SHAPED_API_REPORT_LINES_H
#define SHAPED_API_REPORT_LINES_H

#include "base/text.h"

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_YES, STYLE_NO, STYLE_UNKNOWN };

enum { WIDEST_LINE = 119 };

/* `struct lines out = {{.ctx = ctx}};` starts one without colours. */
struct lines {
    struct text text;
    bool styled; /* with a terminal's colours */

    /* Private. */
    int column, indent;
    bool begun; /* the line has more than blanks */
};

/* printf, in a format with no "\n": say_line() ends the line. */
void say(struct lines *out, enum style style, const char *format, ...) PRINTF_LIKE(3);
void say_line(struct lines *out, enum style style, const char *format, ...) PRINTF_LIKE(3);

/* Ends a list of `count` items, if there are more than were `shown`. */
void say_rest(struct lines *out, size_t count, size_t shown);

/* "yes", "no" or "cannot tell". */
const char *verdict_word(enum truth verdict);
enum style style_of(enum truth verdict);

/* The text with what text_visible() escapes. */
const char *visible(struct context *ctx, const char *text);

/* How many characters UTF-8 text has. */
int width_of(const char *text);

/* "1,234 tensors", "1 tensor". */
const char *counted(struct context *ctx, int64_t number, const char *noun);

/* "120 bytes", "4,096,000 bytes (3.9 MiB)". */
const char *bytes_text(struct context *ctx, int64_t count);

#endif
