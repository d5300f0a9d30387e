/* types/type.h: types as immutable, interned values.
 *
 * Constructors put a type in canonical form, so identical types of one context are one pointer. They copy what they
 * are given, and fail on a type that cannot exist or that passes a limit. Types live until context_forget(). */
#ifndef SHAPED_TYPES_TYPE_H
#define SHAPED_TYPES_TYPE_H

#include "tensor/tensor.h"

enum kind {
    /* Kinds without fields, each a static singleton. */
    KIND_ANY,
    KIND_NONE,
    KIND_BOOL,
    KIND_INT,
    KIND_FLOAT,
    KIND_COMPLEX,
    KIND_NUMBER,
    KIND_STR,
    KIND_SYMINT,
    KIND_SYMFLOAT,
    KIND_SYMBOOL,
    KIND_DEVICE,
    KIND_STREAM,
    KIND_STORAGE,
    KIND_GENERATOR,
    KIND_QUANTIZER,
    KIND_QSCHEME,
    KIND_LAYOUT,
    KIND_SCALAR_TYPE,
    KIND_MEMORY_FORMAT,
    KIND_CAPSULE,
    KIND_PYOBJECT,
    KIND_ANY_LIST,
    KIND_ANY_TUPLE,
    KIND_ANY_ENUM,
    KIND_ANY_CLASS,
    /* Kinds with fields. */
    KIND_OPTIONAL,
    KIND_FUTURE,
    KIND_AWAIT,
    KIND_RREF,
    KIND_SEQUENCE,
    KIND_STATE,
    KIND_LIST,
    KIND_DICT,
    KIND_TUPLE,
    KIND_UNION,
    KIND_VAR,
    KIND_LITERAL,
    KIND_ENUM,
    KIND_CLASS,
    KIND_INTERFACE,
    KIND_FUNCTION,
    KIND_TENSOR,
    /* See types/protocol.h. */
    KIND_ITERABLE,
    KIND_MAPPING,
    KIND_CALLABLE,
    KIND_COUNT,
    PLAIN_KIND_COUNT = KIND_OPTIONAL
};

/* What a type or any of its parts holds. */
enum type_trait {
    HAS_VARIABLES = 1 << 0,
    HAS_ANY = 1 << 1,
    HAS_NAMED_DIMS = 1 << 2, /* a name or a named run, so its meaning depends on the scope it was read in */
    HAS_SHAPES = 1 << 3,     /* a tensor that says more than `Tensor` does */
    HAS_TWINS = 1 << 4,      /* something that may equal a type that is not identical to it, as classes do by name */
    HAS_FIELDS = 1 << 5,     /* a named tuple */
};

enum { LENGTH_UNKNOWN = -1 };

struct literal {
    enum kind kind;     /* KIND_BOOL, KIND_INT or KIND_STR */
    int64_t number;     /* for the first two */
    const char *string; /* for the third */
};

struct signature;

/* A rendering that is made on first use and kept with the type. */
struct rendering {
    const char *bytes;
    size_t size;
};

enum rendering_kind { RENDERED_TEXT, RENDERED_SCHEMA, RENDERED_JSON, RENDERED_COUNT };

struct type {
    enum kind kind;
    unsigned traits;

    /* The element of a wrapper, list or open tuple; a dict's key and value; a tuple's elements; a union's members;
     * an enum's value; a class's attributes. No member of a union is None, a union or an optional: a union that
     * holds None is the optional of the rest. */
    size_t count;
    const struct type *const *parts;

    const char *name; /* of a variable, named tuple, enum, class, interface or function; otherwise NULL */

    /* A named tuple's fields, an enum's members, or the names of a class's attributes. */
    size_t label_count;
    const char *const *labels;

    /* The methods of a class or an interface, sorted by name, or a function's one signature. */
    size_t method_count;
    const struct signature *const *methods;

    int64_t length; /* of a list, or LENGTH_UNKNOWN */
    bool open;      /* a tuple of any length: tuple[T, ...] */
    bool module;    /* of a class or an interface */
    struct literal literal;
    struct tensor tensor;

    int depth, size; /* levels of nesting and parts in all, both counting itself */

    /* Lasting slots that are filled on first use. They are NULL in a static type, which threads share. */
    struct rendering *renderings; /* RENDERED_COUNT of them */
    const struct type **unshaped;

    /* type_text() and type_schema_text() of a static type. */
    const char *static_text, *static_schema;
};

/* The name on the wire: "any_list". */
const char *kind_name(enum kind kind);

/* The word that type_text() starts it with: "list" for KIND_ANY_LIST, "List" for KIND_LIST. */
const char *kind_spelling(enum kind kind);

static inline bool type_is_union(const struct type *type)
{
    return type->kind == KIND_UNION || type->kind == KIND_OPTIONAL;
}

/* Whether fitting it takes match_types(), because it binds variables or names. */
static inline bool type_is_generic(const struct type *type)
{
    return type->traits & (HAS_VARIABLES | HAS_NAMED_DIMS);
}

/* JAX's `key<fry>[3]` and `float0[3]` are held as named tuples of one tensor, but are arrays, and pass for no tuple. */
#define OPAQUE_ARRAY "jax.OpaqueArray"
static inline bool type_is_opaque_array(const struct type *type)
{
    return type->kind == KIND_TUPLE && type->name && !strcmp(type->name, OPAQUE_ARRAY);
}

static inline bool type_is_sequence(const struct type *type)
{
    return type->kind == KIND_SEQUENCE || type->kind == KIND_LIST ||
           (type->kind == KIND_TUPLE && !type_is_opaque_array(type));
}

/* ---- Static types, valid in every context ---- */

const struct type *type_plain(enum kind kind); /* kind < PLAIN_KIND_COUNT */
const struct type *type_any_tensor(void);      /* `Tensor` */

/* `int`, `bool` or `str` for a literal; any other type itself. */
const struct type *type_widened(const struct type *type);

/* ---- Constructors ---- */

/* `kind` is one from KIND_OPTIONAL to KIND_STATE, or KIND_ITERABLE. An optional is a union with None. */
const struct type *type_wrap(struct context *ctx, enum kind kind, const struct type *element);
const struct type *type_list(struct context *ctx, const struct type *element, int64_t length);
const struct type *type_dict(struct context *ctx, const struct type *key, const struct type *value);
const struct type *type_tuple(struct context *ctx, const struct type *const *elements, size_t count);
const struct type *type_open_tuple(struct context *ctx, const struct type *element);
const struct type *type_named_tuple(struct context *ctx, const char *name, const char *const *fields,
                                    const struct type *const *elements, size_t count);

/* Flattens and orders the members and drops those that another covers, so the result may be of any kind. */
const struct type *type_union(struct context *ctx, const struct type *const *members, size_t count);
const struct type *type_var(struct context *ctx, const char *name);
const struct type *type_literal(struct context *ctx, struct literal literal);
const struct type *type_enum(struct context *ctx, const char *name, const struct type *value,
                             const char *const *members, size_t count);

/* The body of a class or an interface. An interface has no attributes. */
struct class_body {
    size_t attribute_count;
    const char *const *attribute_names;
    const struct type *const *attributes;
    size_t method_count;
    const struct signature *const *methods; /* interned */
    bool module;
};

/* `kind` is KIND_CLASS or KIND_INTERFACE. */
const struct type *type_class(struct context *ctx, enum kind kind, const char *name, const struct class_body *body);
const struct type *type_function(struct context *ctx, const char *name, const struct signature *signature);

/* Checks the tensor and makes it canonical: see tensor_checked(). */
const struct type *type_tensor(struct context *ctx, const struct tensor *tensor);

/* The same kind of type, with the same names, over `type->count` other parts. */
const struct type *type_with_parts(struct context *ctx, const struct type *type, const struct type *const *parts);

/* ---- Unions as sets ---- */

typedef VECTOR(const struct type *) type_vector;

/* Appends the members of a union or an optional, None among them, or else the type itself. */
void type_add_members(struct context *ctx, const struct type *type, type_vector *members);

#endif
