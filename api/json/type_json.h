/* api/json/type_json.h: types, dimensions and signatures in requests and in answers. */
#ifndef SHAPED_API_JSON_TYPE_JSON_H
#define SHAPED_API_JSON_TYPE_JSON_H

#include "api/request.h"
#include "formats/interface.h"
#include "types/signature.h"

/* ---- Reading, under the request's rules. A fault points at the innermost field. ---- */

/* An object with a `kind`, a string in any notation, or a wrapper. */
const struct type *read_type(struct request *request, struct field field);

/* An array of types, in scratch. */
const struct type *const *read_types(struct request *request, struct field field, size_t *count);

/* The type that TorchScript infers for a JSON value. */
const struct type *read_value_type(struct request *request, struct field field);

/* The object form of a tensor. */
const struct type *read_tensor_type(struct request *request, struct field field);

/* A size, `null` or -1, an expression, a range or a run. */
struct dim read_dim(struct request *request, struct field field);

/* An array of dimensions, or a string such as "torch.Size([2, 3])". */
struct shape read_shape(struct request *request, struct field field);

enum dtype read_dtype(struct request *request, struct field field);
const struct signature *read_signature(struct request *request, struct field field);

/* ---- Writing; `key` is as in api/json/answer.h. What is written reads back as the same. ---- */

/* The object form. */
void put_type(struct text *out, const char *key, const struct type *type);

/* The members `type` and `text`. */
void put_type_and_text(struct text *out, const struct type *type);

/* One that holds a fresh name is `null`. An expression does not repeat the ranges of its names. */
void put_dim(struct text *out, const char *key, struct dim dim);
void put_dims(struct text *out, const char *key, const struct dim *dims, int count);

void put_stride_properties(struct text *out, const char *key, const struct stride_property *properties, int count);

#endif
