/* parse/jaxtyping.c: jaxtyping's annotations, `Float32[Array, "batch 3"]`.
 *
 * One that names a family of dtypes, such as `Float`, is the union of a tensor of each. */
#include "parse/grammar.h"

enum family { SIGNED = 1 << 0, UNSIGNED = 1 << 1, FLOATING = 1 << 2, COMPLEX = 1 << 3 };

static const struct {
    const char *name;
    unsigned families;
} family_names[] = {
    {"Int", SIGNED},
    {"UInt", UNSIGNED},
    {"Integer", SIGNED | UNSIGNED},
    {"Float", FLOATING},
    {"Complex", COMPLEX},
    {"Inexact", FLOATING | COMPLEX},
    {"Real", SIGNED | UNSIGNED | FLOATING},
    {"Num", SIGNED | UNSIGNED | FLOATING | COMPLEX},
};

/* The dtypes that jaxtyping knows, by its names for them. */
static const struct {
    const char *name;
    enum dtype dtype;
    unsigned family;
} members[] = {
    {"Shaped", DTYPE_UNKNOWN},
    {"Bool", DTYPE_BOOL},
    {"Int2", DTYPE_INT2, SIGNED},
    {"Int4", DTYPE_INT4, SIGNED},
    {"Int8", DTYPE_INT8, SIGNED},
    {"Int16", DTYPE_INT16, SIGNED},
    {"Int32", DTYPE_INT32, SIGNED},
    {"Int64", DTYPE_INT64, SIGNED},
    {"UInt2", DTYPE_UINT2, UNSIGNED},
    {"UInt4", DTYPE_UINT4, UNSIGNED},
    {"UInt8", DTYPE_UINT8, UNSIGNED},
    {"UInt16", DTYPE_UINT16, UNSIGNED},
    {"UInt32", DTYPE_UINT32, UNSIGNED},
    {"UInt64", DTYPE_UINT64, UNSIGNED},
    {"Float8e4m3b11fnuz", DTYPE_FLOAT8_E4M3B11FNUZ, FLOATING},
    {"Float8e4m3fn", DTYPE_FLOAT8_E4M3FN, FLOATING},
    {"Float8e4m3fnuz", DTYPE_FLOAT8_E4M3FNUZ, FLOATING},
    {"Float8e5m2", DTYPE_FLOAT8_E5M2, FLOATING},
    {"Float8e5m2fnuz", DTYPE_FLOAT8_E5M2FNUZ, FLOATING},
    {"BFloat16", DTYPE_BFLOAT16, FLOATING},
    {"Float16", DTYPE_FLOAT16, FLOATING},
    {"Float32", DTYPE_FLOAT32, FLOATING},
    {"Float64", DTYPE_FLOAT64, FLOATING},
    {"Complex64", DTYPE_COMPLEX64, COMPLEX},
    {"Complex128", DTYPE_COMPLEX128, COMPLEX},
};

/* Takes `[Array,` if a quote follows it. */
static bool take_array_class(struct scanner *in)
{
    struct scanner ahead = *in;
    if (!scan_char(&ahead, '[') || !starts_word(*ahead.at))
        return false;
    const struct keyword *array = keyword_find(scan_path(&ahead, "an array class"));
    if (!array || (array->form != WORD_TENSOR && array->form != WORD_ARRAY_LIKE) || !scan_char(&ahead, ',') ||
        !is_quote(*ahead.at))
        return false;
    in->at = ahead.at;
    return true;
}

/* One axis, which ends at `end`: `3`, `n`, `n+1`, `rows=3`, `_`, `_ignored`, `*batch`, `*_` or `...`. */
static struct dim take_axis(struct scanner *in, const char *end)
{
    const char *equals = memchr(in->at, '=', (size_t)(end - in->at));
    if (equals)
        in->at = equals + 1;
    size_t modifiers = strspn(in->at, "*#_?");
    if (memchr(in->at, '_', modifiers))
        return memchr(in->at, '*', modifiers) ? dim_run(in->ctx, "", 0) : dim_unknown();
    if (memchr(in->at, '#', modifiers))
        scan_fail(in, in->at, "a broadcastable axis is either 1 or its size; write a union of the two");
    if (memchr(in->at, '?', modifiers))
        scan_fail(in, in->at, "an axis cannot differ from leaf to leaf of a tree; write _ for any size");

    /* Spaces part axes here, so the expression must not run on into the next. */
    char *stop = (char *)end, stopped = *end;
    *stop = '\0';
    struct dim dim = take_shape_entry(in);
    *stop = stopped;
    if (in->at != end)
        scan_mismatch(in, "a space between axes");
    return dim;
}

static dim_vector take_axes(struct scanner *in)
{
    const char *opening = in->at, *closing = strchr(opening + 1, *opening);
    if (!closing)
        scan_fail(in, opening, "this string has no closing quote");
    dim_vector shape = {0};
    for (const char *at = opening + 1; (at += strspn(at, " \t")) < closing;) {
        in->at = at;
        at += strcspn(at, *opening == '"' ? " \t\"" : " \t'");
        append_size(in, &shape, take_axis(in, at));
    }
    scan_to(in, closing + 1);
    return shape;
}

static _Noreturn void fail_unknown(struct scanner *in, struct word head)
{
    struct suggestion nearest = suggest_start(head.start, head.size);
    for (size_t i = 0; i < COUNT(family_names); i++)
        suggest_offer(&nearest, family_names[i].name);
    for (size_t i = 0; i < COUNT(members); i++)
        suggest_offer(&nearest, members[i].name);
    scan_fail(in, head.start, "unknown jaxtyping dtype \"%.*s\"%s", WORD_ARGUMENTS(head),
              suggest_phrase(in->ctx, &nearest));
}

const struct type *take_jaxtyping(struct scanner *in, struct word head)
{
    if (!take_array_class(in))
        return NULL;
    dim_vector shape = take_axes(in);
    scan_char(in, ',');
    scan_expect(in, ']');

    unsigned families = 0;
    for (size_t i = 0; i < COUNT(family_names); i++)
        families |= word_is(head, family_names[i].name) ? family_names[i].families : 0;
    const struct type *tensors[COUNT(members)];
    size_t count = 0;
    in->blamed = head.start;
    for (size_t i = 0; i < COUNT(members); i++)
        if (members[i].family & families || word_is(head, members[i].name))
            tensors[count++] = type_tensor(in->ctx, &(struct tensor){members[i].dtype, (int)shape.count, shape.items});
    if (!count)
        fail_unknown(in, head);
    return type_union(in->ctx, tensors, count);
}
