/* formats/torch/sympy.c: a parser of Python expressions that knows SymPy's and PyTorch's integer functions. */
#include "formats/torch/sympy.h"

#include "tensor/scope.h"

#include <errno.h>
#include <stdlib.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

typedef struct dim operation(struct context *ctx, struct dim a, struct dim b);

struct parser {
    struct context *ctx;
    const char *text, *at;
};

static struct dim inexact(__attribute__((unused)) struct context *ctx, __attribute__((unused)) struct dim a,
                          __attribute__((unused)) struct dim b)
{
    return dim_unknown();
}

struct named_operation {
    const char *name;
    operation *apply;
};

/* Each is applied to its arguments from left to right, so one argument stands for itself. */
static const struct named_operation functions[] = {
    {"Integer", dim_add},       {"Add", dim_add},         {"Mul", dim_mul},   {"FloorDiv", dim_floordiv},
    {"CleanDiv", dim_floordiv}, {"CeilDiv", dim_ceildiv}, {"Max", dim_max},   {"Min", dim_min},
    {"Mod", dim_mod},           {"PythonMod", dim_mod},   {"Pow", dim_power}, {"PowByNatural", dim_power},
    {"Identity", dim_add},
};

static const struct named_operation sums[] = {{"+", dim_add}, {"-", dim_sub}, {NULL}};
static const struct named_operation products[] = {
    {"*", dim_mul}, {"//", dim_floordiv}, {"/", inexact}, {"%", dim_mod}, {NULL}};

static _Noreturn void unreadable(const struct parser *parser)
{
    fail(parser->ctx, "the .pt2 file has a size that cannot be read, at column %td of \"%.200s\"",
         parser->at - parser->text + 1, parser->text);
}

static bool accept(struct parser *parser, const char *token)
{
    parser->at += strspn(parser->at, " ");
    size_t size = strlen(token);
    if (strncmp(parser->at, token, size) != 0)
        return false;
    parser->at += size;
    return true;
}

static void expect(struct parser *parser, const char *token)
{
    if (!accept(parser, token))
        unreadable(parser);
}

/* Passes over the rest of a call. */
static void skip_arguments(struct parser *parser)
{
    for (size_t depth = 1; depth; parser->at++) {
        if (!*parser->at)
            unreadable(parser);
        depth += *parser->at == '(';
        depth -= *parser->at == ')';
    }
}

static struct dim parse_sum(struct parser *parser);

/* symbol: "Symbol(" "'" NAME "'" assumptions ")" */
static struct dim parse_symbol(struct parser *parser)
{
    expect(parser, "'");
    const char *name = parser->at;
    size_t size = strcspn(name, "'");
    parser->at += size;
    if (!size)
        unreadable(parser);
    expect(parser, "'");
    skip_arguments(parser);
    return dim_named(parser->ctx, name, size);
}

/* call: NAME "(" sum ("," sum)* ")" */
static struct dim parse_call(struct parser *parser, const char *name, size_t size)
{
    if (size == strlen("Symbol") && !memcmp(name, "Symbol", size))
        return parse_symbol(parser);
    for (size_t i = 0; i < COUNT(functions); i++) {
        if (strncmp(functions[i].name, name, size) != 0 || functions[i].name[size])
            continue;
        struct dim result = parse_sum(parser);
        while (accept(parser, ","))
            result = functions[i].apply(parser->ctx, result, parse_sum(parser));
        expect(parser, ")");
        return result;
    }
    skip_arguments(parser);
    return dim_unknown();
}

static struct dim parse_number(struct parser *parser)
{
    char *end;
    errno = 0;
    int64_t number = strtoll(parser->at, &end, 10);
    parser->at = end + (*end == '.' ? 1 + strspn(end + 1, DIGITS) : 0);
    return errno || *end == '.' ? dim_unknown() : dim_of(number);
}

/* atom: "(" sum ")" | NUMBER | NAME | call */
static struct dim parse_atom(struct parser *parser)
{
    if (accept(parser, "(")) {
        struct dim inner = parse_sum(parser);
        expect(parser, ")");
        return inner;
    }
    if (strspn(parser->at, DIGITS))
        return parse_number(parser);
    const char *name = parser->at;
    size_t size = strspn(name, LETTERS DIGITS);
    if (!size)
        unreadable(parser);
    parser->at += size;
    return accept(parser, "(") ? parse_call(parser, name, size) : dim_named(parser->ctx, name, size);
}

/* factor: "-" factor | atom ("**" factor)? */
static struct dim parse_factor(struct parser *parser)
{
    descend(parser->ctx);
    struct dim result;
    if (accept(parser, "-")) {
        result = dim_sub(parser->ctx, dim_of(0), parse_factor(parser));
    } else {
        result = parse_atom(parser);
        if (accept(parser, "**"))
            result = dim_power(parser->ctx, result, parse_factor(parser));
    }
    ascend(parser->ctx);
    return result;
}

static struct dim parse_chain(struct parser *parser, const struct named_operation *operators,
                              struct dim (*parse_operand)(struct parser *))
{
    struct dim result = parse_operand(parser);
    for (const struct named_operation *next = operators; next->name;) {
        if (accept(parser, next->name)) {
            result = next->apply(parser->ctx, result, parse_operand(parser));
            next = operators;
        } else {
            next++;
        }
    }
    return result;
}

/* product: factor (("*" | "//" | "/" | "%") factor)* */
static struct dim parse_product(struct parser *parser)
{
    return parse_chain(parser, products, parse_factor);
}

/* sum: product (("+" | "-") product)* */
static struct dim parse_sum(struct parser *parser)
{
    return parse_chain(parser, sums, parse_product);
}

struct dim sympy_dim(struct context *ctx, const char *text)
{
    struct parser parser = {ctx, text, text};
    struct dim dim = parse_sum(&parser);
    if (*parser.at)
        unreadable(&parser);
    return dim;
}
