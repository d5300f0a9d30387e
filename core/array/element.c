/* array/element.c: the zero and the one of each dtype. */
#include "array/element.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the bytes below are little-endian");

/* A float's one is its exponent's bias, moved past the bits of the fraction. A complex one starts with a real one. */
static const char float_ones[DTYPE_COUNT][LARGEST_ELEMENT] = {
    [DTYPE_FLOAT4_E2M1FN] = "\x02",
    [DTYPE_FLOAT4_E2M1FN_X2] = "\x22",
    [DTYPE_FLOAT6_E2M3FN] = "\x08",
    [DTYPE_FLOAT6_E3M2FN] = "\x0c",
    [DTYPE_FLOAT8_E3M4] = "\x30",
    [DTYPE_FLOAT8_E4M3] = "\x38",
    [DTYPE_FLOAT8_E4M3B11FNUZ] = "\x58",
    [DTYPE_FLOAT8_E4M3FN] = "\x38",
    [DTYPE_FLOAT8_E4M3FNUZ] = "\x40",
    [DTYPE_FLOAT8_E5M2] = "\x3c",
    [DTYPE_FLOAT8_E5M2FNUZ] = "\x40",
    [DTYPE_FLOAT8_E8M0FNU] = "\x7f",
    [DTYPE_BFLOAT16] = "\x80\x3f",
    [DTYPE_FLOAT16] = "\0\x3c",
    [DTYPE_FLOAT32] = "\0\0\x80\x3f",
    [DTYPE_FLOAT64] = "\0\0\0\0\0\0\xf0\x3f",
    [DTYPE_COMPLEX32] = "\0\x3c",
    [DTYPE_COMPLEX64] = "\0\0\x80\x3f",
    [DTYPE_COMPLEX128] = "\0\0\0\0\0\0\xf0\x3f",
};

static const char zero[LARGEST_ELEMENT] = "", integer_one[LARGEST_ELEMENT] = "\1";

size_t element_size(struct context *ctx, enum dtype dtype)
{
    if (dtype == DTYPE_UNKNOWN)
        fail(ctx, "an array needs a dtype");
    if (!dtype_bits(dtype))
        fail(ctx, "an array cannot hold %s, whose elements have no fixed size", dtype_name(dtype));
    return ((size_t)dtype_bits(dtype) + 7) / 8;
}

/* Why the dtype lacks this value, or NULL if it has it. */
static const char *lack(enum dtype dtype, enum fill fill)
{
    if (dtype_category(dtype) == CATEGORY_QUANTIZED)
        return "its values depend on a scale and a zero point";
    if (fill == FILL_ZEROS)
        return dtype == DTYPE_FLOAT8_E8M0FNU ? "it holds only powers of two" : NULL;
    if (dtype_category(dtype) == CATEGORY_BITS)
        return "its bits are not numbers";
    return dtype == DTYPE_INT1 ? "it holds only -1 and 0" : NULL;
}

const char *element_bytes(struct context *ctx, enum dtype dtype, enum fill fill)
{
    element_size(ctx, dtype);
    const char *reason = lack(dtype, fill);
    if (reason)
        fail(ctx, "%s has no %s: %s", dtype_name(dtype), fill == FILL_ZEROS ? "zero" : "one", reason);
    if (fill == FILL_ZEROS)
        return zero;
    bool floating = dtype_category(dtype) == CATEGORY_FLOAT || dtype_category(dtype) == CATEGORY_COMPLEX;
    return floating ? float_ones[dtype] : integer_one;
}
