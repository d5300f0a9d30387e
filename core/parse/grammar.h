/* parse/grammar.h: the productions that the parsers' files share. Each reads from where the scanner rests. */
#ifndef SHAPED_PARSE_GRAMMAR_H
#define SHAPED_PARSE_GRAMMAR_H

#include "base/suggest.h"
#include "parse/parse.h"
#include "parse/scan.h"
#include "tensor/sharding.h"
#include "types/protocol.h"

typedef VECTOR(struct parameter) parameter_vector;

/* ---- parse.c ---- */

/* A signature in either dialect, which is all of the text. */
const struct signature *take_signature(struct scanner *in);

/* ---- dim.c ---- */

/* A size, an expression or a run. -1 is an unknown size. */
struct dim take_shape_entry(struct scanner *in);

/* Adds to a shape. Fails past LIMIT_RANK. */
void append_size(struct scanner *in, dim_vector *shape, struct dim dim);

/* Dimensions in square or round brackets. */
dim_vector take_dims(struct scanner *in);

/* `([2, 3])`, which follows `torch.Size`. */
dim_vector take_size_arguments(struct scanner *in);

/* ---- type.c ---- */

const struct type *take_type(struct scanner *in);

/* The same, keeping a schema's alias annotations: sets `type`, `alias` and `writes`. */
void take_parameter_type(struct scanner *in, struct parameter *parameter);

/* ---- keyword.c ---- */

enum keyword_form {
    WORD_PLAIN,      /* `kind` alone */
    WORD_TENSOR,     /* which sizes or properties may follow */
    WORD_GENERIC,    /* `kind`, of the arguments in brackets */
    WORD_BUILTIN,    /* `list` and `tuple`, whose brackets may instead be a schema's list suffix */
    WORD_NOMINAL,    /* `kind`, with a name and a body */
    WORD_ANNOTATED,  /* its first argument */
    WORD_ARRAY_LIKE, /* a tensor or a Python scalar */
    WORD_SIZE,       /* torch.Size */
};

struct keyword {
    const char *spelling;
    size_t size;
    enum keyword_form form;
    enum kind kind;
};

/* The word without a module that people write before types: `Optional` for `typing.Optional`. */
struct word without_module(struct word path);

/* The row of a word that starts a type, or NULL. */
const struct keyword *keyword_find(struct word path);

void suggest_keywords(struct suggestion *nearest);

/* ---- alias.c ---- */

/* As take_tensor(), for `DTypeLike`, `Callable` and other names that stand for a type. */
const struct type *take_aliased_type(struct scanner *in, struct word path);

/* ---- nominal.c ---- */

/* What follows `NamedTuple`, `Enum`, `Class`, `Interface`, `Function` or `TypeVar`. */
const struct type *take_nominal(struct scanner *in, enum kind kind);

/* ---- tensor.c ---- */

/* The tensor whose dtype is the word just read; or NULL, with nothing more taken, if that starts none. */
const struct type *take_tensor(struct scanner *in, struct word head);

/* What follows `Tensor`: perhaps TorchScript's sizes, perhaps properties. */
const struct type *take_untyped_tensor(struct scanner *in);

/* Offers the words that start a tensor when the bracket that comes next follows them. */
void suggest_tensor_heads(const struct scanner *in, struct suggestion *nearest);

/* ---- jaxtyping.c ---- */

/* The shape after a dtype, with any sharding as JAX prints it. */
void take_sharded_shape(struct scanner *in, struct tensor *tensor);

/* As take_tensor(), for `key<fry>[4]` and `float0[3]`. Each is a named tuple of one tensor, so no array passes for it.
 */
const struct type *take_jax_opaque(struct scanner *in, struct word name);

/* As take_tensor(), for `Float32[Array, "batch 3"]`. */
const struct type *take_jaxtyping(struct scanner *in, struct word head);

/* ---- schema.c and python.c ---- */

const struct signature *take_schema(struct scanner *in);
const struct signature *take_def(struct scanner *in);

/* Whether a `def` comes next, perhaps after comments and decorators. */
bool def_follows(const struct scanner *in);

/* Any Python expression, up to a comma or closing bracket that is not its own. Returns it on one line. */
const char *take_python_expression(struct scanner *in);

/* ---- constant.c ---- */

const struct constant *take_schema_default(struct scanner *in, const struct type *type);
const struct constant *take_python_default(struct scanner *in);

#endif
