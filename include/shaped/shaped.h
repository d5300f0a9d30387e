/* shaped/shaped.h: libshaped, the type and shape checker as a C library.
 *
 * Threads. One thread at a time may use a context, and each thread may have its own. Nothing is process-wide.
 *
 * Lifetime. Types, signatures and the strings read from them live until their context is cleared or freed, and must
 * not be given to another context. Types are immutable, and identical types are one pointer.
 *
 * Failure. A function that fails returns NULL or SHAPED_FAILED, and shaped_error() says why. A function that takes a
 * context and is given a NULL type fails and keeps that error, so calls may be nested and checked once. Those that take
 * no context never fail, and need a type or signature that is not NULL. */
#ifndef SHAPED_SHAPED_H
#define SHAPED_SHAPED_H

#include "version.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SHAPED_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef struct shaped_context shaped_context;
typedef struct shaped_type shaped_type;
typedef struct shaped_signature shaped_signature;

/* The values are the command's exit codes. Always compare a verdict: yes is 0. */
typedef enum shaped_verdict { SHAPED_YES = 0, SHAPED_NO = 1, SHAPED_FAILED = 2, SHAPED_UNKNOWN = 3 } shaped_verdict;

/* ---- Contexts and errors ---- */

/* Of the library in use, as SHAPED_VERSION_TEXT and SHAPED_VERSION_NUMBER are of the headers. */
SHAPED_API const char *shaped_version(void);
SHAPED_API long shaped_version_number(void);

/* Returns NULL if memory is short. */
SHAPED_API shaped_context *shaped_context_new(void);
SHAPED_API void shaped_context_free(shaped_context *context);

/* Gives back the memory of all the context's types and signatures, and forgets its error. */
SHAPED_API void shaped_context_clear(shaped_context *context);

typedef enum shaped_error_code {
    SHAPED_ERROR_NONE = 0,
    SHAPED_ERROR_INVALID = 1, /* an argument is wrong */
    SHAPED_ERROR_LIMIT = 2,   /* an argument passes a limit */
    SHAPED_ERROR_MEMORY = 3   /* the system refused memory */
} shaped_error_code;

typedef struct shaped_error_info {
    shaped_error_code code;
    const char *message; /* never NULL; it lives until the next failure */
    size_t column;       /* in the text that was parsed, from 1; 0 if there is none */
} shaped_error_info;

/* The latest failure. A later success does not clear it. */
SHAPED_API shaped_error_info shaped_error(const shaped_context *context);

/* ---- Text ---- */

/* A type in any string notation: "List[int]", "Tensor?", "Float(2, 3)", "f32[batch,3]". */
SHAPED_API const shaped_type *shaped_parse_type(shaped_context *context, const char *text);

/* What libtorch's getTypePtr<T>() gives for a C++ spelling, or getFakeTypePtr<T>() if `fake`. */
SHAPED_API const shaped_type *shaped_parse_cpp_type(shaped_context *context, const char *text, bool fake);

/* The text that parses back to the same type, and TorchScript's two spellings. */
SHAPED_API const char *shaped_text(shaped_context *context, const shaped_type *type);
SHAPED_API const char *shaped_annotation(shaped_context *context, const shaped_type *type);
SHAPED_API const char *shaped_schema_text(shaped_context *context, const shaped_type *type);

/* ---- Constructors ---- */

typedef enum shaped_kind {
    /* Kinds without fields. */
    SHAPED_KIND_ANY = 0,
    SHAPED_KIND_NONE = 1,
    SHAPED_KIND_BOOL = 2,
    SHAPED_KIND_INT = 3,
    SHAPED_KIND_FLOAT = 4,
    SHAPED_KIND_COMPLEX = 5,
    SHAPED_KIND_NUMBER = 6,
    SHAPED_KIND_STR = 7,
    SHAPED_KIND_SYMINT = 8,
    SHAPED_KIND_SYMFLOAT = 9,
    SHAPED_KIND_SYMBOOL = 10,
    SHAPED_KIND_DEVICE = 11,
    SHAPED_KIND_STREAM = 12,
    SHAPED_KIND_STORAGE = 13,
    SHAPED_KIND_GENERATOR = 14,
    SHAPED_KIND_QUANTIZER = 15,
    SHAPED_KIND_QSCHEME = 16,
    SHAPED_KIND_LAYOUT = 17,
    SHAPED_KIND_SCALAR_TYPE = 18,
    SHAPED_KIND_MEMORY_FORMAT = 19,
    SHAPED_KIND_CAPSULE = 20,
    SHAPED_KIND_PYOBJECT = 21,
    SHAPED_KIND_ANY_LIST = 22,
    SHAPED_KIND_ANY_TUPLE = 23,
    SHAPED_KIND_ANY_ENUM = 24,
    SHAPED_KIND_ANY_CLASS = 25,
    /* Kinds with one element. */
    SHAPED_KIND_OPTIONAL = 26,
    SHAPED_KIND_FUTURE = 27,
    SHAPED_KIND_AWAIT = 28,
    SHAPED_KIND_RREF = 29,
    SHAPED_KIND_SEQUENCE = 30,
    SHAPED_KIND_STATE = 31,
    SHAPED_KIND_LIST = 32,
    /* The rest. */
    SHAPED_KIND_DICT = 33,
    SHAPED_KIND_TUPLE = 34,
    SHAPED_KIND_UNION = 35,
    SHAPED_KIND_VAR = 36,
    SHAPED_KIND_LITERAL = 37,
    SHAPED_KIND_ENUM = 38,
    SHAPED_KIND_CLASS = 39,
    SHAPED_KIND_INTERFACE = 40,
    SHAPED_KIND_FUNCTION = 41,
    SHAPED_KIND_TENSOR = 42,
    SHAPED_KIND_ITERABLE = 43,
    SHAPED_KIND_MAPPING = 44,
    SHAPED_KIND_CALLABLE = 45 /* its parts are its parameters, and then its result */
} shaped_kind;

/* The type of a kind without fields, or `Tensor` for SHAPED_KIND_TENSOR; otherwise NULL. It suits every context. */
SHAPED_API const shaped_type *shaped_plain(shaped_kind kind);

/* `kind` is one of those with one element. */
SHAPED_API const shaped_type *shaped_wrap(shaped_context *context, shaped_kind kind, const shaped_type *element);

/* `length` is -1 for any. */
SHAPED_API const shaped_type *shaped_list(shaped_context *context, const shaped_type *element, int64_t length);
SHAPED_API const shaped_type *shaped_dict(shaped_context *context, const shaped_type *key, const shaped_type *value);
SHAPED_API const shaped_type *shaped_tuple(shaped_context *context, const shaped_type *const *elements, size_t count);

/* tuple[element, ...] */
SHAPED_API const shaped_type *shaped_open_tuple(shaped_context *context, const shaped_type *element);
SHAPED_API const shaped_type *shaped_named_tuple(shaped_context *context, const char *name, const char *const *fields,
                                                 const shaped_type *const *elements, size_t count);

/* Members are flattened, ordered and dropped where another covers them, so the result may be of any kind. */
SHAPED_API const shaped_type *shaped_union(shaped_context *context, const shaped_type *const *members, size_t count);
SHAPED_API const shaped_type *shaped_var(shaped_context *context, const char *name);
SHAPED_API const shaped_type *shaped_literal_bool(shaped_context *context, bool value);
SHAPED_API const shaped_type *shaped_literal_int(shaped_context *context, int64_t value);
SHAPED_API const shaped_type *shaped_literal_str(shaped_context *context, const char *value);
SHAPED_API const shaped_type *shaped_enum(shaped_context *context, const char *name, const shaped_type *value,
                                          const char *const *members, size_t count);

/* An interface has no attributes. Methods leave out `self`. */
typedef struct shaped_body {
    size_t attribute_count;
    const char *const *attribute_names;
    const shaped_type *const *attributes;
    size_t method_count;
    const shaped_signature *const *methods;
    bool is_module;
} shaped_body;

/* `body` may be NULL for an empty one. */
SHAPED_API const shaped_type *shaped_class(shaped_context *context, const char *name, const shaped_body *body);
SHAPED_API const shaped_type *shaped_interface(shaped_context *context, const char *name, const shaped_body *body);
SHAPED_API const shaped_type *shaped_function(shaped_context *context, const char *name,
                                              const shaped_signature *signature);

/* `dtype` is a name such as "float32", or NULL if unknown. A size of -1 is unknown, and so is a rank of -1. */
SHAPED_API const shaped_type *shaped_tensor(shaped_context *context, const char *dtype, const int64_t *sizes, int rank);

/* The same type over shaped_part_count() other parts. */
SHAPED_API const shaped_type *shaped_with_parts(shaped_context *context, const shaped_type *type,
                                                const shaped_type *const *parts);

/* The type with every defined tensor as plain `Tensor`. */
SHAPED_API const shaped_type *shaped_unshaped(shaped_context *context, const shaped_type *type);

/* ---- Accessors. One that does not apply to the kind or the index gives NULL, -1, 0 or false. ---- */

SHAPED_API shaped_kind shaped_kind_of(const shaped_type *type);

/* As in JSON: "any_list". */
SHAPED_API const char *shaped_kind_name(shaped_kind kind);

/* Of a variable, named tuple, enum, class, interface or function. */
SHAPED_API const char *shaped_name(const shaped_type *type);

/* The element; a dict's key and value; a tuple's elements; a union's members; an enum's value; a class's attributes.
 * A union that holds None is the optional of the rest. */
SHAPED_API size_t shaped_part_count(const shaped_type *type);
SHAPED_API const shaped_type *shaped_part(const shaped_type *type, size_t index);

/* A named tuple's fields, an enum's members, or the names of a class's attributes. */
SHAPED_API size_t shaped_label_count(const shaped_type *type);
SHAPED_API const char *shaped_label(const shaped_type *type, size_t index);

/* The methods of a class or an interface, sorted by name, or a function's one signature. */
SHAPED_API size_t shaped_method_count(const shaped_type *type);
SHAPED_API const shaped_signature *shaped_method(const shaped_type *type, size_t index);

/* Of a list or a tuple; -1 if it may be any. */
SHAPED_API int64_t shaped_length(const shaped_type *type);
SHAPED_API bool shaped_is_module(const shaped_type *type);
SHAPED_API bool shaped_has_free_variables(const shaped_type *type);
SHAPED_API bool shaped_contains_any(const shaped_type *type);

typedef struct shaped_literal {
    shaped_kind kind;   /* bool, int or str; SHAPED_KIND_ANY if the type is no literal */
    int64_t number;     /* for the first two */
    const char *string; /* for the third */
} shaped_literal;

SHAPED_API shaped_literal shaped_literal_of(const shaped_type *type);

/* ---- Tensors ---- */

typedef enum shaped_memory_format {
    SHAPED_CONTIGUOUS = 0,
    SHAPED_CHANNELS_LAST = 1,
    SHAPED_CHANNELS_LAST_3D = 2
} shaped_memory_format;

/* One entry of PyTorch's list, which runs from the fastest dimension to the slowest. -1 is unknown. */
typedef struct shaped_stride_property {
    int index;
    shaped_verdict contiguous;
    int64_t stride;
} shaped_stride_property;

/* A number that is unknown or symbolic is -1, and a name that is unknown is NULL. */
typedef struct shaped_tensor_info {
    const char *dtype, *device;
    int rank;
    int64_t numel, nbytes, storage_nbytes;
    shaped_verdict requires_grad, undefined, contiguous, channels_last, channels_last_3d, dense;
    bool weak, inferred, complete, summarized;
} shaped_tensor_info;

/* Fills `*info` and returns SHAPED_YES. Fails if the type is no tensor, or if a size overflows 64 bits. */
SHAPED_API shaped_verdict shaped_describe_tensor(shaped_context *context, const shaped_type *tensor,
                                                 shaped_tensor_info *info);

/* The entries of the shape, of which a run such as `*batch` is one; -1 if there is no shape. */
SHAPED_API int shaped_dim_count(const shaped_type *tensor);

/* -1 unless it is a known number. Strides count elements. */
SHAPED_API int64_t shaped_size(const shaped_type *tensor, int dimension);
SHAPED_API int64_t shaped_stride(const shaped_type *tensor, int dimension);

/* Any entry of the shape, as shaped_with_symbolic_shape() reads it: "3", "?", "batch", "(h + 1)//2". */
SHAPED_API const char *shaped_dim_text(shaped_context *context, const shaped_type *tensor, int dimension);

/* Fills one property for each dimension and returns SHAPED_YES, or returns SHAPED_UNKNOWN if nothing is known. */
SHAPED_API shaped_verdict shaped_stride_properties(shaped_context *context, const shaped_type *tensor,
                                                   shaped_stride_property *properties);

/* Edits. Each returns another tensor type, and NULL, -1 or SHAPED_UNKNOWN makes the field unknown. */
SHAPED_API const shaped_type *shaped_with_dtype(shaped_context *context, const shaped_type *tensor, const char *dtype);
SHAPED_API const shaped_type *shaped_with_device(shaped_context *context, const shaped_type *tensor,
                                                 const char *device);
SHAPED_API const shaped_type *shaped_with_requires_grad(shaped_context *context, const shaped_type *tensor,
                                                        shaped_verdict requires_grad);
SHAPED_API const shaped_type *shaped_with_undefined(shaped_context *context, const shaped_type *tensor,
                                                    shaped_verdict undefined);
SHAPED_API const shaped_type *shaped_with_weak(shaped_context *context, const shaped_type *tensor, bool weak);

/* These two leave every size and stride unknown. */
SHAPED_API const shaped_type *shaped_with_rank(shaped_context *context, const shaped_type *tensor, int rank);
SHAPED_API const shaped_type *shaped_dimensioned_only(shaped_context *context, const shaped_type *tensor);

/* With contiguous strides. */
SHAPED_API const shaped_type *shaped_with_sizes(shaped_context *context, const shaped_type *tensor,
                                                const int64_t *sizes, int rank);
SHAPED_API const shaped_type *shaped_with_sizes_strides(shaped_context *context, const shaped_type *tensor,
                                                        const int64_t *sizes, const int64_t *strides, int rank);

/* The stride properties stay if the rank does. */
SHAPED_API const shaped_type *shaped_with_symbolic_shape(shaped_context *context, const shaped_type *tensor,
                                                         const char *const *dims, int count);

/* One for each dimension. They replace the strides. */
SHAPED_API const shaped_type *shaped_with_stride_properties(shaped_context *context, const shaped_type *tensor,
                                                            const shaped_stride_property *properties);
SHAPED_API const shaped_type *shaped_with_memory_format(shaped_context *context, const shaped_type *tensor,
                                                        shaped_memory_format format);

/* ---- Relations ---- */

/* Why a verdict is SHAPED_NO or SHAPED_UNKNOWN. Where a relation takes one, NULL saves the cost of the words. The
 * strings live until the context next fills a `shaped_why` or a `shaped_matched`. */
typedef struct shaped_why {
    const char *reason;           /* "element 1, dimension 0: expected 3, found 4" */
    const char *path;             /* a JSON pointer into what was found: "/elements/1/shape/0" */
    const char *expected, *found; /* may be NULL */
    const char *fix;              /* may be NULL */
} shaped_why;

SHAPED_API shaped_verdict shaped_equal(shaped_context *context, const shaped_type *found, const shaped_type *expected,
                                       shaped_why *why);
SHAPED_API shaped_verdict shaped_subtype(shaped_context *context, const shaped_type *sub, const shaped_type *super,
                                         shaped_why *why);

/* All zero is the default. */
typedef struct shaped_unify_options {
    bool default_to_union;
    bool keep_first_shape;   /* merge tensors without merging their sizes */
    const shaped_type *hint; /* an interface to fall back on, or NULL */
} shaped_unify_options;

/* Sets `*unified` to the common supertype, or to NULL if the verdict is not yes. `options` may be NULL. */
SHAPED_API shaped_verdict shaped_unify(shaped_context *context, const shaped_type *const *types, size_t count,
                                       const shaped_unify_options *options, const shaped_type **unified,
                                       shaped_why *why);

/* Sets `*rest` to the members of `type` that `remove` does not cover. If there are none, it is NULL and a no. */
SHAPED_API shaped_verdict shaped_subtract(shaped_context *context, const shaped_type *type,
                                          const shaped_type *const *remove, size_t count, const shaped_type **rest);

typedef struct shaped_binding {
    const char *name;
    const shaped_type *type; /* of a type variable; NULL for a dimension or a run */
    int64_t size;            /* of a dimension that is a number; otherwise -1 */
    const char *text;        /* of any of them: "int", "2*m", "[8, 3]" */
} shaped_binding;

/* Its arrays and strings live as a `shaped_why`'s do. */
typedef struct shaped_matched {
    size_t binding_count;
    const shaped_binding *bindings;
    size_t condition_count;
    const char *const *conditions; /* with SHAPED_UNKNOWN, what must hold of the actuals' names: "m == 3" */
    const shaped_type *result;     /* NULL if none was given, or if a type variable in it stays free */
} shaped_matched;

/* Fits each actual to its formal, solving for the formals' variables, names and runs, and fills them into `result`.
 * `*matched` is empty unless the verdict is yes or unknown. It and `result` may be NULL. */
SHAPED_API shaped_verdict shaped_match(shaped_context *context, const shaped_type *const *formals,
                                       const shaped_type *const *actuals, size_t count, const shaped_type *result,
                                       shaped_matched *matched, shaped_why *why);

/* ---- Signatures ---- */

/* An ATen schema or a Python `def` line. */
SHAPED_API const shaped_signature *shaped_parse_signature(shaped_context *context, const char *text);
SHAPED_API const char *shaped_signature_text(shaped_context *context, const shaped_signature *signature);
SHAPED_API const char *shaped_signature_name(const shaped_signature *signature);

/* "" if there is none. */
SHAPED_API const char *shaped_signature_overload(const shaped_signature *signature);

typedef struct shaped_parameter {
    const char *name;         /* NULL for a result without one */
    const shaped_type *type;  /* NULL past the last */
    const char *default_text; /* NULL if there is no default */
    bool keyword_only, variadic, writes;
} shaped_parameter;

SHAPED_API size_t shaped_parameter_count(const shaped_signature *signature);
SHAPED_API shaped_parameter shaped_parameter_at(const shaped_signature *signature, size_t index);
SHAPED_API size_t shaped_return_count(const shaped_signature *signature);
SHAPED_API shaped_parameter shaped_return_at(const shaped_signature *signature, size_t index);

/* ---- Any query ---- */

/* The bytes that the daemon would send. They live until the context's next query starts. */
typedef struct shaped_answer {
    int status; /* 200, or 400, 413 or 503 with a problem object as the body */
    const char *content_type;
    const char *body; /* a NUL follows it */
    size_t size;
} shaped_answer;

/* Runs a query on a JSON request, or on a file's bytes for those that take a file. `name` may end in the parameters
 * that its URL would, without percent-encoding: "verify?dim=batch:8". It leaves the context's types alone. On
 * SHAPED_FAILED, `*answer` holds the problem. */
SHAPED_API shaped_verdict shaped_query(shaped_context *context, const char *name, const void *body, size_t size,
                                       shaped_answer *answer);

#ifdef __cplusplus
}
#endif

/* These come last, as they build on the above. None of the headers needs DLPack's. */
#include "array.h"
#include "model.h"

#endif
