/* folders/formula.c: reading formulas, with Python's precedence. */
#include "folders/formula.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

/* ---- Tokens ---- */

static bool is_name_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

char line_peek(struct line_reader *line)
{
    while (*line->at == ' ' || *line->at == '\t')
        line->at++;
    return (char)(*line->at == '#' ? 0 : *line->at);
}

void line_fail(struct line_reader *line, const char *expected)
{
    const char *found = line_peek(line) ? formatted(line->ctx, "\"%.24s\"", line->at) : "the end of the line";
    fail(line->ctx, "line %zu: expected %s, found %s", line->number, expected, found);
}

bool line_take(struct line_reader *line, const char *token)
{
    if (line_peek(line) != *token)
        return false;
    size_t size = strlen(token);
    if (strncmp(line->at, token, size) != 0)
        return false;
    char next = line->at[size];
    if (is_name_byte(token[size - 1]) && (is_name_byte(next) || next == '.' || next == '\''))
        return false;
    line->at += size;
    return true;
}

void line_expect(struct line_reader *line, const char *token)
{
    if (!line_take(line, token))
        line_fail(line, formatted(line->ctx, "\"%s\"", token));
}

const char *line_name(struct line_reader *line)
{
    if (!is_name_byte(line_peek(line)) || isdigit((unsigned char)*line->at))
        line_fail(line, "a name");
    const char *start = line->at;
    while (is_name_byte(*line->at) || *line->at == '\'' || (*line->at == '.' && is_name_byte(line->at[1])))
        line->at++;
    return scratch_string(line->ctx, start, (size_t)(line->at - start));
}

const char *line_string(struct line_reader *line)
{
    char quote = line_peek(line);
    const char *start = line->at + 1, *end = quote == '"' || quote == '\'' ? strchr(start, quote) : NULL;
    if (!end)
        line_fail(line, "text in quotes");
    line->at = end + 1;
    return scratch_string(line->ctx, start, (size_t)(end - start));
}

/* ---- Trees ---- */

static struct formula *formula_new(struct line_reader *line, enum formula_kind kind, const struct formula *first)
{
    struct formula *formula = NEW(line->ctx, struct formula, 1);
    formula->kind = kind;
    if (first)
        PUSH(line->ctx, &formula->parts, first);
    return formula;
}

static struct formula *constant(struct line_reader *line, struct datum datum)
{
    struct formula *formula = formula_new(line, FORMULA_CONSTANT, NULL);
    formula->constant = datum;
    return formula;
}

static struct formula *operation(struct line_reader *line, const char *name, const struct formula *a,
                                 const struct formula *b)
{
    struct formula *formula = formula_new(line, FORMULA_OPERATION, a);
    formula->operation = datum_operation_named(name);
    PUSH(line->ctx, &formula->parts, b);
    return formula;
}

/* The first of the marks that comes next, or NULL. */
static const char *take_any(struct line_reader *line, const char *const *marks)
{
    while (*marks && !line_take(line, *marks))
        marks++;
    return *marks;
}

#define MARKS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const struct formula *read_either(struct line_reader *line);
static const struct formula *read_factor(struct line_reader *line);

const struct formula *line_range(struct line_reader *line)
{
    line_expect(line, "in");
    line_expect(line, "range");
    line_expect(line, "(");
    const struct formula *count = line_formula(line);
    line_expect(line, ")");
    return count;
}

static const struct formula *read_number(struct line_reader *line)
{
    char *whole_end, *real_end;
    double real = strtod(line->at, &real_end);
    errno = 0;
    int64_t whole = strtoll(line->at, &whole_end, 10);
    if (errno && whole_end == real_end)
        line_fail(line, "a number that fits in 64 bits");
    line->at = real_end;
    return constant(line, whole_end == real_end ? datum_int(whole) : (struct datum){DATUM_FLOAT, .real = real});
}

/* list = "[" [item {"," item}] "]" | "[" item "for" name range ["if" either] "]";  item = ["*"] formula */
static const struct formula *read_list(struct line_reader *line)
{
    struct formula *list = formula_new(line, FORMULA_LIST, NULL);
    while (line_peek(line) != ']') {
        bool spread = line_take(line, "*");
        const struct formula *item = line_formula(line);
        PUSH(line->ctx, &list->parts, spread ? formula_new(line, FORMULA_SPREAD, item) : item);
        if (!line_take(line, ","))
            break;
    }
    if (list->parts.count == 1 && line_take(line, "for")) {
        list->kind = FORMULA_EACH;
        list->name = line_name(line);
        PUSH(line->ctx, &list->parts, line_range(line));
        if (line_take(line, "if"))
            PUSH(line->ctx, &list->parts, read_either(line));
    }
    line_expect(line, "]");
    return list;
}

/* call = name "(" formula {"," formula} ")" | "has(" name ")" | "get(" name "," formula ")" */
static const struct formula *read_call(struct line_reader *line, const char *name)
{
    struct formula *call = formula_new(line, FORMULA_CALL, NULL);
    call->name = name;
    if (!strcmp(name, "has") || !strcmp(name, "get")) {
        call->kind = *name == 'h' ? FORMULA_HAS : FORMULA_GET;
        call->name = line_name(line);
        if (call->kind == FORMULA_GET) {
            line_expect(line, ",");
            PUSH(line->ctx, &call->parts, line_formula(line));
        }
    } else {
        do
            PUSH(line->ctx, &call->parts, line_formula(line));
        while (line_take(line, ","));
        if ((call->operation = datum_operation_named(name)))
            call->kind = FORMULA_OPERATION;
    }
    if (call->operation && call->operation->operands && call->operation->operands != call->parts.count)
        fail(line->ctx, "line %zu: %s takes %zu, and is given %zu", line->number, name, call->operation->operands,
             call->parts.count);
    line_expect(line, ")");
    return call;
}

static const struct formula *read_atom(struct line_reader *line)
{
    char next = line_peek(line);
    if (isdigit((unsigned char)next))
        return read_number(line);
    if (next == '"' || next == '\'')
        return constant(line, (struct datum){DATUM_STR, .string = line_string(line)});
    if (line_take(line, "["))
        return read_list(line);
    if (line_take(line, "(")) {
        const struct formula *inner = line_formula(line);
        line_expect(line, ")");
        return inner;
    }
    const char *word = take_any(line, MARKS("?", "_", "null", "true", "false"));
    if (word)
        return constant(line, *word == '?'   ? DATUM_NONE
                              : *word == '_' ? (struct datum){DATUM_OPEN, .formula = dim_unknown()}
                              : *word == 'n' ? (struct datum){DATUM_NULL}
                                             : datum_of_truth(truth_of(*word == 't')));
    if (!is_name_byte(next))
        line_fail(line, "a formula");
    const char *name = line_name(line);
    if (line_take(line, "("))
        return read_call(line, name);
    struct formula *formula = formula_new(line, FORMULA_NAME, NULL);
    formula->name = name;
    return formula;
}

static const struct formula *read_bound(struct line_reader *line, char end)
{
    return line_peek(line) == end ? constant(line, (struct datum){DATUM_NULL}) : line_formula(line);
}

/* power = atom {"[" formula "]" | "[" [formula] ":" [formula] "]"} ["**" factor] */
static const struct formula *read_power(struct line_reader *line)
{
    const struct formula *formula = read_atom(line);
    while (line_take(line, "[")) {
        const struct formula *start = read_bound(line, ':');
        bool sliced = line_take(line, ":");
        struct formula *part = operation(line, sliced ? "[:]" : "[]", formula, start);
        if (sliced)
            PUSH(line->ctx, &part->parts, read_bound(line, ']'));
        line_expect(line, "]");
        formula = part;
    }
    return line_take(line, "**") ? operation(line, "**", formula, read_factor(line)) : formula;
}

static const struct formula *read_factor(struct line_reader *line)
{
    descend(line->ctx);
    const struct formula *formula =
        line_take(line, "-") ? operation(line, "-", constant(line, datum_int(0)), read_factor(line)) : read_power(line);
    ascend(line->ctx);
    return formula;
}

static const struct formula *read_product(struct line_reader *line)
{
    const struct formula *formula = read_factor(line);
    for (const char *mark; (mark = take_any(line, MARKS("*", "//", "/", "%")));)
        formula = operation(line, mark, formula, read_factor(line));
    return formula;
}

static const struct formula *read_sum(struct line_reader *line)
{
    const struct formula *formula = read_product(line);
    for (const char *mark; (mark = take_any(line, MARKS("+", "-")));)
        formula = operation(line, mark, formula, read_product(line));
    return formula;
}

/* comparison = {"not"} sum [mark sum | ["not"] "in" sum | "is" ["not"] kind] */
static const struct formula *read_comparison(struct line_reader *line)
{
    bool negated = false;
    while (line_take(line, "not"))
        negated = !negated;
    const struct formula *formula = read_sum(line);
    const char *mark = take_any(line, MARKS("==", "!=", "<=", ">=", "<", ">", "in", "not in", "is not", "is"));
    negated ^= mark && strstr(mark, "not");
    if (mark && !strncmp(mark, "is", 2)) {
        struct formula *test = formula_new(line, FORMULA_IS, formula);
        const char *kind = line_name(line);
        if (!(test->constant.kind = datum_kind_named(kind, strlen(kind))))
            fail(line->ctx, "line %zu: \"is\" takes null, bool, int, float, str, list or dict", line->number);
        formula = test;
    } else if (mark) {
        formula = operation(line, *mark == 'n' ? "in" : mark, formula, read_sum(line));
    }
    return negated ? formula_new(line, FORMULA_NOT, formula) : formula;
}

static const struct formula *read_chain(struct line_reader *line, const char *word, enum formula_kind kind,
                                        const struct formula *(*read_part)(struct line_reader *))
{
    const struct formula *first = read_part(line);
    struct formula *chain = NULL;
    while (line_take(line, word)) {
        chain = chain ? chain : formula_new(line, kind, first);
        PUSH(line->ctx, &chain->parts, read_part(line));
    }
    return chain ? chain : first;
}

static const struct formula *read_both(struct line_reader *line)
{
    return read_chain(line, "and", FORMULA_AND, read_comparison);
}

static const struct formula *read_either(struct line_reader *line)
{
    return read_chain(line, "or", FORMULA_OR, read_both);
}

/* formula = either ["if" either "else" formula] */
const struct formula *line_formula(struct line_reader *line)
{
    descend(line->ctx);
    const struct formula *formula = read_either(line);
    if (line_take(line, "if")) {
        struct formula *choice = formula_new(line, FORMULA_IF, read_either(line));
        line_expect(line, "else");
        PUSH(line->ctx, &choice->parts, formula);
        PUSH(line->ctx, &choice->parts, line_formula(line));
        formula = choice;
    }
    ascend(line->ctx);
    return formula;
}
