/* tensor/dtype.h: element types, and every framework's names for them. */
#ifndef SHAPED_TENSOR_DTYPE_H
#define SHAPED_TENSOR_DTYPE_H

#include "base/context.h"

enum dtype {
    DTYPE_UNKNOWN,
    DTYPE_BOOL,
    DTYPE_INT1,
    DTYPE_INT2,
    DTYPE_INT3,
    DTYPE_INT4,
    DTYPE_INT5,
    DTYPE_INT6,
    DTYPE_INT7,
    DTYPE_INT8,
    DTYPE_INT16,
    DTYPE_INT32,
    DTYPE_INT64,
    DTYPE_UINT1,
    DTYPE_UINT2,
    DTYPE_UINT3,
    DTYPE_UINT4,
    DTYPE_UINT5,
    DTYPE_UINT6,
    DTYPE_UINT7,
    DTYPE_UINT8,
    DTYPE_UINT16,
    DTYPE_UINT32,
    DTYPE_UINT64,
    DTYPE_FLOAT4_E2M1FN,
    DTYPE_FLOAT4_E2M1FN_X2,
    DTYPE_FLOAT6_E2M3FN,
    DTYPE_FLOAT6_E3M2FN,
    DTYPE_FLOAT8_E3M4,
    DTYPE_FLOAT8_E4M3,
    DTYPE_FLOAT8_E4M3B11FNUZ,
    DTYPE_FLOAT8_E4M3FN,
    DTYPE_FLOAT8_E4M3FNUZ,
    DTYPE_FLOAT8_E5M2,
    DTYPE_FLOAT8_E5M2FNUZ,
    DTYPE_FLOAT8_E8M0FNU,
    DTYPE_BFLOAT16,
    DTYPE_FLOAT16,
    DTYPE_FLOAT32,
    DTYPE_FLOAT64,
    DTYPE_COMPLEX32,
    DTYPE_COMPLEX64,
    DTYPE_COMPLEX128,
    DTYPE_QINT8,
    DTYPE_QINT32,
    DTYPE_QUINT8,
    DTYPE_QUINT4X2,
    DTYPE_QUINT2X4,
    DTYPE_BITS1X8,
    DTYPE_BITS2X4,
    DTYPE_BITS4X2,
    DTYPE_BITS8,
    DTYPE_BITS16,
    DTYPE_STRING,
    DTYPE_COUNT
};

/* A set of dtypes. Bits from DTYPE_COUNT up are free for other uses. */
typedef uint64_t dtype_set;
#define DTYPE_BIT(dtype) ((dtype_set)1 << (dtype))

enum dtype_category {
    CATEGORY_UNKNOWN,
    CATEGORY_BOOL,
    CATEGORY_UINT,
    CATEGORY_INT,
    CATEGORY_FLOAT,
    CATEGORY_COMPLEX,
    CATEGORY_QUANTIZED,
    CATEGORY_BITS,
    CATEGORY_STRING,
};

/* Whose conventions a request follows. */
enum rules { RULES_NONE, RULES_TORCH, RULES_JAX, RULES_NUMPY };

/* Those who have names of their own for dtypes. */
enum naming {
    NAMING_SHORT,       /* f32, i8 (bits), bf16, b8: every dtype has one, if only its canonical name */
    NAMING_NUMPY,       /* float32 */
    NAMING_TYPESTR,     /* <f4 */
    NAMING_JAX,         /* float32 */
    NAMING_TORCH,       /* float32 */
    NAMING_TORCHSCRIPT, /* Float, as in Float(2, 3) */
    NAMING_ONNX,        /* FLOAT */
    NAMING_COREML,      /* FLOAT32 */
    NAMING_SAFETENSORS, /* F32 */
    NAMING_TRITON,      /* TYPE_FP32 */
    NAMING_COUNT
};

/* The canonical name; "unknown" for DTYPE_UNKNOWN. All strings here are static. */
const char *dtype_name(enum dtype dtype);

/* Bits per element, 8 for bool; 0 for strings and DTYPE_UNKNOWN. */
int dtype_bits(enum dtype dtype);

enum dtype_category dtype_category(enum dtype dtype);

/* The name under one naming, or NULL if it lacks this dtype. */
const char *dtype_name_in(enum dtype dtype, enum naming naming);

/* The dtype that has exactly this name under one naming, or DTYPE_UNKNOWN. */
enum dtype dtype_from(enum naming naming, const char *name, size_t size);

/* The dtype with this number in ONNX's TensorProto.DataType, or DTYPE_UNKNOWN. */
enum dtype dtype_from_onnx(int64_t number);

/* Reads any framework's spelling. Fails on one that is unknown, with the nearest name, and on one whose meaning
 * depends on `rules` when those are RULES_NONE, with both meanings. */
enum dtype dtype_parse(struct context *ctx, const char *text, size_t size, enum rules rules);

/* Reads the word before `[` in the shorthand, in any letter case. Digits count bits whatever the rules.
 * Returns DTYPE_UNKNOWN if the word names no dtype, or one that depends on the framework, as `float` does. */
enum dtype dtype_from_shorthand(const char *text, size_t size);

#endif
