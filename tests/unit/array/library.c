/* Arrays through the public header: zeros and ones, slices, views, types and DLPack. */
#include "shaped/shaped.h"

#include <criterion/criterion.h>
#include <dlpack/dlpack.h>
#include <string.h>

static shaped_context *context;

static void start(void)
{
    context = shaped_context_new();
}

static void finish(void)
{
    shaped_context_free(context);
}

TestSuite(array, .init = start, .fini = finish);

#define EXPECT_REFUSED(call, words)                                                                                    \
    do {                                                                                                               \
        cr_expect_null(call);                                                                                          \
        cr_expect(strstr(shaped_error(context).message, words), "%s", shaped_error(context).message);                  \
    } while (0)

static const char *type_of(const shaped_array *array)
{
    const char *text = shaped_text(context, shaped_array_type(context, array));
    cr_assert(text, "%s", shaped_error(context).message);
    return text;
}

/* An int32 matrix whose elements count up from 0. */
static shaped_array *counting(int64_t rows, int64_t columns)
{
    shaped_array *array = shaped_array_zeros_2d(context, "int32", rows, columns);
    size_t count;
    int32_t *items = shaped_array_slice_mut(context, array, "int32", &count);
    for (size_t i = 0; i < count; i++)
        items[i] = (int32_t)i;
    return array;
}

static int32_t element_at(const shaped_array *array, int64_t row, int64_t column)
{
    shaped_layout layout;
    const int32_t *data = shaped_array_view(context, array, "int32", 2, &layout);
    return data[row * layout.strides[0] + column * layout.strides[1]];
}

Test(array, one_dimension_reads_and_writes_through_slices)
{
    shaped_array *zeros = shaped_array_zeros_1d(context, "f32", 5), *ones = shaped_array_ones_1d(context, "f64", 5);
    size_t count;
    float *written = shaped_array_slice_mut(context, zeros, "float32", &count);
    cr_assert_eq(count, 5);
    cr_expect_eq((uintptr_t)written % 256, 0);
    written[3] = 7;
    cr_expect_arr_eq(shaped_array_slice(context, zeros, "float32", &count), ((float[]){0, 0, 0, 7, 0}),
                     sizeof(float[5]));
    cr_expect_arr_eq(shaped_array_slice(context, ones, "float64", &count), ((double[]){1, 1, 1, 1, 1}),
                     sizeof(double[5]));
    EXPECT_REFUSED(shaped_array_slice(context, ones, "float32", &count),
                   "expected an array of float32, found one of float64");
    shaped_array_free(zeros);
    shaped_array_free(ones);
}

Test(array, two_dimensions_read_and_write_through_views)
{
    shaped_array *array = shaped_array_ones_2d(context, "int32", 2, 3);
    shaped_layout layout;
    int32_t *data = shaped_array_view_mut(context, array, "int32", 2, &layout);
    cr_expect_arr_eq(layout.sizes, ((int64_t[]){2, 3}), sizeof(int64_t[2]));
    data[layout.strides[0]] = 9;
    cr_expect_arr_eq(data, ((int32_t[]){1, 1, 1, 9, 1, 1}), sizeof(int32_t[6]));
    cr_expect_eq(element_at(array, 1, 0), 9);
    cr_expect_eq(shaped_array_view(context, array, "int32", -1, &layout), data);
    EXPECT_REFUSED(shaped_array_view(context, array, "int32", 1, &layout), "rank 1, found one of rank 2");
    cr_expect_str_eq(type_of(array), "i32[2,3]{strides=[3,1], device=cpu, requires_grad=False}");
    shaped_array_free(array);
}

Test(array, empty_and_scalar_arrays_have_slices)
{
    shaped_array *empty = shaped_array_ones_2d(context, "int8", 3, 0),
                 *scalar = shaped_array_ones(context, "int8", NULL, 0);
    size_t count = 9;
    cr_expect(shaped_array_slice(context, empty, "int8", &count) && count == 0);
    cr_expect(*(const int8_t *)shaped_array_slice(context, scalar, "int8", &count) == 1 && count == 1);
    shaped_array_free(empty);
    shaped_array_free(scalar);
}

/* Decodes each element from the format's own parameters. */
Test(array, a_float_one_is_one)
{
    static const struct {
        const char *dtype;
        size_t size;
        int fraction_bits, bias;
    } formats[] = {
        {"float4_e2m1fn", 1, 1, 1},    {"float6_e2m3fn", 1, 3, 1},    {"float6_e3m2fn", 1, 2, 3},
        {"float8_e3m4", 1, 4, 3},      {"float8_e4m3", 1, 3, 7},      {"float8_e4m3b11fnuz", 1, 3, 11},
        {"float8_e4m3fn", 1, 3, 7},    {"float8_e4m3fnuz", 1, 3, 8},  {"float8_e5m2", 1, 2, 15},
        {"float8_e5m2fnuz", 1, 2, 16}, {"float8_e8m0fnu", 1, 0, 127}, {"bfloat16", 2, 7, 127},
        {"float16", 2, 10, 15},        {"float32", 4, 23, 127},       {"float64", 8, 52, 1023},
        {"complex32", 4, 10, 15},      {"complex64", 8, 23, 127},
    };
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        shaped_array *array = shaped_array_ones_1d(context, formats[i].dtype, 7);
        size_t count;
        const char *bytes = shaped_array_slice(context, array, formats[i].dtype, &count);
        cr_assert(bytes, "%s", shaped_error(context).message);
        for (size_t at = 0; at < count; at++) {
            uint64_t bits = 0;
            memcpy(&bits, bytes + at * formats[i].size, formats[i].size);
            cr_expect_eq(bits, (uint64_t)formats[i].bias << formats[i].fraction_bits, "%s", formats[i].dtype);
        }
        shaped_array_free(array);
    }
}

Test(array, the_other_ones)
{
    static const struct {
        const char *dtype;
        size_t size;
        char bytes[16];
    } rows[] = {
        {"bool", 1, "\1"},
        {"uint1", 1, "\1"},
        {"int4", 1, "\1"},
        {"int16", 2, "\1"},
        {"uint64", 8, "\1"},
        {"float4_e2m1fn_x2", 1, "\x22"},
        {"complex128", 16, "\0\0\0\0\0\0\xf0\x3f"},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        shaped_array *array = shaped_array_ones_1d(context, rows[i].dtype, 3);
        size_t count;
        const char *bytes = shaped_array_slice(context, array, rows[i].dtype, &count);
        cr_expect_arr_eq(bytes + 2 * rows[i].size, rows[i].bytes, rows[i].size, "%s", rows[i].dtype);
        shaped_array_free(array);
    }
}

Test(array, what_cannot_exist_is_refused)
{
    EXPECT_REFUSED(shaped_array_ones_1d(context, "int1", 1), "int1 has no one");
    EXPECT_REFUSED(shaped_array_ones_1d(context, "bits8", 1), "bits8 has no one");
    EXPECT_REFUSED(shaped_array_ones_1d(context, "qint8", 1), "qint8 has no one");
    EXPECT_REFUSED(shaped_array_zeros_1d(context, "float8_e8m0fnu", 1), "float8_e8m0fnu has no zero");
    EXPECT_REFUSED(shaped_array_zeros_1d(context, "string", 1), "cannot hold string");
    EXPECT_REFUSED(shaped_array_zeros_2d(context, "f32", 2, -1), "dimension 1");
    EXPECT_REFUSED(shaped_array_zeros_2d(context, "f32", INT64_MAX, 2), "64 bits");
    EXPECT_REFUSED(shaped_array_zeros(context, "f32", (int64_t[65]){0}, 65), "rank limit");
    EXPECT_REFUSED(shaped_array_type(context, shaped_array_zeros_1d(context, "flaot32", 1)), "float32");
}

Test(array, views_share_a_buffer_that_outlives_its_first_array_and_context)
{
    shaped_array *whole = counting(3, 5), *odd = shaped_array_narrow(context, whole, 1, 1, 5, 2);
    shaped_array *turned = shaped_array_transpose(context, odd, 0, 1),
                 *row = shaped_array_narrow(context, whole, 0, 1, 2, INT64_MAX);
    size_t count;
    ((int32_t *)shaped_array_slice_mut(context, row, "int32", &count))[3] = -8;
    cr_expect_eq(count, 5);
    EXPECT_REFUSED(shaped_array_slice(context, odd, "int32", &count), "not contiguous");
    EXPECT_REFUSED(shaped_array_narrow(context, whole, 0, 1, 4, 1), "within 0..3, found 1..4");
    EXPECT_REFUSED(shaped_array_narrow(context, whole, 0, 0, 1, 0), "step");
    EXPECT_REFUSED(shaped_array_transpose(context, whole, 0, -1), "no axis -1");
    shaped_array_free(whole);
    shaped_array_free(odd);
    shaped_array_free(row);
    finish();
    start();
    cr_expect_str_eq(type_of(turned), "i32[2,3]{strides=[2,5], device=cpu, requires_grad=False}");
    cr_expect(element_at(turned, 0, 2) == 11 && element_at(turned, 1, 1) == -8);
    shaped_array_free(turned);
}

Test(array, export_copies_nothing_and_outlives_the_array)
{
    shaped_array *whole = counting(2, 3), *turned = shaped_array_transpose(context, whole, 0, 1);
    DLManagedTensor *managed = shaped_array_to_dlpack(context, turned);
    const DLTensor *tensor = &managed->dl_tensor;
    size_t count;
    cr_expect_eq(tensor->data, shaped_array_slice(context, whole, "int32", &count));
    shaped_array_free(whole);
    shaped_array_free(turned);
    cr_expect(tensor->device.device_type == kDLCPU && tensor->dtype.code == kDLInt && tensor->dtype.bits == 32);
    cr_expect(tensor->ndim == 2 && tensor->shape[0] == 3 && tensor->strides[1] == 3);
    cr_expect_eq(((int32_t *)tensor->data)[5], 5);
    managed->deleter(managed);

    shaped_array *nibbles = shaped_array_zeros_1d(context, "int4", 2);
    EXPECT_REFUSED(shaped_array_to_dlpack(context, nibbles), "int4 cannot be exchanged through DLPack");
    shaped_array_free(nibbles);
}

Test(array, dlpack_keeps_the_dtype_both_ways)
{
    static const char *const dtypes[] = {"uint8", "int64", "bfloat16", "float16", "float32", "complex32", "complex128"};
    for (size_t i = 0; i < sizeof dtypes / sizeof *dtypes; i++) {
        shaped_array *array = shaped_array_ones_2d(context, dtypes[i], 2, 3);
        shaped_array *back = shaped_array_from_dlpack(context, shaped_array_to_dlpack(context, array));
        cr_expect_str_eq(type_of(back), type_of(array));
        shaped_array_free(array);
        shaped_array_free(back);
    }
}

static void count_deletion(DLManagedTensor *managed)
{
    ++*(int *)managed->manager_ctx;
}

Test(array, import_deletes_once_after_the_last_view_and_never_on_failure)
{
    int32_t items[] = {0, 1, 2, 3, 4, 5};
    int deletions = 0;
    DLManagedTensor managed = {
        {items, {kDLCPU, 0}, 2, {kDLInt, 32, 1}, (int64_t[]){2, 3}, (int64_t[]){-3, 1}, sizeof(int32_t[3])},
        &deletions,
        count_deletion,
    };
    DLManagedTensor on_gpu = managed, vectors = managed, misaligned = managed;
    on_gpu.dl_tensor.device.device_type = kDLCUDA;
    vectors.dl_tensor.dtype.lanes = 4;
    misaligned.dl_tensor.byte_offset = 1;
    EXPECT_REFUSED(shaped_array_from_dlpack(context, &on_gpu), "on the CPU");
    EXPECT_REFUSED(shaped_array_from_dlpack(context, &vectors), "4 lanes");
    EXPECT_REFUSED(shaped_array_from_dlpack(context, &misaligned), "not aligned");

    shaped_array *flipped = shaped_array_from_dlpack(context, &managed);
    shaped_array *last = shaped_array_narrow(context, flipped, 0, 1, 2, 1);
    cr_expect_str_eq(type_of(flipped), "i32[2,3]{device=cpu, requires_grad=False}");
    shaped_array_free(flipped);
    items[2] = 20;
    cr_expect(element_at(last, 0, 2) == 20 && deletions == 0);
    shaped_array_free(last);
    cr_expect_eq(deletions, 1);
}

Test(array, import_needs_no_strides_deleter_or_data_for_no_elements)
{
    DLManagedTensor managed = {{NULL, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, (int64_t[]){0, 3}}};
    shaped_array *array = shaped_array_from_dlpack(context, &managed);
    size_t count;
    cr_expect(shaped_array_slice(context, array, "f32", &count) && count == 0);
    cr_expect_str_eq(type_of(array), "f32[0,3]{strides=[3,1], device=cpu, requires_grad=False}");
    shaped_array_free(array);
}
