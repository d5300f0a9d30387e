/* parse/constant.c: the defaults of parameters. A schema's are respelt as PyTorch prints them; Python's are kept. */
#include "base/portable.h"
#include "parse/grammar.h"
#include "parse/parse.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* ---- Reals, in the C locale whatever the host program has chosen ---- */

static locale_t plain_locale(struct context *ctx)
{
    locale_t locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!locale)
        fail_memory(ctx);
    return locale;
}

static double real_at(struct context *ctx, const char *text, char **end)
{
    locale_t plain = plain_locale(ctx), host = uselocale(plain);
    double real = strtod(text, end);
    uselocale(host);
    freelocale(plain);
    return real;
}

double scan_real(struct scanner *in)
{
    char *end;
    double real = real_at(in->ctx, in->at, &end);
    scan_to(in, end);
    return real;
}

const char *real_text(struct context *ctx, double real)
{
    char digits[32];
    locale_t plain = plain_locale(ctx), host = uselocale(plain);
    for (int precision = 15; precision <= 17; precision++)
        if (snprintf(digits, sizeof digits, "%.*g", precision, real) > 0 && strtod(digits, NULL) == real)
            break;
    uselocale(host);
    freelocale(plain);
    return formatted(ctx, "%s", digits);
}

/* As libtorch prints a double: `1.`, `0.5`, `1.0000000000000001e-05`. It drops the point from 1e10 on,
 * but that would read back as an integer. */
static const char *schema_real_text(struct context *ctx, double real)
{
    char digits[32];
    locale_t plain = plain_locale(ctx), host = uselocale(plain);
    snprintf(digits, sizeof digits, fabs(real) < 1e17 && real == trunc(real) ? "%.0f." : "%.17g", real);
    uselocale(host);
    freelocale(plain);
    return scratch_string(ctx, digits, strlen(digits));
}

/* ---- Literals, which the two dialects write alike ---- */

static struct constant take_literal(struct scanner *in);

static const char *text_since(struct scanner *in, const char *start, const char *end)
{
    return scratch_string(in->ctx, start, (size_t)(end - start));
}

static struct constant take_number(struct scanner *in)
{
    const char *start = in->at, *end = start + (*start == '-' || *start == '+');
    while (is_digit(*end))
        end++;
    struct constant number = {.kind = CONSTANT_INT};
    if (end > start && is_digit(end[-1]) && !strchr(".eEj", *end ? *end : ' ')) {
        in->at += *start == '+';
        number.integer = scan_integer(in);
    } else {
        char *real_end;
        number = (struct constant){CONSTANT_FLOAT, .real = real_at(in->ctx, start, &real_end)};
        if (real_end == start)
            scan_mismatch(in, "a value");
        end = real_end + (*real_end == 'j');
        if (end != real_end || !isfinite(number.real))
            number = (struct constant){CONSTANT_OTHER};
        scan_to(in, end);
    }
    number.text = text_since(in, start, end);
    return number;
}

static struct constant take_named(struct scanner *in)
{
    struct word name = scan_path(in, "a value");
    if (word_is(name, "None"))
        return (struct constant){CONSTANT_NONE, "None"};
    if (word_is(name, "True"))
        return (struct constant){CONSTANT_BOOL, "True", 1};
    if (word_is(name, "False"))
        return (struct constant){CONSTANT_BOOL, "False", 0};
    return (struct constant){CONSTANT_OTHER, word_string(in, name)};
}

static struct constant take_quoted(struct scanner *in)
{
    const char *start = in->at, *value = scan_string(in);
    const char *closing = last_byte(start, *start, (size_t)(in->at - start));
    return (struct constant){CONSTANT_STRING, text_since(in, start, closing + 1), .string = value};
}

static const char *list_text(struct context *ctx, const struct constant *items, size_t count)
{
    struct text out = {.ctx = ctx};
    text_char(&out, '[');
    for (size_t i = 0; i < count; i++) {
        text_put(&out, i ? ", " : "");
        text_put(&out, items[i].text);
    }
    text_char(&out, ']');
    return text_end(&out);
}

/* A list or a tuple. One item in parentheses with no comma is that item. */
static struct constant take_sequence(struct scanner *in)
{
    char close = *in->at == '(' ? ')' : ']';
    VECTOR(struct constant) items = {0};
    bool grouped = false;
    descend(in->ctx);
    scan_to(in, in->at + 1);
    for (bool more = scan_first(in, close); more; more = scan_next(in, close)) {
        PUSH(in->ctx, &items, take_literal(in));
        grouped = items.count == 1 && *in->at == ')';
    }
    ascend(in->ctx);
    if (grouped)
        return items.items[0];
    return (struct constant){CONSTANT_LIST, list_text(in->ctx, items.items, items.count), .count = items.count,
                             .items = items.items};
}

static struct constant take_literal(struct scanner *in)
{
    if (starts_word(*in->at))
        return take_named(in);
    if (is_quote(*in->at))
        return take_quoted(in);
    return *in->at == '[' || *in->at == '(' ? take_sequence(in) : take_number(in);
}

/* ---- Python ---- */

static void read_literal(struct scanner *in, void *result)
{
    *(struct constant *)result = take_literal(in);
}

static void try_literal(struct context *ctx, void *argument)
{
    struct constant *constant = argument, literal;
    scan_text((struct scanner){ctx}, constant->text, strlen(constant->text), read_literal, &literal);
    literal.text = constant->text;
    *constant = literal;
}

const struct constant *take_python_default(struct scanner *in)
{
    struct constant constant = {CONSTANT_OTHER, take_python_expression(in)};
    /* A default that is no literal is no failure, so a library user's last error must stay as it was. */
    struct fault earlier = in->ctx->fault;
    if (!attempt(in->ctx, try_literal, &constant) && in->ctx->fault.kind != FAULT_INVALID)
        fail_again(in->ctx);
    in->ctx->fault = earlier;
    return scratch_copy(in->ctx, &constant, sizeof constant);
}

/* ---- Schemas ---- */

/* The words that PyTorch reads as the numbers of its enumerations. */
static const struct {
    const char *name;
    struct constant number;
} enumerators[] = {
    {"strided", {CONSTANT_INT, "0", 0}}, {"contiguous_format", {CONSTANT_INT, "0", 0}},
    {"Mean", {CONSTANT_INT, "1", 1}},    {"long", {CONSTANT_INT, "4", 4}},
    {"float", {CONSTANT_INT, "6", 6}},   {"complex", {CONSTANT_INT, "9", 9}},
};

static const char *quoted_text(struct context *ctx, const char *string)
{
    static const char escaped[] = "\\'\"\a\b\f\n\r\t\v", letters[] = "\\'\"abfnrtv";
    struct text out = {.ctx = ctx};
    text_char(&out, '"');
    for (; *string; string++) {
        const char *escape = strchr(escaped, *string);
        if (escape)
            text_add(&out, (char[]){'\\', letters[escape - escaped]}, 2);
        else if ((unsigned char)*string < ' ' || *string == 0x7f)
            text_printf(&out, "\\%03o", *string);
        else
            text_char(&out, *string);
    }
    text_char(&out, '"');
    return text_end(&out);
}

static const struct type *without_none(const struct type *type)
{
    return type->kind == KIND_OPTIONAL ? type->parts[0] : type;
}

static struct constant numbered(struct constant constant)
{
    for (size_t i = 0; constant.kind == CONSTANT_OTHER && i < COUNT(enumerators); i++)
        if (!strcmp(constant.text, enumerators[i].name))
            return enumerators[i].number;
    return constant;
}

/* The constant as a parameter of this type holds it, with PyTorch's text for it. */
static struct constant as_printed(struct context *ctx, struct constant constant, const struct type *type)
{
    constant = numbered(constant);
    if (constant.kind == CONSTANT_INT && type->kind == KIND_FLOAT)
        constant = (struct constant){CONSTANT_FLOAT, .real = (double)constant.integer};
    if (constant.kind == CONSTANT_FLOAT)
        constant.text = schema_real_text(ctx, constant.real);
    if (constant.kind == CONSTANT_STRING)
        constant.text = quoted_text(ctx, constant.string);
    if (constant.kind != CONSTANT_LIST)
        return constant;

    type = without_none(type);
    struct constant *items = NEW(ctx, struct constant, constant.count);
    for (size_t i = 0; i < constant.count; i++)
        items[i] = as_printed(ctx, constant.items[i], type->kind == KIND_LIST ? type->parts[0] : type);
    constant.items = items;
    constant.text = list_text(ctx, items, constant.count);
    return constant;
}

static struct constant repeated(struct context *ctx, struct constant item, size_t count)
{
    struct constant *items = NEW(ctx, struct constant, count);
    for (size_t i = 0; i < count; i++)
        items[i] = item;
    return (struct constant){CONSTANT_LIST, .count = count, .items = items};
}

static bool repeats_one_integer(const struct constant *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].kind != CONSTANT_INT || list->items[i].integer != list->items[0].integer)
            return false;
    return list->count > 1;
}

/* One number stands for every item of a list of known length, and that is how PyTorch prints one of `int`. */
const struct constant *take_schema_default(struct scanner *in, const struct type *type)
{
    const struct type *list = without_none(type);
    bool sized = list->kind == KIND_LIST && list->length >= 0 && list->length <= MAX_RANK;
    struct constant constant = numbered(take_literal(in));
    if (sized && (constant.kind == CONSTANT_INT || constant.kind == CONSTANT_FLOAT))
        constant = repeated(in->ctx, constant, (size_t)list->length);
    constant = as_printed(in->ctx, constant, type);
    if (sized && list->parts[0]->kind == KIND_INT && (int64_t)constant.count == list->length &&
        repeats_one_integer(&constant))
        constant.text = constant.items[0].text;
    return scratch_copy(in->ctx, &constant, sizeof constant);
}
