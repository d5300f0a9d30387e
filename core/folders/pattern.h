/* folders/pattern.h: Python's regular expressions, in which transformers and PEFT name weights and modules.
 *
 * Matching takes time in proportion to the pattern's size times the text's, and works on bytes. */
#ifndef SHAPED_FOLDERS_PATTERN_H
#define SHAPED_FOLDERS_PATTERN_H

#include "base/context.h"

/* It lives in scratch. NULL if the text is no pattern, or uses flags, back references or possessive repeats. */
struct pattern *pattern_compile(struct context *ctx, const char *text);

/* Where a match must lie: as with re.search(), re.match() and re.fullmatch(). */
enum pattern_span { PATTERN_ANYWHERE, PATTERN_START, PATTERN_WHOLE };

/* Offsets into the text. The first group is empty if it took no part. */
struct pattern_match {
    size_t start, end;
    size_t group_start, group_end;
};

/* `match` may be NULL. */
bool pattern_find(struct context *ctx, struct pattern *pattern, const char *text, enum pattern_span span,
                  struct pattern_match *match);

#endif
