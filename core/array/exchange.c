/* array/exchange.c: DLPack's dtype codes, and who frees what. */
#include "array/exchange.h"

#include <dlpack/dlpack.h>
#include <stdlib.h>

/* Booleans came with DLPack 0.8, and 8-bit floats with 1.1. */
#ifdef DLPACK_MAJOR_VERSION
#define DLPACK_RELEASE (DLPACK_MAJOR_VERSION * 100 + DLPACK_MINOR_VERSION * 10)
#else
#define DLPACK_RELEASE DLPACK_VERSION
#endif

/* Dtypes under 8 bits are absent: DLPack packs them, and an array does not. */
static const struct {
    enum dtype dtype;
    DLDataTypeCode code;
} codes[] = {
    {DTYPE_INT8, kDLInt},
    {DTYPE_INT16, kDLInt},
    {DTYPE_INT32, kDLInt},
    {DTYPE_INT64, kDLInt},
    {DTYPE_UINT8, kDLUInt},
    {DTYPE_UINT16, kDLUInt},
    {DTYPE_UINT32, kDLUInt},
    {DTYPE_UINT64, kDLUInt},
    {DTYPE_BFLOAT16, kDLBfloat},
    {DTYPE_FLOAT16, kDLFloat},
    {DTYPE_FLOAT32, kDLFloat},
    {DTYPE_FLOAT64, kDLFloat},
    {DTYPE_COMPLEX32, kDLComplex},
    {DTYPE_COMPLEX64, kDLComplex},
    {DTYPE_COMPLEX128, kDLComplex},
#if DLPACK_RELEASE >= 80
    {DTYPE_BOOL, kDLBool},
#endif
#if DLPACK_RELEASE >= 110
    {DTYPE_FLOAT8_E3M4, kDLFloat8_e3m4},
    {DTYPE_FLOAT8_E4M3, kDLFloat8_e4m3},
    {DTYPE_FLOAT8_E4M3B11FNUZ, kDLFloat8_e4m3b11fnuz},
    {DTYPE_FLOAT8_E4M3FN, kDLFloat8_e4m3fn},
    {DTYPE_FLOAT8_E4M3FNUZ, kDLFloat8_e4m3fnuz},
    {DTYPE_FLOAT8_E5M2, kDLFloat8_e5m2},
    {DTYPE_FLOAT8_E5M2FNUZ, kDLFloat8_e5m2fnuz},
    {DTYPE_FLOAT8_E8M0FNU, kDLFloat8_e8m0fnu},
#endif
};

static DLDataType code_of(struct context *ctx, enum dtype dtype)
{
    for (size_t i = 0; i < COUNT(codes); i++)
        if (codes[i].dtype == dtype)
            return (DLDataType){(uint8_t)codes[i].code, (uint8_t)dtype_bits(dtype), 1};
    fail(ctx, "%s cannot be exchanged through DLPack %d.%d", dtype_name(dtype), DLPACK_RELEASE / 100,
         DLPACK_RELEASE / 10 % 10);
}

static enum dtype dtype_of(struct context *ctx, DLDataType type)
{
    for (size_t i = 0; i < COUNT(codes); i++)
        if (codes[i].code == type.code && dtype_bits(codes[i].dtype) == type.bits && type.lanes == 1)
            return codes[i].dtype;
    fail(ctx, "no dtype is exchanged through DLPack %d.%d as code %d with %d bits and %d lanes", DLPACK_RELEASE / 100,
         DLPACK_RELEASE / 10 % 10, type.code, type.bits, type.lanes);
}

static void delete_exported(DLManagedTensor *managed)
{
    array_free(managed->manager_ctx);
    free(managed);
}

DLManagedTensor *array_to_dlpack(struct context *ctx, const struct array *array)
{
    DLDataType dtype = code_of(ctx, array->dtype);
    struct array *shared = array_share(ctx, array);
    DLManagedTensor *managed = malloc(sizeof *managed);
    if (!managed) {
        array_free(shared);
        fail_memory(ctx);
    }
    /* The offset is in the pointer, since some frameworks overlook `byte_offset`. */
    *managed = (DLManagedTensor){
        .dl_tensor = {shared->data, {kDLCPU, 0}, shared->rank, dtype, shared->shape, shared->strides, 0},
        .manager_ctx = shared,
        .deleter = delete_exported,
    };
    return managed;
}

static void delete_imported(void *owner)
{
    DLManagedTensor *managed = owner;
    if (managed->deleter)
        managed->deleter(managed);
}

struct array *array_from_dlpack(struct context *ctx, DLManagedTensor *managed)
{
    const DLTensor *tensor = &managed->dl_tensor;
    if (tensor->device.device_type != kDLCPU)
        fail(ctx, "expected a DLPack tensor on the CPU, found one on device type %d", (int)tensor->device.device_type);
    if (tensor->ndim < 0 || (tensor->ndim && !tensor->shape))
        fail(ctx, "the DLPack tensor has no shape");
    struct array array;
    int64_t size = array_describe(ctx, &array, dtype_of(ctx, tensor->dtype), tensor->shape, (size_t)tensor->ndim);
    if (tensor->strides)
        memcpy(array.strides, tensor->strides, (size_t)array.rank * sizeof *array.strides);
    if (size && !tensor->data)
        fail(ctx, "the DLPack tensor has elements but no data");
    array.data = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL;
    size_t alignment = element_size(ctx, array.dtype) / (tensor->dtype.code == kDLComplex ? 2 : 1);
    if (size && (uintptr_t)array.data % alignment)
        fail(ctx, "the DLPack tensor's data is not aligned to the %zu bytes that %s needs", alignment,
             dtype_name(array.dtype));
    return array_adopt(ctx, &array, delete_imported, managed);
}
