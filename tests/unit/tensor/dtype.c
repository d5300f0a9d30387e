/* Every name in the dtype table reads back, and spellings follow the rules. */
#include "tensor/dtype.h"

#include "tests/unit/support.h"

static enum dtype parsed(struct context *ctx, const char *text, enum rules rules)
{
    return dtype_parse(ctx, text, strlen(text), rules);
}

ENGINE_TEST(dtype, every_name_reads_back)
{
    for (enum dtype dtype = DTYPE_BOOL; dtype < DTYPE_COUNT; dtype++) {
        for (enum rules rules = RULES_NONE; rules <= RULES_NUMPY; rules++)
            cr_assert_eq(parsed(ctx, dtype_name(dtype), rules), dtype, "%s", dtype_name(dtype));
        for (enum naming naming = 0; naming < NAMING_COUNT; naming++) {
            const char *name = dtype_name_in(dtype, naming);
            if (!name)
                continue;
            cr_assert_eq(dtype_from(naming, name, strlen(name)), dtype, "%s", name);
            cr_assert_eq(parsed(ctx, name, naming == NAMING_SHORT ? RULES_TORCH : RULES_NONE), dtype, "%s", name);
        }
        const char *brief = dtype_name_in(dtype, NAMING_SHORT);
        cr_assert_eq(dtype_from_shorthand(brief, strlen(brief)), dtype, "%s", brief);
    }
}

ENGINE_TEST(dtype, spellings_as_people_type_them)
{
    static const char *const spellings[] = {
        " float32\r\n",
        "Float32",
        "FP32",
        "Torch.Float32",
        "tensor(float)",
        "TYPE_FP32",
        "type_fp32",
        ">f4",
        "<f",
        "dtype('float32')",
        "np.dtype('<f4')",
        "<class 'numpy.float32'>",
        "<class 'jax.numpy.float32'>",
        "onnx.TensorProto.FLOAT",
        "tl.float32",
        "types.fp32",
        "at::kFloat",
        "torch::kFloat32",
    };
    for (size_t i = 0; i < COUNT(spellings); i++)
        for (enum rules rules = RULES_NONE; rules <= RULES_NUMPY; rules++)
            cr_expect_eq(parsed(ctx, spellings[i], rules), DTYPE_FLOAT32, "%s", spellings[i]);
    cr_expect_eq(parsed(ctx, "<U12", RULES_NONE), DTYPE_STRING);
    cr_expect_eq(parsed(ctx, "INT", RULES_NUMPY), DTYPE_INT64);
    cr_expect_eq(parsed(ctx, "INT", RULES_TORCH), DTYPE_INT32);
}

ENGINE_TEST(dtype, letter_case_decides_where_frameworks_use_it)
{
    cr_expect_eq(parsed(ctx, "F4", RULES_NONE), DTYPE_FLOAT4_E2M1FN);
    cr_expect_eq(parsed(ctx, "f4", RULES_NONE), DTYPE_FLOAT32);
    cr_expect_eq(parsed(ctx, "F8_E4M3", RULES_NONE), DTYPE_FLOAT8_E4M3FN);
    cr_expect_eq(parsed(ctx, "f8_e4m3", RULES_NONE), DTYPE_FLOAT8_E4M3);
    cr_expect_eq(parsed(ctx, "F", RULES_NONE), DTYPE_COMPLEX64);
}

Test(dtype, shorthand_counts_bits_and_leaves_other_words_alone)
{
    cr_expect_eq(dtype_from_shorthand("i8", 2), DTYPE_INT8);
    cr_expect_eq(dtype_from_shorthand("Bf16", 4), DTYPE_BFLOAT16);
    static const char *const others[] = {"float", "Float", "int", "complex", "str", "d", "c8", "List", ""};
    for (size_t i = 0; i < COUNT(others); i++)
        cr_expect_eq(dtype_from_shorthand(others[i], strlen(others[i])), DTYPE_UNKNOWN, "%s", others[i]);
}

Test(dtype, onnx_numbers)
{
    cr_expect_eq(dtype_from_onnx(1), DTYPE_FLOAT32);
    cr_expect_eq(dtype_from_onnx(26), DTYPE_INT2);
    for (int64_t number = -2; number < 40; number++)
        cr_expect_eq(dtype_from_onnx(number) != DTYPE_UNKNOWN, number >= 1 && number <= 26);
}
