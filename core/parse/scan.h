/* parse/scan.h: the scanner that every notation shares.
 *
 * It works on its own copy of the text, which ends in a NUL, and always rests on a byte that is not white space.
 * Copy `at` to look ahead, and put it back to return. */
#ifndef SHAPED_PARSE_SCAN_H
#define SHAPED_PARSE_SCAN_H

#include "base/text.h"
#include "tensor/dim.h"
#include "tensor/dtype.h"

/* Where a type stands, which settles the few spellings that have two meanings. */
enum setting { SETTING_ALONE, SETTING_SCHEMA, SETTING_PYTHON };

struct scanner {
    struct context *ctx;
    const char *start, *at, *end;
    const char *blamed;            /* where a fault with no column of its own, such as a constructor's, is reported */
    const struct table *variables; /* those that a `def` declares, or NULL */
    enum rules rules;
    enum setting setting; /* under SETTING_PYTHON, comments are white space */
    bool fake;            /* for C++ spellings */
    bool foreign;         /* sizes are in a framework's own Python, which has floats and more functions */
    dim_lookup *lookup;   /* gives names their sizes in place of the scope, if it is not NULL */
    void *lookup_state;
    bool past_ascii; /* somewhere in the text */
    bool named;      /* a dimension's name has been read, so the result depends on the scope */
};

/* A piece of the scanner's text. */
struct word {
    const char *start;
    size_t size;
};

/* For "%.*s", cut short if it is long. */
#define WORD_ARGUMENTS(word) (int)((word).size < 80 ? (word).size : 80), (word).start

/* Reads all of the text with `read`, which stores what it makes in `result`. `options` gives the context, and any
 * rules and setting. A fault gets a column if it has none. */
void scan_text(struct scanner options, const char *text, size_t size, void (*read)(struct scanner *, void *),
               void *result);

static inline bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline bool is_upper(char byte)
{
    return byte >= 'A' && byte <= 'Z';
}

static inline bool is_quote(char byte)
{
    return byte == '"' || byte == '\'';
}

extern const bool word_bytes[256];

static inline bool starts_word(char byte)
{
    return word_bytes[(unsigned char)byte] && !is_digit(byte);
}

/* What follows the prefix, or NULL if the text does not start with it. Words are short and most differ early, so this
 * is quicker than a call of strncmp(). */
static inline const char *after_prefix(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++)
        if (*text != *prefix)
            return NULL;
    return text;
}

static inline bool word_is(struct word word, const char *spelling)
{
    return after_prefix(word.start, spelling) == word.start + word.size;
}

static inline char *word_string(struct scanner *in, struct word word)
{
    return scratch_string(in->ctx, word.start, word.size);
}

/* ---- Failing ---- */

_Noreturn void scan_fail(struct scanner *in, const char *at, const char *format, ...) PRINTF_LIKE(3);

/* "expected WANTED, found ...", here. */
_Noreturn void scan_mismatch(struct scanner *in, const char *wanted);

/* ---- Moving on ---- */

void scan_skip_space(struct scanner *in);

/* Moves to `at`, and past any white space there. */
static inline void scan_to(struct scanner *in, const char *at)
{
    in->at = at + (*at == ' ');
    if ((unsigned char)*in->at <= '#' || *in->at == '\\')
        scan_skip_space(in);
}

/* Each of these three takes what it names if that comes next, and says whether it did. */
static inline bool scan_char(struct scanner *in, char symbol)
{
    if (*in->at != symbol)
        return false;
    scan_to(in, in->at + 1);
    return true;
}

static inline bool scan_symbol(struct scanner *in, const char *symbol)
{
    const char *end = after_prefix(in->at, symbol);
    if (end)
        scan_to(in, end);
    return end;
}

static inline bool scan_keyword(struct scanner *in, const char *keyword)
{
    const char *end = after_prefix(in->at, keyword);
    if (!end || word_bytes[(unsigned char)*end])
        return false;
    scan_to(in, end);
    return true;
}

static inline void scan_expect(struct scanner *in, char symbol)
{
    if (!scan_char(in, symbol))
        scan_mismatch(in, formatted(in->ctx, "\"%c\"", symbol));
}

/* Drives a list that may end in a comma, after its opening bracket:
 * `for (bool more = scan_first(in, ')'); more; more = scan_next(in, ')'))`. Both take the closing bracket. */
static inline bool scan_first(struct scanner *in, char close)
{
    return !scan_char(in, close);
}

static inline bool scan_next(struct scanner *in, char close)
{
    if (scan_char(in, ','))
        return !scan_char(in, close);
    if (!scan_char(in, close))
        scan_mismatch(in, formatted(in->ctx, "\",\" or \"%c\"", close));
    return false;
}

/* ---- Tokens. Each fails if there is none; `wanted` is for that message. ---- */

/* Letters, digits, `_` and bytes past ASCII, with no digit first. */
struct word scan_word(struct scanner *in, const char *wanted);

/* Words joined by `.` or `::`. */
struct word scan_path(struct scanner *in, const char *wanted);

/* A decimal integer, perhaps negative. */
int64_t scan_integer(struct scanner *in);

/* A float as C and Python write it, which must come next. It is defined beside the other constants. */
double scan_real(struct scanner *in);

/* A literal in single or double quotes, with Python's and JSON's escapes. Returns its value, in scratch. */
char *scan_string(struct scanner *in);

#endif
