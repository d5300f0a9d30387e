/* parse/dim.c: dimensions and shapes. */
#include "parse/grammar.h"
#include "tensor/scope.h"

typedef struct dim dim_operation(struct context *, struct dim, struct dim);

/* The capitalised ones are SymPy's, as PyTorch prints them. */
static const struct function {
    const char *name;
    dim_operation *apply;
    bool variadic;
} functions[] = {
    {"min", dim_min, true},     {"max", dim_max, true}, {"Min", dim_min, true}, {"Max", dim_max, true},
    {"FloorDiv", dim_floordiv}, {"Mod", dim_mod},       {"PythonMod", dim_mod}, {"CeilDiv", dim_ceildiv},
};

static struct dim take_sum(struct scanner *in);
static struct dim take_factor(struct scanner *in);

static struct dim apply(struct scanner *in, const char *at, dim_operation *operation, struct dim a, struct dim b)
{
    in->blamed = at;
    return operation(in->ctx, a, b);
}

/* range := ":" integer? ".." integer? */
static bool take_range(struct scanner *in, struct range *range)
{
    in->blamed = in->at;
    if (!scan_char(in, ':'))
        return false;
    *range = RANGE_DEFAULT;
    if (*in->at != '.')
        range->min = scan_integer(in);
    if (!scan_symbol(in, ".."))
        scan_mismatch(in, "\"..\", as in n:2..8");
    if (is_digit(*in->at) || (in->at[0] == '-' && is_digit(in->at[1])))
        range->max = scan_integer(in);
    return true;
}

static struct dim take_unknown(struct scanner *in)
{
    struct range range;
    return take_range(in, &range) ? dim_unknown_within(in->ctx, range) : dim_unknown();
}

static struct dim take_named(struct scanner *in, struct word name)
{
    struct range range;
    in->named = true;
    return take_range(in, &range) ? dim_declare(in->ctx, name.start, name.size, range)
                                  : dim_named(in->ctx, name.start, name.size);
}

static struct word take_quoted_name(struct scanner *in)
{
    const char *start = in->at, *name = scan_string(in);
    if (!*name)
        scan_fail(in, start, "a dimension's name is empty; write ? for an unknown size");
    return (struct word){name, strlen(name)};
}

static const struct function *function_named(struct scanner *in, struct word name)
{
    for (size_t i = 0; i < COUNT(functions); i++)
        if (word_is(name, functions[i].name))
            return &functions[i];
    scan_fail(in, name.start, "unknown function \"%.*s\"; a dimension may use + - * // %% min and max",
              WORD_ARGUMENTS(name));
}

/* call := name "(" sum ("," sum)+ ")" */
static struct dim take_call(struct scanner *in, struct word name)
{
    const struct function *function = function_named(in, name);
    scan_expect(in, '(');
    dim_vector operands = {0};
    PUSH(in->ctx, &operands, take_sum(in));
    scan_expect(in, ',');
    do
        PUSH(in->ctx, &operands, take_sum(in));
    while (function->variadic && scan_char(in, ','));
    scan_expect(in, ')');
    /* By halves, since each step builds its whole chain anew. */
    struct dim *items = operands.items;
    for (size_t span = 1; span < operands.count; span *= 2)
        for (size_t i = 0; i + span < operands.count; i += 2 * span)
            items[i] = apply(in, name.start, function->apply, items[i], items[i + span]);
    return items[0];
}

/* atom := integer | "(" sum ")" | call | ("?" | "_" | "None" | name | string) range? */
static struct dim take_atom(struct scanner *in)
{
    if (is_digit(*in->at))
        return dim_of(scan_integer(in));
    if (scan_char(in, '(')) {
        struct dim inner = take_sum(in);
        scan_expect(in, ')');
        return inner;
    }
    if (scan_char(in, '?'))
        return take_unknown(in);
    if (is_quote(*in->at))
        return take_named(in, take_quoted_name(in));
    struct word name = scan_word(in, "a size, a name or \"?\"");
    if (*in->at == '(')
        return take_call(in, name);
    return dim_name_is_plain(name.start, name.size) ? take_named(in, name) : take_unknown(in);
}

/* power := atom ("**" factor)? */
static struct dim take_power(struct scanner *in)
{
    struct dim base = take_atom(in);
    const char *at = in->at;
    if (!scan_symbol(in, "**"))
        return base;
    struct dim exponent = take_factor(in);
    if (!dim_is_static(exponent) || exponent.value < 0 || exponent.value > LARGEST_EXPONENT)
        scan_fail(in, at, "an exponent must be a number from 0 to %d", LARGEST_EXPONENT);
    return apply(in, at, dim_power, base, exponent);
}

/* factor := ("-" | "+") factor | power */
static struct dim take_factor(struct scanner *in)
{
    const char *at = in->at;
    struct dim factor;
    descend(in->ctx);
    if (scan_char(in, '-'))
        factor = apply(in, at, dim_sub, dim_of(0), take_factor(in));
    else
        factor = scan_char(in, '+') ? take_factor(in) : take_power(in);
    ascend(in->ctx);
    return factor;
}

/* product := factor (("*" | "//" | "%") factor)* */
static struct dim take_product(struct scanner *in)
{
    for (struct dim product = take_factor(in);;) {
        const char *at = in->at;
        if (scan_char(in, '*'))
            product = apply(in, at, dim_mul, product, take_factor(in));
        else if (scan_symbol(in, "//"))
            product = apply(in, at, dim_floordiv, product, take_factor(in));
        else if (scan_char(in, '%'))
            product = apply(in, at, dim_mod, product, take_factor(in));
        else if (*at == '/')
            scan_fail(in, at, "sizes are integers, so divide with \"//\"");
        else
            return product;
    }
}

/* sum := product (("+" | "-") product)* */
static struct dim take_sum(struct scanner *in)
{
    for (struct dim sum = take_product(in);;) {
        const char *at = in->at;
        if (!scan_char(in, '+') && !scan_char(in, '-'))
            return sum;
        sum = apply(in, at, *at == '+' ? dim_add : dim_sub, sum, take_product(in));
    }
}

/* dim := "..." | "*" (name | string)? | sum */
static struct dim take_dim(struct scanner *in)
{
    if (scan_symbol(in, "..."))
        return dim_run(in->ctx, "", 0);
    if (!scan_char(in, '*'))
        return take_sum(in);
    struct word name = {"", 0};
    if (is_quote(*in->at))
        name = take_quoted_name(in);
    else if (starts_word(*in->at) && !scan_keyword(in, "_"))
        name = scan_word(in, "a name");
    return dim_run(in->ctx, name.start, name.size);
}

/* Only the number -1 stands for an unknown size: an expression that comes to it is negative like any other. */
struct dim take_shape_entry(struct scanner *in)
{
    const char *at = in->at;
    /* Most entries are a number alone, which needs no descent through the grammar. */
    if (is_digit(*at)) {
        int64_t size = scan_integer(in);
        if (*in->at == ',' || *in->at == ']')
            return dim_of(size);
        in->at = at;
    }
    struct scanner ahead = *in;
    struct dim dim = take_dim(in);
    if (!dim_is_static(dim) || dim.value >= 0)
        return dim;
    if (dim.value != -1 || !scan_symbol(&ahead, "-1") || ahead.at != in->at)
        scan_fail(in, at, "expected a size of 0 or more, found %lld", (long long)dim.value);
    return dim_unknown();
}

void append_size(struct scanner *in, dim_vector *shape, struct dim dim)
{
    if (shape->count == MAX_RANK)
        fail_limit(in->ctx, LIMIT_RANK);
    PUSH(in->ctx, shape, dim);
}

dim_vector take_dims(struct scanner *in)
{
    char close = *in->at == '(' ? ')' : ']';
    scan_expect(in, close == ')' ? '(' : '[');
    dim_vector shape = {0};
    for (bool more = scan_first(in, close); more; more = scan_next(in, close))
        append_size(in, &shape, take_shape_entry(in));
    return shape;
}

dim_vector take_size_arguments(struct scanner *in)
{
    scan_expect(in, '(');
    dim_vector shape = take_dims(in);
    scan_expect(in, ')');
    return shape;
}

/* ---- Whole texts ---- */

static void read_dim(struct scanner *in, void *result)
{
    *(struct dim *)result = take_dim(in);
}

struct dim parse_dim(struct context *ctx, const char *text, size_t size)
{
    struct dim dim;
    scan_text((struct scanner){ctx}, text, size, read_dim, &dim);
    return dim;
}

static void read_shape_entry(struct scanner *in, void *result)
{
    *(struct dim *)result = take_shape_entry(in);
}

struct dim parse_shape_entry(struct context *ctx, const char *text, size_t size)
{
    struct dim dim;
    scan_text((struct scanner){ctx}, text, size, read_shape_entry, &dim);
    return dim;
}

struct trial {
    const char *text;
    size_t size;
    struct dim dim;
};

static void try_dim(struct context *ctx, void *argument)
{
    struct trial *trial = argument;
    trial->dim = parse_dim(ctx, trial->text, trial->size);
}

struct dim parse_dim_or_name(struct context *ctx, const char *text, size_t size)
{
    /* A model's dimension is always one dimension, so `*` there is an unknown size and not a run. */
    if (size == 0 || (size == 1 && *text == '*'))
        return dim_unknown();
    struct trial trial = {text, size};
    if (dim_name_is_plain(text, size))
        return dim_named(ctx, text, size);
    if (attempt(ctx, try_dim, &trial))
        return dim_is_run(trial.dim) ? dim_named(ctx, text, size) : trial.dim;
    if (ctx->fault.kind != FAULT_INVALID)
        fail_again(ctx);
    return dim_named(ctx, text, size);
}

static void read_shape(struct scanner *in, void *result)
{
    bool wrapped = scan_symbol(in, "torch.Size") || scan_keyword(in, "Size") || scan_keyword(in, "TensorShape");
    if (!wrapped && *in->at != '[' && *in->at != '(')
        scan_mismatch(in, "a shape such as [2, 3] or torch.Size([2, 3])");
    *(dim_vector *)result = wrapped ? take_size_arguments(in) : take_dims(in);
}

dim_vector parse_shape(struct context *ctx, const char *text, size_t size)
{
    dim_vector shape;
    scan_text((struct scanner){ctx}, text, size, read_shape, &shape);
    return shape;
}
