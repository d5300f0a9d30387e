/* tensor/dtype.c: the one table of dtypes, and an index of every spelling in it. */
#include "tensor/dtype.h"

#include "base/suggest.h"

#include <assert.h>
#include <pthread.h>

/* Frameworks that call a dtype by its canonical name. */
enum {
    NUMPY = 1 << NAMING_NUMPY,
    JAX = 1 << NAMING_JAX,
    TORCH = 1 << NAMING_TORCH,
    ALL = NUMPY | JAX | TORCH,
};

struct row {
    const char *name;
    int bits;
    enum dtype_category category;
    unsigned known_to;
    int onnx_number;
    const char *brief, *typestr, *torchscript, *onnx, *coreml, *safetensors, *triton;

    /* Further spellings, separated by spaces: those that mean the same to everyone, NumPy's, and PyTorch's. */
    const char *aliases, *numpy_words, *torch_words;
};

// clang-format off
static const struct row rows[DTYPE_COUNT] = {
    [DTYPE_UNKNOWN] = {"unknown"},
    [DTYPE_BOOL] = {"bool", 8, CATEGORY_BOOL, ALL, 9, "b8", "|b1", "Bool", "BOOL", "BOOL", "BOOL", "TYPE_BOOL",
        .numpy_words = "? b1 bool_"},

    [DTYPE_INT1] = {"int1", 1, CATEGORY_INT, JAX | TORCH, .torchscript = "Int1"},
    [DTYPE_INT2] = {"int2", 2, CATEGORY_INT, JAX | TORCH, 26, "i2", NULL, "Int2", "INT2"},
    [DTYPE_INT3] = {"int3", 3, CATEGORY_INT, TORCH, 0, "i3", NULL, "Int3"},
    [DTYPE_INT4] = {"int4", 4, CATEGORY_INT, JAX | TORCH, 22, "i4", NULL, "Int4", "INT4", "INT4"},
    [DTYPE_INT5] = {"int5", 5, CATEGORY_INT, TORCH, 0, "i5", NULL, "Int5"},
    [DTYPE_INT6] = {"int6", 6, CATEGORY_INT, TORCH, 0, "i6", NULL, "Int6"},
    [DTYPE_INT7] = {"int7", 7, CATEGORY_INT, TORCH, 0, "i7", NULL, "Int7"},
    [DTYPE_INT8] = {"int8", 8, CATEGORY_INT, ALL, 3, "i8", "|i1", "Char", "INT8", "INT8", "I8", "TYPE_INT8",
        .numpy_words = "b i1 byte"},
    [DTYPE_INT16] = {"int16", 16, CATEGORY_INT, ALL, 5, "i16", "<i2", "Short", "INT16", "INT16", "I16", "TYPE_INT16",
        .aliases = "short", .numpy_words = "h i2"},
    [DTYPE_INT32] = {"int32", 32, CATEGORY_INT, ALL, 6, "i32", "<i4", "Int", "INT32", "INT32", "I32", "TYPE_INT32",
        .numpy_words = "i i4 intc", .torch_words = "int"},
    [DTYPE_INT64] = {"int64", 64, CATEGORY_INT, ALL, 7, "i64", "<i8", "Long", "INT64", "INT64", "I64", "TYPE_INT64",
        .aliases = "long", .numpy_words = "l n p q i8 int int_ intp longlong"},

    [DTYPE_UINT1] = {"uint1", 1, CATEGORY_UINT, JAX | TORCH, .torchscript = "UInt1", .coreml = "UINT1", .torch_words = "bit"},
    [DTYPE_UINT2] = {"uint2", 2, CATEGORY_UINT, JAX | TORCH, 25, "u2", NULL, "UInt2", "UINT2", "UINT2"},
    [DTYPE_UINT3] = {"uint3", 3, CATEGORY_UINT, TORCH, 0, "u3", NULL, "UInt3", NULL, "UINT3"},
    [DTYPE_UINT4] = {"uint4", 4, CATEGORY_UINT, JAX | TORCH, 21, "u4", NULL, "UInt4", "UINT4", "UINT4"},
    [DTYPE_UINT5] = {"uint5", 5, CATEGORY_UINT, TORCH, 0, "u5", NULL, "UInt5"},
    [DTYPE_UINT6] = {"uint6", 6, CATEGORY_UINT, TORCH, 0, "u6", NULL, "UInt6", NULL, "UINT6"},
    [DTYPE_UINT7] = {"uint7", 7, CATEGORY_UINT, TORCH, 0, "u7", NULL, "UInt7"},
    [DTYPE_UINT8] = {"uint8", 8, CATEGORY_UINT, ALL, 2, "u8", "|u1", "Byte", "UINT8", "UINT8", "U8", "TYPE_UINT8",
        .numpy_words = "B u1 ubyte", .torch_words = "byte"},
    [DTYPE_UINT16] = {"uint16", 16, CATEGORY_UINT, ALL, 4, "u16", "<u2", "UInt16", "UINT16", "UINT16", "U16",
        "TYPE_UINT16", .numpy_words = "H u2 ushort"},
    [DTYPE_UINT32] = {"uint32", 32, CATEGORY_UINT, ALL, 12, "u32", "<u4", "UInt32", "UINT32", "UINT32", "U32",
        "TYPE_UINT32", .numpy_words = "I u4 uintc"},
    [DTYPE_UINT64] = {"uint64", 64, CATEGORY_UINT, ALL, 13, "u64", "<u8", "UInt64", "UINT64", "UINT64", "U64",
        "TYPE_UINT64", .numpy_words = "L N P Q u8 uint uintp ulong ulonglong"},

    [DTYPE_FLOAT4_E2M1FN] = {"float4_e2m1fn", 4, CATEGORY_FLOAT, JAX, 23, "f4_e2m1fn",
        .onnx = "FLOAT4E2M1", .safetensors = "F4"},
    [DTYPE_FLOAT4_E2M1FN_X2] = {"float4_e2m1fn_x2", 8, CATEGORY_FLOAT, TORCH, 0, "f4e2m1fnx2",
        .torchscript = "Float4_e2m1fn_x2"},
    [DTYPE_FLOAT6_E2M3FN] = {"float6_e2m3fn", 6, CATEGORY_FLOAT, JAX, 0, "f6_e2m3fn", .safetensors = "F6_E2M3"},
    [DTYPE_FLOAT6_E3M2FN] = {"float6_e3m2fn", 6, CATEGORY_FLOAT, JAX, 0, "f6_e3m2fn", .safetensors = "F6_E3M2"},
    [DTYPE_FLOAT8_E3M4] = {"float8_e3m4", 8, CATEGORY_FLOAT, JAX, 0, "f8_e3m4"},
    [DTYPE_FLOAT8_E4M3] = {"float8_e4m3", 8, CATEGORY_FLOAT, JAX, 0, "f8_e4m3"},
    [DTYPE_FLOAT8_E4M3B11FNUZ] = {"float8_e4m3b11fnuz", 8, CATEGORY_FLOAT, JAX, 0, "f8_e4m3b11fnuz"},
    [DTYPE_FLOAT8_E4M3FN] = {"float8_e4m3fn", 8, CATEGORY_FLOAT, JAX | TORCH, 17, "f8_e4m3fn", NULL, "Float8_e4m3fn",
        "FLOAT8E4M3FN", "FLOAT8E4M3FN", "F8_E4M3", .aliases = "f8e4m3fn fp8e4m3fn"},
    [DTYPE_FLOAT8_E4M3FNUZ] = {"float8_e4m3fnuz", 8, CATEGORY_FLOAT, JAX | TORCH, 18, "f8_e4m3fnuz", NULL,
        "Float8_e4m3fnuz", "FLOAT8E4M3FNUZ", NULL, "F8_E4M3FNUZ", .aliases = "f8e4m3fnuz"},
    [DTYPE_FLOAT8_E5M2] = {"float8_e5m2", 8, CATEGORY_FLOAT, JAX | TORCH, 19, "f8_e5m2", NULL, "Float8_e5m2",
        "FLOAT8E5M2", "FLOAT8E5M2", "F8_E5M2", .aliases = "f8e5m2 fp8e5m2"},
    [DTYPE_FLOAT8_E5M2FNUZ] = {"float8_e5m2fnuz", 8, CATEGORY_FLOAT, JAX | TORCH, 20, "f8_e5m2fnuz", NULL,
        "Float8_e5m2fnuz", "FLOAT8E5M2FNUZ", NULL, "F8_E5M2FNUZ", .aliases = "f8e5m2fnuz"},
    [DTYPE_FLOAT8_E8M0FNU] = {"float8_e8m0fnu", 8, CATEGORY_FLOAT, JAX | TORCH, 24, "f8_e8m0fnu", NULL,
        "Float8_e8m0fnu", "FLOAT8E8M0", NULL, "F8_E8M0", .aliases = "f8e8m0fnu"},
    [DTYPE_BFLOAT16] = {"bfloat16", 16, CATEGORY_FLOAT, JAX | TORCH, 16, "bf16", NULL, "BFloat16", "BFLOAT16",
        "BFLOAT16", "BF16", "TYPE_BF16"},
    [DTYPE_FLOAT16] = {"float16", 16, CATEGORY_FLOAT, ALL, 10, "f16", "<f2", "Half", "FLOAT16", "FLOAT16", "F16",
        "TYPE_FP16", .aliases = "fp16 half", .numpy_words = "e f2"},
    [DTYPE_FLOAT32] = {"float32", 32, CATEGORY_FLOAT, ALL, 1, "f32", "<f4", "Float", "FLOAT", "FLOAT32", "F32",
        "TYPE_FP32", .aliases = "fp32", .numpy_words = "f f4 single", .torch_words = "float"},
    [DTYPE_FLOAT64] = {"float64", 64, CATEGORY_FLOAT, ALL, 11, "f64", "<f8", "Double", "DOUBLE", "FLOAT64", "F64",
        "TYPE_FP64", .aliases = "fp64 double", .numpy_words = "d f8 float float_"},

    [DTYPE_COMPLEX32] = {"complex32", 32, CATEGORY_COMPLEX, TORCH, 0, "c32", NULL, "ComplexHalf", .aliases = "chalf"},
    [DTYPE_COMPLEX64] = {"complex64", 64, CATEGORY_COMPLEX, ALL, 14, "c64", "<c8", "ComplexFloat", "COMPLEX64", NULL,
        "C64", .aliases = "cfloat", .numpy_words = "F c8 csingle"},
    [DTYPE_COMPLEX128] = {"complex128", 128, CATEGORY_COMPLEX, ALL, 15, "c128", "<c16", "ComplexDouble", "COMPLEX128",
        .aliases = "cdouble", .numpy_words = "D c16 complex complex_"},

    [DTYPE_QINT8] = {"qint8", 8, CATEGORY_QUANTIZED, TORCH, .torchscript = "QInt8"},
    [DTYPE_QINT32] = {"qint32", 32, CATEGORY_QUANTIZED, TORCH, .torchscript = "QInt32"},
    [DTYPE_QUINT8] = {"quint8", 8, CATEGORY_QUANTIZED, TORCH, .torchscript = "QUInt8"},
    [DTYPE_QUINT4X2] = {"quint4x2", 8, CATEGORY_QUANTIZED, TORCH, .torchscript = "QUInt4x2"},
    [DTYPE_QUINT2X4] = {"quint2x4", 8, CATEGORY_QUANTIZED, TORCH, .torchscript = "QUInt2x4"},
    [DTYPE_BITS1X8] = {"bits1x8", 8, CATEGORY_BITS, TORCH, 0, "b1x8", NULL, "Bits1x8"},
    [DTYPE_BITS2X4] = {"bits2x4", 8, CATEGORY_BITS, TORCH, .torchscript = "Bits2x4"},
    [DTYPE_BITS4X2] = {"bits4x2", 8, CATEGORY_BITS, TORCH, .torchscript = "Bits4x2"},
    [DTYPE_BITS8] = {"bits8", 8, CATEGORY_BITS, TORCH, .torchscript = "Bits8"},
    [DTYPE_BITS16] = {"bits16", 16, CATEGORY_BITS, TORCH, 0, "b16", NULL, "Bits16"},
    [DTYPE_STRING] = {"string", 0, CATEGORY_STRING, 0, 8, .onnx = "STRING", .coreml = "STRING",
        .triton = "TYPE_STRING", .numpy_words = "S U str str_ unicode bytes bytes_"},
};
// clang-format on

const char *dtype_name(enum dtype dtype)
{
    return rows[dtype].name;
}

int dtype_bits(enum dtype dtype)
{
    return rows[dtype].bits;
}

enum dtype_category dtype_category(enum dtype dtype)
{
    return rows[dtype].category;
}

const char *dtype_name_in(enum dtype dtype, enum naming naming)
{
    const struct row *row = &rows[dtype];
    switch (naming) {
    case NAMING_SHORT:
        return row->brief ? row->brief : row->name;
    case NAMING_TYPESTR:
        return row->typestr;
    case NAMING_TORCHSCRIPT:
        return row->torchscript;
    case NAMING_ONNX:
        return row->onnx;
    case NAMING_COREML:
        return row->coreml;
    case NAMING_SAFETENSORS:
        return row->safetensors;
    case NAMING_TRITON:
        return row->triton;
    default:
        if (naming == NAMING_NUMPY && dtype == DTYPE_STRING)
            return "str_";
        return row->known_to & (1U << naming) ? row->name : NULL;
    }
}

/* ---- The index. Spellings that differ only in letter case hash alike, so one probe finds them all. ---- */

/* Where a spelling comes from: a bit for each naming, and these. */
enum {
    FROM_ALIAS = 1 << NAMING_COUNT,
    FROM_NUMPY_WORD = FROM_ALIAS << 1,
    FROM_TORCH_WORD = FROM_ALIAS << 2,
    FROM_ANYWHERE = (FROM_ALIAS << 3) - 1,
    FROM_SHORTHAND = FROM_ALIAS | 1 << NAMING_SHORT | 1 << NAMING_SAFETENSORS,
};

enum { INDEX_SLOTS = 1024, LONGEST_SPELLING = 24, ONNX_NUMBERS = 32 };

struct spelling {
    const char *text; /* NULL in an empty slot; not NUL-terminated */
    uint8_t size, dtype;
    uint16_t sources;
};

static struct spelling spellings[INDEX_SLOTS];
static uint8_t by_onnx_number[ONNX_NUMBERS];
static pthread_once_t indexed = PTHREAD_ONCE_INIT;

static int folded(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static bool same_but_for_case(const char *a, const char *b, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (folded(a[i]) != folded(b[i]))
            return false;
    return true;
}

static size_t first_slot(const char *text, size_t size)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < size; i++)
        hash = (hash + (uint8_t)folded(text[i])) * 0x9e3779b1U;
    return (hash >> 20) % INDEX_SLOTS;
}

static void index_spelling(const char *text, size_t size, enum dtype dtype, unsigned source)
{
    assert(size <= LONGEST_SPELLING);
    for (size_t slot = first_slot(text, size);; slot = (slot + 1) % INDEX_SLOTS) {
        struct spelling *entry = &spellings[slot];
        if (!entry->text)
            *entry = (struct spelling){text, (uint8_t)size, (uint8_t)dtype, 0};
        if (entry->dtype == dtype && entry->size == size && !memcmp(entry->text, text, size)) {
            entry->sources |= source;
            return;
        }
    }
}

static void index_words(const char *words, enum dtype dtype, unsigned source)
{
    while (words && *words) {
        size_t size = strcspn(words, " ");
        index_spelling(words, size, dtype, source);
        words += size + (words[size] == ' ');
    }
}

static void build_index(void)
{
    for (enum dtype dtype = DTYPE_UNKNOWN + 1; dtype < DTYPE_COUNT; dtype++) {
        const struct row *row = &rows[dtype];
        index_words(row->name, dtype, FROM_ALIAS);
        for (enum naming naming = 0; naming < NAMING_COUNT; naming++)
            index_words(dtype_name_in(dtype, naming), dtype, 1U << naming);
        index_words(row->aliases, dtype, FROM_ALIAS);
        index_words(row->numpy_words, dtype, FROM_NUMPY_WORD);
        index_words(row->torch_words, dtype, FROM_TORCH_WORD);
        if (row->onnx_number)
            by_onnx_number[row->onnx_number] = (uint8_t)dtype;
    }
}

/* What one spelling means to NumPy and to PyTorch. Each takes the other's meaning if it has none of its own. */
struct meanings {
    enum dtype numpy, torch;
};

static struct meanings find(const char *text, size_t size, unsigned sources, bool any_case)
{
    struct meanings found = {DTYPE_UNKNOWN, DTYPE_UNKNOWN};
    if (size > LONGEST_SPELLING)
        return found;
    pthread_once(&indexed, build_index);
    for (size_t slot = first_slot(text, size); spellings[slot].text; slot = (slot + 1) % INDEX_SLOTS) {
        const struct spelling *entry = &spellings[slot];
        if (entry->size != size || !(entry->sources & sources) ||
            !(any_case ? same_but_for_case(entry->text, text, size) : !memcmp(entry->text, text, size)))
            continue;
        bool is_numpy_word = entry->sources & FROM_NUMPY_WORD;
        if (!found.numpy || is_numpy_word)
            found.numpy = entry->dtype;
        if (!found.torch || !is_numpy_word)
            found.torch = entry->dtype;
    }
    return found;
}

/* The exact spelling comes first, since `F4` is not `f4`. NumPy's single letters have no other case. */
static struct meanings find_in_any_case(const char *text, size_t size, unsigned sources)
{
    struct meanings found = find(text, size, sources, false);
    return found.numpy || size == 1 ? found : find(text, size, sources, true);
}

enum dtype dtype_from(enum naming naming, const char *name, size_t size)
{
    return find(name, size, 1U << naming, false).torch;
}

enum dtype dtype_from_onnx(int64_t number)
{
    pthread_once(&indexed, build_index);
    return number > 0 && number < ONNX_NUMBERS ? by_onnx_number[number] : DTYPE_UNKNOWN;
}

enum dtype dtype_from_shorthand(const char *text, size_t size)
{
    return find_in_any_case(text, size, FROM_SHORTHAND).torch;
}

/* ---- Reading any spelling ---- */

/* Text around a name that says whose name it is. */
static const struct qualifier {
    const char *before, *after;
    enum rules rules;
} qualifiers[] = {
    {"torch.cuda.", "Tensor", RULES_TORCH},
    {"torch.", "Tensor", RULES_TORCH},
    {"torch.", "", RULES_TORCH},
    {"np.dtypes.", "DType", RULES_NUMPY},
    {"numpy.dtypes.", "DType", RULES_NUMPY},
    {"np.dtype('", "')", RULES_NUMPY},
    {"np.", "", RULES_NUMPY},
    {"numpy.", "", RULES_NUMPY},
    {"jnp.", "", RULES_JAX},
    {"jax.numpy.", "", RULES_JAX},
    {"ml_dtypes.", "", RULES_JAX},
    {"dtype('", "')", RULES_NUMPY},
    {"dtype(", ")", RULES_NUMPY},
    {"<class '", "'>", RULES_NUMPY},
    /* ONNX, Core ML and Triton agree with PyTorch that `float` has 32 bits. */
    {"tensor(", ")", RULES_TORCH},
    {"onnx.TensorProto.", "", RULES_TORCH},
    {"TensorProto.", "", RULES_TORCH},
    {"types.", "", RULES_TORCH},
    {"tl.", "", RULES_TORCH},
    {"ArrayFeatureType.", "", RULES_TORCH},
    {"at::ScalarType::", "", RULES_TORCH},
    {"c10::ScalarType::", "", RULES_TORCH},
    {"c10::k", "", RULES_TORCH},
    {"at::k", "", RULES_TORCH},
    {"torch::k", "", RULES_TORCH},
};

struct word {
    const char *text;
    size_t size;
    enum rules rules;
};

static bool is_blank(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static struct word trimmed(struct word word)
{
    for (; word.size && is_blank(word.text[0]); word.size--)
        word.text++;
    while (word.size && is_blank(word.text[word.size - 1]))
        word.size--;
    return word;
}

/* Qualifiers nest in the order `<class 'numpy.float32'>` has them, so two rounds are enough. */
static struct word unqualified(struct word word)
{
    for (int round = 0; round < 2; round++)
        for (size_t i = 0; i < COUNT(qualifiers); i++) {
            const struct qualifier *qualifier = &qualifiers[i];
            size_t before = strlen(qualifier->before), after = strlen(qualifier->after);
            if (word.size > before + after && same_but_for_case(word.text, qualifier->before, before) &&
                !memcmp(word.text + word.size - after, qualifier->after, after)) {
                word = (struct word){word.text + before, word.size - before - after, qualifier->rules};
                break;
            }
        }
    return word;
}

/* A byte order, then one of NumPy's codes: `=f4`, `<d`, `<U12`. */
static enum dtype from_typestr(struct word word)
{
    if (word.size < 2 || !word.text[0] || !strchr("<>=|", word.text[0]))
        return DTYPE_UNKNOWN;
    const char *code = word.text + 1;
    size_t size = word.size - 1;
    if (code[0] == 'U' || code[0] == 'S')
        while (size > 1 && code[size - 1] >= '0' && code[size - 1] <= '9')
            size--;
    return size <= 3 ? find_in_any_case(code, size, FROM_NUMPY_WORD).numpy : DTYPE_UNKNOWN;
}

static _Noreturn void fail_unknown(struct context *ctx, const char *text, size_t size, struct word word)
{
    struct suggestion nearest = suggest_start(word.text, word.size);
    for (enum dtype dtype = DTYPE_UNKNOWN + 1; dtype < DTYPE_COUNT; dtype++)
        suggest_offer(&nearest, dtype_name(dtype));
    for (enum dtype dtype = DTYPE_UNKNOWN + 1; dtype < DTYPE_COUNT; dtype++)
        suggest_offer(&nearest, dtype_name_in(dtype, NAMING_SHORT));
    fail(ctx, "unknown dtype \"%.*s\"%s", size < 80 ? (int)size : 80, text,
         nearest.best ? suggest_phrase(ctx, &nearest) : "; write a name such as \"float32\"");
}

/* To NumPy, `f16` and `c32` count bytes, and so name its long doubles. */
static bool is_long_double(struct word word)
{
    return word.rules == RULES_NUMPY && word.size == 3 &&
           (!memcmp(word.text, "f16", 3) || !memcmp(word.text, "c32", 3));
}

enum dtype dtype_parse(struct context *ctx, const char *text, size_t size, enum rules rules)
{
    struct word word = {text, size, rules};
    struct meanings found = find(text, size, FROM_ANYWHERE, false);
    if (!found.numpy) {
        word = unqualified(trimmed(word));
        enum dtype coded = from_typestr(word);
        if (coded)
            return coded;
        found = find_in_any_case(word.text, word.size, FROM_ANYWHERE);
    }
    if (!found.numpy)
        fail_unknown(ctx, text, size, word);
    if (is_long_double(word))
        fail(ctx, "\"%.3s\" is a long double to NumPy, and its layout depends on the machine; for %d bits write \"%s\"",
             word.text, dtype_bits(found.torch), dtype_name(found.torch));
    if (found.numpy != found.torch && word.rules == RULES_NONE)
        fail(ctx, "\"%.*s\" is %s to NumPy and JAX, but %s to PyTorch; write one of those names, or give \"rules\"",
             (int)word.size, word.text, dtype_name(found.numpy), dtype_name(found.torch));
    return word.rules == RULES_TORCH ? found.torch : found.numpy;
}
