/* parse/dim.c: dimensions and shapes. */
#include "parse/grammar.h"
#include "tensor/real.h"
#include "tensor/scope.h"

#include <math.h>

/* An integer; or in a framework's own text, a float or a boolean. */
struct number {
    struct dim integer;
    bool is_real;
    struct real real;
    const struct condition *test; /* if it is a boolean */
};

typedef struct dim dim_operation(struct context *, struct dim, struct dim);
typedef struct real real_operation(struct context *, struct real, struct real);

static struct dim bits_in_both(__attribute__((unused)) struct context *ctx, struct dim a, struct dim b)
{
    return dim_is_static(a) && dim_is_static(b) ? dim_of(a.value & b.value) : dim_unknown();
}

static struct dim bits_in_either(__attribute__((unused)) struct context *ctx, struct dim a, struct dim b)
{
    return dim_is_static(a) && dim_is_static(b) ? dim_of(a.value | b.value) : dim_unknown();
}

static struct real real_power(__attribute__((unused)) struct context *ctx, struct real a, struct real b)
{
    return real_is_constant(a) && real_is_constant(b) ? real_of(pow(a.factor, b.factor)) : real_unknown();
}

/* Without `on_integers` the result is a float. Without `on_reals`, floats give an unknown one. */
struct arithmetic {
    const char *name;
    dim_operation *on_integers;
    real_operation *on_reals;
    bool variadic;
};

static const struct arithmetic power = {"**", dim_power, real_power}, minus = {"-", dim_sub, real_sub};

/* By level, loosest first. The first two levels, and "/", are only for a framework's text. */
enum { LEVEL_SUM = 2, LEVEL_COUNT = 4 };
static const struct arithmetic operators[LEVEL_COUNT][4] = {
    {{"|", bits_in_either}},
    {{"&", bits_in_both}},
    {{"+", dim_add, real_add}, {"-", dim_sub, real_sub}},
    {{"*", dim_mul, real_mul}, {"//", dim_floordiv}, {"%", dim_mod}, {"/", NULL, real_div}},
};

/* `floordiv` and `mod` are JAX's. The capitalised ones are SymPy's, as PyTorch writes them. */
enum { COMMON_FUNCTIONS = 10 };
static const struct arithmetic functions[] = {
    {"min", dim_min, NULL, true},     {"max", dim_max, NULL, true},
    {"floordiv", dim_floordiv},       {"mod", dim_mod},
    {"Min", dim_min, NULL, true},     {"Max", dim_max, NULL, true},
    {"FloorDiv", dim_floordiv},       {"Mod", dim_mod},
    {"PythonMod", dim_mod},           {"CeilDiv", dim_ceildiv},
    {"Add", dim_add, real_add, true}, {"Mul", dim_mul, real_mul, true},
    {"CleanDiv", dim_floordiv},       {"Pow", dim_power, real_power},
    {"PowByNatural", dim_power},      {"torch.sym_min", dim_min},
    {"torch.sym_max", dim_max},
};

enum conversion { KEEP = ROUND_TO_ZERO + 1, TO_REAL, SQUARE_ROOT };

/* A framework's functions of one number. `way` is an enum rounding or an enum conversion. */
static const struct {
    const char *name;
    int way;
} conversions[] = {
    {"Integer", KEEP},
    {"Identity", KEEP},
    {"math.floor", ROUND_DOWN},
    {"math.ceil", ROUND_UP},
    {"math.trunc", ROUND_TO_ZERO},
    {"int", ROUND_TO_ZERO},
    {"torch.sym_int", ROUND_TO_ZERO},
    {"float", TO_REAL},
    {"torch.sym_float", TO_REAL},
    {"math.sqrt", SQUARE_ROOT},
    {"torch._sym_sqrt", SQUARE_ROOT},
};

static struct number take_expression(struct scanner *in);
static struct number take_factor(struct scanner *in);

static struct number integer(struct dim dim)
{
    return (struct number){.integer = dim};
}

static struct number floating(struct real real)
{
    return (struct number){dim_unknown(), true, real};
}

static struct real as_real(struct number number)
{
    return number.is_real ? number.real : real_of_dim(number.integer);
}

static struct number apply(struct scanner *in, const char *at, const struct arithmetic *operation, struct number a,
                           struct number b)
{
    in->blamed = at;
    if (operation->on_integers && !a.is_real && !b.is_real)
        return integer(operation->on_integers(in->ctx, a.integer, b.integer));
    return floating(operation->on_reals ? operation->on_reals(in->ctx, as_real(a), as_real(b)) : real_unknown());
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
    if (in->lookup)
        return in->lookup(in->ctx, dim_symbol(in->ctx, name.start, name.size, RANGE_DEFAULT), in->lookup_state);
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

/* Passes over the rest of a call. */
static void skip_arguments(struct scanner *in)
{
    const char *at = in->at;
    for (size_t depth = 1; depth; at++) {
        if (!*at)
            scan_fail(in, at, "a call has no \")\"");
        depth += (size_t)(*at == '(') - (*at == ')');
    }
    scan_to(in, at);
}

/* The rest of a call that only a framework writes. One that is not known gives an unknown number. */
static struct number take_foreign_call(struct scanner *in, struct word name)
{
    struct number result = integer(word_is(name, "Symbol") ? take_named(in, take_quoted_name(in)) : dim_unknown());
    for (size_t i = 0; i < COUNT(conversions); i++) {
        if (!word_is(name, conversions[i].name))
            continue;
        int way = conversions[i].way;
        result = take_expression(in);
        if (way == TO_REAL || way == SQUARE_ROOT)
            result = floating(way == TO_REAL ? as_real(result) : real_power(in->ctx, as_real(result), real_of(0.5)));
        else if (way != KEEP && result.is_real)
            result = integer(real_round(in->ctx, result.real, (enum rounding)way));
    }
    skip_arguments(in);
    return result;
}

/* call := name "(" expression ("," expression)+ ")" */
static struct number take_call(struct scanner *in, struct word name)
{
    const struct arithmetic *function = functions,
                            *end = functions + (in->foreign ? COUNT(functions) : COMMON_FUNCTIONS);
    while (function < end && !word_is(name, function->name))
        function++;
    if (function == end && !in->foreign)
        scan_fail(in, name.start, "unknown function \"%.*s\"; a dimension may use + - * // %% min and max",
                  WORD_ARGUMENTS(name));
    scan_expect(in, '(');
    if (function == end)
        return take_foreign_call(in, name);
    VECTOR(struct number) operands = {0};
    PUSH(in->ctx, &operands, take_expression(in));
    scan_expect(in, ',');
    do
        PUSH(in->ctx, &operands, take_expression(in));
    while (function->variadic && scan_char(in, ','));
    scan_expect(in, ')');

    /* By halves, since each step builds its whole chain anew. */
    struct number *items = operands.items;
    for (size_t span = 1; span < operands.count; span *= 2)
        for (size_t i = 0; i + span < operands.count; i += 2 * span)
            items[i] = apply(in, name.start, function, items[i], items[i + span]);
    return items[0];
}

static struct number take_number(struct scanner *in)
{
    char after = in->at[strspn(in->at, "0123456789")];
    if (!in->foreign || (after != '.' && after != 'e'))
        return integer(dim_of(scan_integer(in)));
    return floating(real_of(scan_real(in)));
}

/* atom := number | "(" expression ")" | call | ("?" | "_" | "None" | name ("[" integer "]")? | string) range? */
static struct number take_atom(struct scanner *in)
{
    if (is_digit(*in->at))
        return take_number(in);
    if (scan_char(in, '(')) {
        struct number inner = take_expression(in);
        scan_expect(in, ')');
        return inner;
    }
    if (scan_char(in, '?'))
        return integer(take_unknown(in));
    if (is_quote(*in->at))
        return integer(take_named(in, take_quoted_name(in)));
    struct word name = (in->foreign ? scan_path : scan_word)(in, "a size, a name or \"?\"");
    if (*in->at == '(')
        return take_call(in, name);
    if (!dim_name_is_plain(name.start, name.size))
        return integer(take_unknown(in));
    name.size += dim_axis_suffix(name.start + name.size);
    scan_to(in, name.start + name.size);
    return integer(take_named(in, name));
}

/* power := atom (("**" | "^") factor)?. The second is JAX's, and in PyTorch's Python it means something else. */
static struct number take_power(struct scanner *in)
{
    struct number base = take_atom(in);
    const char *at = in->at;
    if (!scan_symbol(in, power.name) && (in->foreign || !scan_char(in, '^')))
        return base;
    struct number exponent = take_factor(in);
    if (!in->foreign && (!dim_is_static(exponent.integer) || (uint64_t)exponent.integer.value > LARGEST_EXPONENT))
        scan_fail(in, at, "an exponent must be a number from 0 to %d", LARGEST_EXPONENT);
    return apply(in, at, &power, base, exponent);
}

/* factor := ("-" | "+") factor | power */
static struct number take_factor(struct scanner *in)
{
    const char *at = in->at;
    struct number factor;
    descend(in->ctx);
    if (scan_char(in, '-'))
        factor = apply(in, at, &minus, integer(dim_of(0)), take_factor(in));
    else
        factor = scan_char(in, '+') ? take_factor(in) : take_power(in);
    ascend(in->ctx);
    return factor;
}

/* level := next_level (operator next_level)* */
static struct number take_level(struct scanner *in, int level)
{
    if (level == LEVEL_COUNT)
        return take_factor(in);
    for (struct number result = take_level(in, level + 1);;) {
        const char *at = in->at;
        const struct arithmetic *sign = operators[level], *end = sign + COUNT(operators[level]);
        while (sign < end && sign->name && !scan_symbol(in, sign->name))
            sign++;
        if (sign == end || !sign->name)
            return result;
        if (!sign->on_integers && !in->foreign)
            scan_fail(in, at, "sizes are integers, so divide with \"//\"");
        result = apply(in, at, sign, result, take_level(in, level + 1));
    }
}

/* ---- Tests, which only a framework's text has ---- */

static struct number boolean(struct scanner *in, struct condition condition)
{
    return (struct number){dim_unknown(), .test = scratch_copy(in->ctx, &condition, sizeof condition)};
}

static struct condition as_test(struct number number)
{
    return number.test ? *number.test : condition_of(number.integer, NOT_EQUAL, dim_of(0));
}

static struct condition constant_test(enum truth truth)
{
    return condition_of(truth == UNKNOWN ? dim_unknown() : dim_of(truth == YES), EQUAL, dim_of(1));
}

/* comparison := "not" comparison | level (("==" | "!=" | "<=" | ">=" | "<" | ">") level)? */
static struct number take_comparison(struct scanner *in)
{
    static const struct {
        const char *sign;
        enum relation relation;
        int offset;
    } signs[] = {{"==", EQUAL},    {"!=", NOT_EQUAL},  {"<=", AT_MOST},
                 {">=", AT_LEAST}, {"<", AT_MOST, -1}, {">", AT_LEAST, 1}};
    if (scan_keyword(in, "not")) {
        descend(in->ctx);
        struct condition test = as_test(take_comparison(in));
        ascend(in->ctx);
        enum truth truth = condition_simplify(in->ctx, &test);
        return boolean(in, truth == UNKNOWN && test.count == 1
                               ? (struct condition){1, {comparison_opposite(in->ctx, test.any[0])}}
                               : constant_test(truth_not(truth)));
    }
    struct number left = take_level(in, 0);
    for (size_t i = 0; i < COUNT(signs); i++) {
        if (!scan_symbol(in, signs[i].sign))
            continue;
        struct number right = take_level(in, 0);
        if (left.is_real || right.is_real) {
            left = integer(real_order(in->ctx, as_real(left), as_real(right)));
            right = integer(dim_of(0));
        }
        return boolean(in, condition_of(left.integer, signs[i].relation,
                                        dim_add(in->ctx, right.integer, dim_of(signs[i].offset))));
    }
    return left;
}

/* What one condition cannot hold is unknown, unless a side is decided. */
static struct condition joined_tests(struct context *ctx, struct condition a, struct condition b, bool either)
{
    struct condition both = a;
    if (either && a.count + b.count <= (int)COUNT(a.any)) {
        for (int i = 0; i < b.count; i++)
            both.any[both.count++] = b.any[i];
        return both;
    }
    enum truth first = condition_simplify(ctx, &a), second = condition_simplify(ctx, &b), neutral = either ? NO : YES;
    if (first == neutral || second == neutral)
        return first == neutral ? b : a;
    return constant_test((either ? truth_or : truth_and)(first, second));
}

/* test := comparison ("and" comparison)* ("or" test)? */
static struct number take_test(struct scanner *in, bool either)
{
    struct number result = either ? take_test(in, false) : take_comparison(in);
    while (scan_keyword(in, either ? "or" : "and")) {
        struct number next = either ? take_test(in, false) : take_comparison(in);
        result = boolean(in, joined_tests(in->ctx, as_test(result), as_test(next), either));
    }
    return result;
}

static struct number take_expression(struct scanner *in)
{
    return in->foreign ? take_test(in, true) : take_level(in, LEVEL_SUM);
}

/* ---- Shapes ---- */

/* dim := "..." | "*" (name | string)? | sum */
static struct dim take_dim(struct scanner *in)
{
    if (scan_symbol(in, "..."))
        return dim_run(in->ctx, "", 0);
    if (!scan_char(in, '*'))
        return take_expression(in).integer;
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

struct dim parse_sympy(struct context *ctx, const char *text)
{
    struct dim dim;
    scan_text((struct scanner){ctx, .foreign = true}, text, strlen(text), read_dim, &dim);
    return dim;
}

static void read_condition(struct scanner *in, void *result)
{
    struct number number = take_expression(in);
    if (!number.test && !dim_is_unknown(number.integer))
        scan_mismatch(in, "a comparison such as == or <=");
    *(struct condition *)result = as_test(number);
}

struct condition parse_condition(struct context *ctx, const char *text, dim_lookup *lookup, void *state)
{
    struct condition condition = {0};
    scan_text((struct scanner){ctx, .foreign = true, .lookup = lookup, .lookup_state = state}, text, strlen(text),
              read_condition, &condition);
    return condition;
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
