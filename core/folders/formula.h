/* folders/formula.h: formulas over the keys of config.json, as trees. They are written as dimensions are, with
 * Python's conditions, lists and strings besides: see docs/reference/folders.md. */
#ifndef SHAPED_FOLDERS_FORMULA_H
#define SHAPED_FOLDERS_FORMULA_H

#include "folders/operations.h"

enum formula_kind {
    FORMULA_CONSTANT,  /* `?` is an undefined one */
    FORMULA_NAME,      /* of a variable, a definition or a key */
    FORMULA_HAS,       /* has(name) */
    FORMULA_GET,       /* get(name, default) */
    FORMULA_CALL,      /* of a definition */
    FORMULA_OPERATION, /* on its parts */
    FORMULA_LIST,
    FORMULA_SPREAD, /* *list, inside a list */
    FORMULA_EACH,   /* [item for name in range(count) if condition]; the last part may be lacking */
    FORMULA_IF,     /* condition, then, otherwise */
    FORMULA_AND,
    FORMULA_OR,
    FORMULA_NOT,
    FORMULA_IS, /* its part is of the kind of `constant` */
};

struct formula {
    enum formula_kind kind;
    const char *name;
    struct datum constant;
    const struct datum_operation *operation;
    VECTOR(const struct formula *) parts;
};

/* One line of text, which ends in a NUL. Blanks are skipped before each token, and `#` starts a comment. */
struct line_reader {
    struct context *ctx;
    const char *at;
    size_t number;
};

/* Each of these fails with the line's number if something else comes next. What they return is in scratch. */
const struct formula *line_formula(struct line_reader *line);
const char *line_name(struct line_reader *line);   /* with its dots and primes: text_config.head_dim' */
const char *line_string(struct line_reader *line); /* in either sort of quotes; a backslash is itself */
void line_expect(struct line_reader *line, const char *token);

/* ` in range(COUNT)` */
const struct formula *line_range(struct line_reader *line);

/* Takes the mark, or the whole word, if it comes next. */
bool line_take(struct line_reader *line, const char *token);

/* The next character, or NUL at the end of the line. */
char line_peek(struct line_reader *line);

_Noreturn void line_fail(struct line_reader *line, const char *expected);

#endif
