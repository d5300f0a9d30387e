/* formats/gguf/header.h: one GGUF file's metadata and list of tensors. */
#ifndef SHAPED_FORMATS_GGUF_HEADER_H
#define SHAPED_FORMATS_GGUF_HEADER_H

#include "formats/interface.h"
#include "formats/wire/stream.h"

#define GGUF_MAGIC "GGUF"

/* As the file numbers them. */
enum gguf_type {
    GGUF_U8,
    GGUF_I8,
    GGUF_U16,
    GGUF_I16,
    GGUF_U32,
    GGUF_I32,
    GGUF_F32,
    GGUF_BOOL,
    GGUF_STRING,
    GGUF_ARRAY,
    GGUF_U64,
    GGUF_I64,
    GGUF_F64,
    GGUF_TYPE_COUNT
};

/* Strings and arrays stay in the file until they are asked for. */
struct gguf_value {
    const char *key;
    enum gguf_type type; /* of an array's items */
    bool is_array;
    uint64_t count; /* 1 unless it is an array */
    uint64_t at;    /* where the first item is */
    uint64_t bits;  /* of one number */
};

struct gguf {
    const struct source *source;
    struct table values;
    entry_vector tensors; /* in the file's order, with the outermost dimension first */
};

/* Fails on whatever ggml's own reader refuses, and if a tensor's bytes are not all in the file. */
struct gguf gguf_read(struct context *ctx, const struct source *source);

/* NULL if the key is absent. */
static inline const struct gguf_value *gguf_find(struct context *ctx, const struct gguf *gguf, const char *key)
{
    return table_get_name(ctx, &gguf->values, key);
}

static inline bool gguf_is(const struct gguf_value *value, enum gguf_type type)
{
    return value && !value->is_array && value->type == type;
}

/* One item of an array of numbers, without its sign; or the number, if it is no array. */
uint64_t gguf_number(struct context *ctx, const struct gguf *gguf, const struct gguf_value *value, uint64_t index);

/* The key's string, cut at LIMIT_NAME; NULL if it is absent or of another type. */
const char *gguf_string(struct context *ctx, const struct gguf *gguf, const char *key);

/* The string that comes next, in scratch and cut at `most` bytes. */
const char *gguf_take_string(struct stream *in, size_t most);

/* "uint32", "an array of 3 float32". */
const char *gguf_type_text(struct context *ctx, const struct gguf_value *value);

#endif
