/* types/signature.h: an ATen schema or a Python `def` line, as data. */
#ifndef SHAPED_TYPES_SIGNATURE_H
#define SHAPED_TYPES_SIGNATURE_H

#include "types/type.h"

enum constant_kind {
    CONSTANT_NONE,
    CONSTANT_BOOL,
    CONSTANT_INT,
    CONSTANT_FLOAT,
    CONSTANT_STRING,
    CONSTANT_LIST,
    CONSTANT_OTHER, /* known by its text alone: `1j`, `jnp.float32`, `...` */
};

/* A parameter's default. A schema holds it as PyTorch does: that of `int[2] padding=0` is a list of two, and
 * `contiguous_format` is its number. */
struct constant {
    enum constant_kind kind;
    const char *text; /* as the signature prints it */
    int64_t integer;  /* also a boolean */
    double real;
    const char *string;
    size_t count;
    const struct constant *items;
};

enum passing { PASS_EITHER, PASS_POSITIONAL, PASS_KEYWORD, PASS_REST, PASS_REST_KEYWORDS };

/* A parameter or a result. */
struct parameter {
    const char *name; /* NULL for a result without one */
    const struct type *type;
    enum passing passing;
    const struct constant *fallback; /* the default, or NULL */

    /* A schema's alias annotations, or NULL. They stand as in the type, less its names, lengths and `?`:
     * "(a!)" for `Tensor(a!)?` and `t[](a!)`, "(a)[]" for `Tensor(a)[]`, "(a)[](b -> *)" for `t(a)[](b -> *)`. */
    const char *alias;
    bool writes;
};

/* The class that stands for Python's `Callable`. */
#define CALLABLE_CLASS "typing.Callable"

enum dialect { DIALECT_SCHEMA, DIALECT_PYTHON };

/* Interned like a type: the same signature in one context is one pointer, and lives until context_forget().
 * Its strings are its own, so compare them with strcmp(). A `def` has one result, `Any` unless it says otherwise. */
struct signature {
    enum dialect dialect;
    const char *name;     /* "aten::add" */
    const char *overload; /* "Tensor", or "" */
    size_t parameter_count, return_count;
    const struct parameter *parameters, *returns;
    bool open_parameters, open_returns; /* a schema's `...` */
    unsigned traits;                    /* of all its types */
    struct rendering *rendering;        /* signature_text()'s */
};

/* Returns the interned signature equal to `draft`, whose memory may be scratch. Its last two fields are not read. */
const struct signature *signature_intern(struct context *ctx, const struct signature *draft);

/* The signature in its own dialect. It parses back to the same signature, and lives as long. */
const char *signature_text(struct context *ctx, const struct signature *signature);

/* One parameter as the signature prints it, in scratch: "Tensor(a!) out", "*rest: int". */
const char *parameter_text(struct context *ctx, const struct parameter *parameter, enum dialect dialect);

typedef VECTOR(const struct signature *) signature_vector;

#endif
