/* parse/python.c: Python `def` lines, as they are copied out of a file. */
#include "parse/grammar.h"

/* ---- Expressions, which are kept as text ---- */

/* Where the string literal that starts here ends. Its value does not matter, so no escape in it is wrong. */
static const char *string_end(struct scanner *in)
{
    const char *start = in->at;
    size_t quotes = start[1] == *start && start[2] == *start ? 3 : 1;
    for (const char *at = start + quotes; *at; at += at[0] == '\\' && at[1] ? 2 : 1)
        if (strncmp(at, start, quotes) == 0)
            return at + quotes;
    scan_fail(in, start, "this string has no closing quote");
}

/* Copies the next string literal or byte, and one space for any white space and comments after it. */
static void copy_token(struct scanner *in, struct text *out)
{
    const char *start = in->at, *end = is_quote(*start) ? string_end(in) : start + 1;
    text_add(out, start, (size_t)(end - start));
    scan_to(in, end);
    if (in->at != end && !strchr("([{", *start) && !strchr(",)]}", *in->at))
        text_char(out, ' ');
}

/* Copies one token, or a bracket and all up to its partner. */
static void copy_group(struct scanner *in, struct text *out)
{
    static const char openers[] = "([{", closers[] = ")]}";
    const char *opener = strchr(openers, *in->at);
    copy_token(in, out);
    if (!opener)
        return;
    descend(in->ctx);
    while (!strchr(closers, *in->at))
        copy_group(in, out);
    if (*in->at != closers[opener - openers])
        scan_mismatch(in, formatted(in->ctx, "\"%c\"", closers[opener - openers]));
    copy_token(in, out);
    ascend(in->ctx);
}

const char *take_python_expression(struct scanner *in)
{
    struct text out = {.ctx = in->ctx};
    bool in_lambda = false; /* among its parameters, where a comma ends nothing */
    if (strchr(",)]}=", *in->at))
        scan_mismatch(in, "a value");
    while (!strchr(")]}", *in->at) && (*in->at != ',' || in_lambda)) {
        if (starts_word(*in->at) && (!out.size || !word_bytes[(unsigned char)out.data[out.size - 1]]))
            in_lambda |= after_prefix(in->at, "lambda ") != NULL;
        in_lambda &= *in->at != ':';
        copy_group(in, &out);
    }
    return text_end(&out);
}

/* ---- Parameters ---- */

struct def_state {
    parameter_vector list;
    struct table names;
    enum passing passing; /* of the next ordinary parameter */
    bool defaults_began;
    const char *bare_star; /* a `*` that no parameter has followed yet */
};

static void take_slash(struct scanner *in, struct def_state *state, const char *at)
{
    struct parameter *earlier = state->list.items;
    if (!state->list.count || earlier->passing != PASS_EITHER || state->passing != PASS_EITHER)
        scan_fail(in, at, "\"/\" may stand once, after a parameter and before any \"*\"");
    for (size_t i = 0; i < state->list.count; i++)
        earlier[i].passing = PASS_POSITIONAL;
}

/* parameter := name (":" type)? ("=" expression)? */
static void take_parameter(struct scanner *in, struct def_state *state, enum passing passing)
{
    struct word name = scan_word(in, "a parameter's name");
    struct parameter parameter = {.name = word_string(in, name), .passing = passing};
    parameter.type = scan_char(in, ':') ? take_type(in) : type_plain(KIND_ANY);
    if (passing != PASS_REST && passing != PASS_REST_KEYWORDS && scan_char(in, '='))
        parameter.fallback = take_python_default(in);
    if (passing == PASS_EITHER && state->defaults_began && !parameter.fallback)
        scan_fail(in, name.start, "\"%.80s\" follows a default, so it needs one too, or a \"*\" before it",
                  parameter.name);
    state->defaults_began |= parameter.fallback != NULL;
    if (passing == PASS_KEYWORD)
        state->bare_star = NULL;
    if (table_put_name(in->ctx, &state->names, parameter.name, parameter.name))
        scan_fail(in, name.start, "two parameters are named \"%.80s\"", parameter.name);
    PUSH(in->ctx, &state->list, parameter);
}

/* item := "/" | "*" parameter? | "**" parameter | parameter */
static void take_item(struct scanner *in, struct def_state *state)
{
    const char *start = in->at;
    if (state->passing == PASS_REST_KEYWORDS)
        scan_fail(in, start, "nothing may follow the \"**\" parameter");
    if (scan_char(in, '/')) {
        take_slash(in, state, start);
    } else if (scan_symbol(in, "**")) {
        state->passing = PASS_REST_KEYWORDS;
        take_parameter(in, state, PASS_REST_KEYWORDS);
    } else if (scan_char(in, '*')) {
        if (state->passing == PASS_KEYWORD)
            scan_fail(in, start, "\"*\" may stand only once");
        state->passing = PASS_KEYWORD;
        if (starts_word(*in->at))
            take_parameter(in, state, PASS_REST);
        else
            state->bare_star = start;
    } else {
        take_parameter(in, state, state->passing);
    }
}

/* ---- The whole ---- */

/* decorator := "@" name ("(" ... ")")? */
static void skip_decorators(struct scanner *in)
{
    while (scan_char(in, '@')) {
        scan_path(in, "a decorator's name");
        if (*in->at == '(')
            copy_group(in, &(struct text){.ctx = in->ctx});
    }
}

bool def_follows(const struct scanner *in)
{
    if (*in->at == '@' || *in->at == '#')
        return true;
    struct scanner ahead = *in;
    return (scan_keyword(&ahead, "def") || scan_keyword(&ahead, "async")) && starts_word(*ahead.at);
}

/* variables := "[" name, ... "]". To drop a bound would pass calls that it forbids. */
static const struct table *take_variables(struct scanner *in)
{
    struct table *variables = NEW(in->ctx, struct table, 1);
    scan_expect(in, '[');
    do {
        const char *name = word_string(in, scan_word(in, "a type variable's name"));
        if (*in->at == ':' || *in->at == '=')
            scan_fail(
                in, in->at,
                "the bound or default of \"%.80s\" cannot be checked; drop it, or write an overload for each type",
                name);
        table_put_name(in->ctx, variables, name, name);
    } while (scan_next(in, ']'));
    return variables;
}

/* def := decorator* "async"? "def" name variables? "(" item, ... ")" ("->" type)? (":" body)? */
const struct signature *take_def(struct scanner *in)
{
    skip_decorators(in);
    bool awaited = scan_keyword(in, "async");
    if (!scan_keyword(in, "def"))
        scan_mismatch(in, "\"def\"");
    const char *name = word_string(in, scan_path(in, "the function's name"));
    if (*in->at == '[')
        in->variables = take_variables(in);

    struct def_state state = {.passing = PASS_EITHER};
    scan_expect(in, '(');
    for (bool more = scan_first(in, ')'); more; more = scan_next(in, ')'))
        take_item(in, &state);
    if (state.bare_star)
        scan_fail(in, state.bare_star, "a named parameter must follow \"*\"");

    struct parameter result = {.type = scan_symbol(in, "->") ? take_type(in) : type_plain(KIND_ANY)};
    if (awaited)
        result.type = type_wrap(in->ctx, KIND_AWAIT, result.type);
    if (*in->at == ':')
        in->at = in->end;
    return signature_intern(in->ctx, &(struct signature){.dialect = DIALECT_PYTHON,
                                                         .name = name,
                                                         .overload = "",
                                                         .parameter_count = state.list.count,
                                                         .parameters = state.list.items,
                                                         .return_count = 1,
                                                         .returns = &result});
}
