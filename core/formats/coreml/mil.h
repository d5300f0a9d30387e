/* formats/coreml/mil.h: the types of Core ML's intermediate language. */
#ifndef SHAPED_FORMATS_COREML_MIL_H
#define SHAPED_FORMATS_COREML_MIL_H

#include "formats/wire/protobuf.h"
#include "types/type.h"

/* A ValueType in its binary form. Fails if it is damaged, or is no type. */
const struct type *mil_read_type(struct context *ctx, struct proto value_type);

/* ---- The rules that hold in the JSON form too ---- */

/* Fails on a number that is not one of DataType's, and on 0. */
enum dtype mil_dtype(struct context *ctx, int64_t number);

/* The number of the DataType with this name, or -1. */
int64_t mil_dtype_number(const char *name);

struct mil_tensor {
    enum dtype dtype;
    int64_t rank;
    dim_vector dims; /* a variadic one is an untied run */
    bool has_attributes;
};

/* Fails on attributes, and on a rank that is negative or is not the number of dimensions. */
const struct type *mil_tensor_type(struct context *ctx, const struct mil_tensor *tensor);

/* A list whose length is a Dimension. */
const struct type *mil_list_type(struct context *ctx, const struct type *element, struct dim length);

/* For a ValueType with none of its members set. */
_Noreturn void mil_fail_empty(struct context *ctx);

#endif
