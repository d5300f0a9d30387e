/* folders/operations.c: one row and one small function for each operation. */
#include "folders/operations.h"

#include "folders/names.h"

#include <ctype.h>
#include <stdlib.h>

#define OPERATION(name)                                                                                                \
    static struct datum name(__attribute__((unused)) struct context *ctx,                                              \
                             __attribute__((unused)) const struct datum_operation *row, const struct datum *x)

static void spend_on(struct context *ctx, struct datum datum)
{
    spend(ctx, 1 + (datum.kind == DATUM_STR || datum.kind == DATUM_DICT ? datum_length(datum) / 16 : 0));
}

/* ---- Arithmetic ---- */

static struct datum whole_power(int64_t base, int64_t exponent)
{
    int64_t result = 1;
    for (int64_t i = 0; i < exponent; i++)
        if (i > 64 || __builtin_mul_overflow(result, base, &result))
            return DATUM_NONE;
    return datum_int(result);
}

static struct datum whole_arithmetic(const char *op, int64_t a, int64_t b)
{
    int64_t result;
    if (!strcmp(op, "**"))
        return whole_power(a, b);
    if (*op == '/' || *op == '%') {
        if (!b || (a == INT64_MIN && b == -1))
            return DATUM_NONE;
        bool rounded_up = a % b && (a < 0) != (b < 0);
        return datum_int(*op == '/' ? a / b - rounded_up : a % b + (rounded_up ? b : 0));
    }
    bool overflow = *op == '+'   ? __builtin_add_overflow(a, b, &result)
                    : *op == '-' ? __builtin_sub_overflow(a, b, &result)
                                 : __builtin_mul_overflow(a, b, &result);
    return overflow ? DATUM_NONE : datum_int(result);
}

static struct datum real_arithmetic(const char *op, double a, double b)
{
    if (!strcmp(op, "**"))
        return a == 0 && b < 0 ? DATUM_NONE : datum_real(pow(a, b));
    if (*op != '/' && *op != '%')
        return datum_real(*op == '+' ? a + b : *op == '-' ? a - b : a * b);
    if (b == 0)
        return DATUM_NONE;
    double rest = fmod(a, b);
    rest += rest != 0 && (rest < 0) != (b < 0) ? b : 0;
    return datum_real(*op == '%' ? rest : op[1] ? round((a - rest) / b) : a / b);
}

/* Static if a dimension cannot express it. */
static struct dim formula_arithmetic(struct context *ctx, const char *op, struct dim a, struct dim b)
{
    if (!strcmp(op, "**"))
        return dim_is_static(b) && b.value >= 0 && b.value <= 8 ? dim_power(ctx, a, b) : dim_of(0);
    if (*op == '/' || *op == '%')
        return dim_is(b, 0) ? b : *op == '/' ? dim_floordiv(ctx, a, b) : dim_mod(ctx, a, b);
    return *op == '+' ? dim_add(ctx, a, b) : *op == '-' ? dim_sub(ctx, a, b) : dim_mul(ctx, a, b);
}

static struct datum repeated(struct context *ctx, struct datum list, int64_t times)
{
    datum_vector items = {0};
    for (int64_t round = 0; list.count && round < times; round++)
        for (size_t i = 0; i < list.count; i++)
            PUSH(ctx, &items, list.items[i]);
    return datum_list(items);
}

OPERATION(arithmetic)
{
    const char *op = row->name;
    if (*op == '+' && x[0].kind == DATUM_STR && x[1].kind == DATUM_STR)
        return datum_length(x[0]) + datum_length(x[1]) > MAX_NAME
                   ? DATUM_NONE
                   : datum_string(formatted(ctx, "%s%s", x[0].string, x[1].string));
    if (*op == '+' && x[0].kind == DATUM_LIST && x[1].kind == DATUM_LIST) {
        datum_vector items = {0};
        for (size_t i = 0; i < x[0].count + x[1].count; i++)
            PUSH(ctx, &items, i < x[0].count ? x[0].items[i] : x[1].items[i - x[0].count]);
        return datum_list(items);
    }
    for (int side = 0; side < 2; side++)
        if (!strcmp(op, "*") && x[side].kind == DATUM_LIST && datum_is_whole(x[!side]))
            return repeated(ctx, x[side], x[!side].integer);
    bool open = x[0].kind == DATUM_OPEN || x[1].kind == DATUM_OPEN;
    bool sizes = (datum_is_whole(x[0]) || x[0].kind == DATUM_OPEN) && (datum_is_whole(x[1]) || x[1].kind == DATUM_OPEN);
    if (!sizes || !strcmp(op, "/") || (!strcmp(op, "**") && x[1].integer < 0))
        return datum_is_number(x[0]) && datum_is_number(x[1])
                   ? real_arithmetic(op, datum_as_real(x[0]), datum_as_real(x[1]))
                   : DATUM_NONE;
    struct datum result = open ? (struct datum){DATUM_OPEN} : whole_arithmetic(op, x[0].integer, x[1].integer);
    if (result.kind && (!dim_is_static(x[0].formula) || !dim_is_static(x[1].formula)))
        result.formula = formula_arithmetic(ctx, op, datum_dim(x[0]), datum_dim(x[1]));
    return open && dim_is_static(result.formula) ? DATUM_NONE : result;
}

OPERATION(real_function)
{
    double result = datum_is_number(*x) ? row->of_real(datum_as_real(*x)) : NAN;
    return isfinite(result) ? datum_real(result) : DATUM_NONE;
}

OPERATION(to_whole)
{
    if (datum_is_whole(*x))
        return (struct datum){DATUM_INT, .integer = x->integer, .formula = x->formula};
    bool digits = x->kind == DATUM_STR && *x->string && !x->string[strspn(x->string, "0123456789")];
    double result = x->kind == DATUM_FLOAT ? row->of_real(x->real) : digits ? strtod(x->string, NULL) : NAN;
    return fabs(result) < 0x1p63 ? datum_int((int64_t)result) : DATUM_NONE;
}

OPERATION(to_real)
{
    return datum_is_number(*x) ? datum_real(datum_as_real(*x)) : DATUM_NONE;
}

OPERATION(absolute)
{
    return datum_is_number(*x) ? arithmetic(ctx, datum_operation_named("*"),
                                            (struct datum[]){*x, datum_int(datum_as_real(*x) < 0 ? -1 : 1)})
                               : DATUM_NONE;
}

/* ---- Comparing ---- */

static enum truth equal(struct context *ctx, struct datum a, struct datum b)
{
    spend_on(ctx, a);
    spend_on(ctx, b);
    if (datum_truth(a) == UNKNOWN || datum_truth(b) == UNKNOWN)
        return UNKNOWN;
    if (datum_is_number(a) && datum_is_number(b))
        return truth_of(datum_is_whole(a) && datum_is_whole(b) ? a.integer == b.integer
                                                               : datum_as_real(a) == datum_as_real(b));
    if (a.kind != b.kind || datum_length(a) != datum_length(b))
        return NO;
    enum truth same = a.kind == DATUM_STR    ? truth_of(!strcmp(a.string, b.string))
                      : a.kind == DATUM_DICT ? truth_of(json_equal(a.dict, b.dict))
                                             : YES;
    descend(ctx);
    for (size_t i = 0; a.kind == DATUM_LIST && i < a.count; i++)
        same = truth_and(same, equal(ctx, a.items[i], b.items[i]));
    ascend(ctx);
    return same;
}

static enum truth below(struct datum a, struct datum b)
{
    if (a.kind == DATUM_STR && b.kind == DATUM_STR)
        return truth_of(strncmp(a.string, b.string, MAX_NAME) < 0);
    if (!datum_is_number(a) || !datum_is_number(b))
        return UNKNOWN;
    return truth_of(datum_is_whole(a) && datum_is_whole(b) ? a.integer < b.integer
                                                           : datum_as_real(a) < datum_as_real(b));
}

OPERATION(comparison)
{
    const char *op = row->name;
    if (*op == '=' || *op == '!')
        return datum_of_truth(*op == '=' ? equal(ctx, x[0], x[1]) : truth_not(equal(ctx, x[0], x[1])));
    bool or_equal = op[1], swapped = (*op == '>') != or_equal;
    enum truth strict = below(x[swapped], x[!swapped]);
    return datum_of_truth(or_equal ? truth_not(strict) : strict);
}

/* The list's length if the item is not in it. */
static size_t position_in(struct context *ctx, struct datum list, struct datum item)
{
    size_t place = 0;
    while (place < list.count && equal(ctx, list.items[place], item) == NO)
        place++;
    return place;
}

OPERATION(membership)
{
    if (x[1].kind == DATUM_DICT)
        return datum_of_truth(truth_of(x[0].kind == DATUM_STR && json_object_get(x[1].dict, x[0].string)));
    if (x[0].kind == DATUM_STR && x[1].kind == DATUM_STR)
        return datum_of_truth(truth_of(strstr(x[1].string, x[0].string)));
    if (x[1].kind != DATUM_LIST)
        return DATUM_NONE;
    size_t place = position_in(ctx, x[1], x[0]);
    return datum_of_truth(place < x[1].count ? equal(ctx, x[1].items[place], x[0]) : NO);
}

/* ---- Lists and dicts ---- */

OPERATION(length)
{
    return datum_length(*x) < 0 ? DATUM_NONE : datum_int(datum_length(*x));
}

OPERATION(item)
{
    if (x[0].kind == DATUM_DICT)
        return x[1].kind == DATUM_STR ? datum_of_json(ctx, json_object_get(x[0].dict, x[1].string)) : DATUM_NONE;
    int64_t size = datum_length(x[0]), place = datum_is_whole(x[1]) ? x[1].integer : size;
    if (size <= 0 || place >= size || place < -size)
        return DATUM_NONE;
    place += place < 0 ? size : 0;
    return x[0].kind == DATUM_LIST ? x[0].items[place] : datum_string(scratch_string(ctx, x[0].string + place, 1));
}

OPERATION(slice)
{
    int64_t size = x[0].kind == DATUM_DICT ? -1 : datum_length(x[0]), ends[2] = {0, size};
    for (int i = 0; i < 2; i++) {
        if (size < 0 || (!datum_is_whole(x[i + 1]) && x[i + 1].kind != DATUM_NULL))
            return DATUM_NONE;
        int64_t end = x[i + 1].kind == DATUM_NULL ? ends[i] : x[i + 1].integer;
        ends[i] = end < -size ? 0 : end < 0 ? end + size : end > size ? size : end;
    }
    size_t count = ends[1] > ends[0] ? (size_t)(ends[1] - ends[0]) : 0;
    if (x[0].kind == DATUM_STR)
        return datum_string(scratch_string(ctx, x[0].string + ends[0], count));
    return (struct datum){DATUM_LIST, .items = count ? x[0].items + ends[0] : NULL, .count = count};
}

OPERATION(position)
{
    size_t place = x[0].kind == DATUM_LIST ? position_in(ctx, x[0], x[1]) : 0;
    return place < x[0].count && equal(ctx, x[0].items[place], x[1]) == YES ? datum_int((int64_t)place) : DATUM_NONE;
}

OPERATION(keys)
{
    datum_vector names = {0};
    for (void *at = x->kind == DATUM_DICT ? json_object_iter(x->dict) : NULL; at;
         at = json_object_iter_next(x->dict, at))
        PUSH(ctx, &names, datum_string(json_object_iter_key(at)));
    return x->kind == DATUM_DICT ? datum_list(names) : DATUM_NONE;
}

OPERATION(total)
{
    const struct datum_operation *step = datum_operation_named(*row->name == 's' ? "+" : "*");
    struct datum result = datum_int(*row->name != 's');
    for (size_t i = 0; i < x->count; i++)
        result = arithmetic(ctx, step, (struct datum[]){result, x->items[i]});
    return result;
}

OPERATION(extreme)
{
    struct datum best = x->count ? x->items[0] : DATUM_NONE;
    for (size_t i = 1; i < x->count; i++) {
        enum truth better = !strcmp(row->name, "min") ? below(x->items[i], best) : below(best, x->items[i]);
        best = better == UNKNOWN ? DATUM_NONE : better == YES ? x->items[i] : best;
    }
    return best;
}

OPERATION(every)
{
    enum truth all = YES;
    for (size_t i = 0; i < x->count; i++)
        all = truth_and(all, datum_truth(x->items[i]));
    return datum_of_truth(all);
}

OPERATION(reversed)
{
    datum_vector items = {0};
    for (size_t i = x->count; i--;)
        PUSH(ctx, &items, x->items[i]);
    return datum_list(items);
}

OPERATION(distinct)
{
    datum_vector items = {0};
    for (size_t i = 0; i < x->count; i++) {
        if (datum_truth(x->items[i]) == UNKNOWN)
            return DATUM_NONE;
        if (position_in(ctx, datum_list(items), x->items[i]) == items.count)
            PUSH(ctx, &items, x->items[i]);
    }
    return datum_list(items);
}

OPERATION(sorted)
{
    datum_vector items = {0};
    for (size_t i = 0; i < x->count; i++) {
        size_t place = i;
        enum truth earlier = NO;
        PUSH(ctx, &items, x->items[i]);
        for (; place && (earlier = below(x->items[i], items.items[place - 1])) == YES; place--)
            items.items[place] = items.items[place - 1];
        items.items[place] = x->items[i];
        spend(ctx, (int64_t)(i - place));
        if (earlier == UNKNOWN)
            return DATUM_NONE;
    }
    return datum_list(items);
}

/* ---- Text ---- */

OPERATION(to_truth)
{
    return datum_of_truth(datum_truth(*x));
}

OPERATION(to_string)
{
    return x->kind == DATUM_INT ? datum_string(datum_text(ctx, *x)) : x->kind == DATUM_STR ? *x : DATUM_NONE;
}

OPERATION(lower)
{
    if (x->kind != DATUM_STR)
        return DATUM_NONE;
    char *text = formatted(ctx, "%s", x->string);
    for (char *at = text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return datum_string(text);
}

OPERATION(strip)
{
    if (x->kind != DATUM_STR)
        return DATUM_NONE;
    const char *start = x->string + strspn(x->string, " \t\r\n"), *end = start + strlen(start);
    while (end > start && strchr(" \t\r\n", end[-1]))
        end--;
    return datum_string(scratch_string(ctx, start, (size_t)(end - start)));
}

OPERATION(affix)
{
    if (x[0].kind != DATUM_STR || x[1].kind != DATUM_STR)
        return DATUM_NONE;
    return datum_of_truth(truth_of((*row->name == 's' ? starts_with : ends_with)(x[0].string, x[1].string)));
}

OPERATION(split)
{
    if (x[0].kind != DATUM_STR || x[1].kind != DATUM_STR || !*x[1].string)
        return DATUM_NONE;
    datum_vector parts = {0};
    const char *rest = x[0].string;
    for (const char *mark; (mark = strstr(rest, x[1].string)); rest = mark + strlen(x[1].string))
        PUSH(ctx, &parts, datum_string(scratch_string(ctx, rest, (size_t)(mark - rest))));
    PUSH(ctx, &parts, datum_string(rest));
    return datum_list(parts);
}

static const struct datum_operation operations[] = {
    {"+", 2, arithmetic},
    {"-", 2, arithmetic},
    {"*", 2, arithmetic},
    {"/", 2, arithmetic},
    {"//", 2, arithmetic},
    {"%", 2, arithmetic},
    {"**", 2, arithmetic},
    {"==", 2, comparison},
    {"!=", 2, comparison},
    {"<", 2, comparison},
    {"<=", 2, comparison},
    {">", 2, comparison},
    {">=", 2, comparison},
    {"in", 2, membership},
    {"[]", 2, item},
    {"[:]", 3, slice},
    {"int", 1, to_whole, trunc},
    {"round", 1, to_whole, nearbyint},
    {"ceil", 1, to_whole, ceil},
    {"floor", 1, to_whole, floor},
    {"sqrt", 1, real_function, sqrt},
    {"log", 1, real_function, log},
    {"log2", 1, real_function, log2},
    {"float", 1, to_real},
    {"abs", 1, absolute},
    {"bool", 1, to_truth},
    {"len", 1, length},
    {"keys", 1, keys},
    {"position", 2, position},
    {"sum", 0, total},
    {"prod", 0, total},
    {"min", 0, extreme},
    {"max", 0, extreme},
    {"all", 0, every},
    {"reversed", 0, reversed},
    {"distinct", 0, distinct},
    {"sorted", 0, sorted},
    {"str", 1, to_string},
    {"lower", 1, lower},
    {"strip", 1, strip},
    {"startswith", 2, affix},
    {"endswith", 2, affix},
    {"split", 2, split},
};

const struct datum_operation *datum_operation_named(const char *name)
{
    for (size_t i = 0; i < COUNT(operations); i++)
        if (!strcmp(operations[i].name, name))
            return &operations[i];
    return NULL;
}

struct datum datum_apply(struct context *ctx, const struct datum_operation *operation, const struct datum *operands,
                         size_t count)
{
    struct datum list = count == 1 ? *operands : (struct datum){DATUM_LIST, .items = operands, .count = count};
    if (!operation->operands) {
        spend(ctx, (int64_t)list.count);
        return list.kind == DATUM_LIST ? operation->apply(ctx, operation, &list) : DATUM_NONE;
    }
    for (size_t i = 0; i < count; i++) {
        if (operands[i].kind == DATUM_UNDEFINED)
            return DATUM_NONE;
        spend_on(ctx, operands[i]);
    }
    return operation->apply(ctx, operation, operands);
}
