/* types/kind.c: the table of kinds, and the types that every context shares. */
#include "types/kind.h"

#include <assert.h>

/* X(kind, name, spelling, annotation, schema, position) */
#define PLAIN_KINDS(X)                                                                                                 \
    X(ANY, "any", "Any", "Any", "Any", 0)                                                                              \
    X(NONE, "none", "None", "NoneType", "NoneType", 15)                                                                \
    X(BOOL, "bool", "bool", "bool", "bool", 19)                                                                        \
    X(INT, "int", "int", "int", "int", 14)                                                                             \
    X(FLOAT, "float", "float", "float", "float", 9)                                                                    \
    X(COMPLEX, "complex", "complex", "complex", "complex", 10)                                                         \
    X(NUMBER, "number", "number", "number", "Scalar", 8)                                                               \
    X(STR, "str", "str", "str", "str", 16)                                                                             \
    X(SYMINT, "symint", "SymInt", "int", "SymInt", 36)                                                                 \
    X(SYMFLOAT, "symfloat", "SymFloat", "float", "SymFloat", 37)                                                       \
    X(SYMBOOL, "symbool", "SymBool", "bool", "SymBool", 38)                                                            \
    X(DEVICE, "device", "Device", "Device", "Device", 22)                                                              \
    X(STREAM, "stream", "Stream", "Stream", "Stream", 23)                                                              \
    X(STORAGE, "storage", "Storage", "Storage", "Storage", 4)                                                          \
    X(GENERATOR, "generator", "Generator", "Generator", "Generator", 17)                                               \
    X(QUANTIZER, "quantizer", "Quantizer", "Quantizer", "Quantizer", 18)                                               \
    X(QSCHEME, "qscheme", "QScheme", "QScheme", "QScheme", 29)                                                         \
    X(LAYOUT, "layout", "Layout", "Layout", "Layout", 31)                                                              \
    X(SCALAR_TYPE, "scalar_type", "ScalarType", "ScalarType", "ScalarType", 30)                                        \
    X(MEMORY_FORMAT, "memory_format", "MemoryFormat", "MemoryFormat", "MemoryFormat", 32)                              \
    X(CAPSULE, "capsule", "Capsule", "Capsule", "Capsule", 27)                                                         \
    X(PYOBJECT, "pyobject", "PyObject", "PyObject", "PyObject", 26)                                                    \
    X(ANY_LIST, "any_list", "list", "list", "list", 33)                                                                \
    X(ANY_TUPLE, "any_tuple", "tuple", "tuple", "tuple", 34)                                                           \
    X(ANY_ENUM, "any_enum", "AnyEnumType", "AnyEnumType", "AnyEnumType", 2)                                            \
    X(ANY_CLASS, "any_class", "AnyClassType", "AnyClassType", "AnyClassType", 35)

#define ROW(kind, ...) [KIND_##kind] = {__VA_ARGS__},
const struct kind_row kind_rows[KIND_COUNT] = {[KIND_OPTIONAL] = {"optional", "Optional", "Optional", NULL, 20},
                                               [KIND_FUTURE] = {"future", "Future", "Future", "Future", 11},
                                               [KIND_AWAIT] = {"await", "Await", "Await", "Await", 12},
                                               [KIND_RREF] = {"rref", "RRef", "RRef", "RRef", 13},
                                               [KIND_SEQUENCE] = {"sequence", "Sequence", "Sequence", "Sequence", 42},
                                               [KIND_STATE] = {"state", "State", "State", "State", 40},
                                               [KIND_LIST] = {"list", "List", "List", NULL, 6},
                                               [KIND_DICT] = {"dict", "Dict", "Dict", "Dict", 7},
                                               [KIND_TUPLE] = {"tuple", "Tuple", "Tuple", "", 5},
                                               [KIND_UNION] = {"union", "Union", "Union", "Union", 39},
                                               [KIND_VAR] = {"var", "TypeVar", NULL, NULL, 21},
                                               [KIND_LITERAL] = {"literal", "Literal", NULL, NULL, 41},
                                               [KIND_ENUM] = {"enum", "Enum", NULL, NULL, 1},
                                               [KIND_CLASS] = {"class", "Class", NULL, NULL, 25},
                                               [KIND_INTERFACE] = {"interface", "Interface", NULL, NULL, 28},
                                               [KIND_ITERABLE] = {"iterable", "Iterable", "Iterable", "Iterable", 43},
                                               [KIND_MAPPING] = {"mapping", "Mapping", "Mapping", "Mapping", 44},
                                               [KIND_CALLABLE] = {"callable", "Callable", "Callable", "Callable", 45},
                                               [KIND_FUNCTION] = {"function", "Function", NULL, "Function", 24},
                                               [KIND_TENSOR] = {"tensor", "Tensor", "Tensor", "Tensor", 3},
                                               PLAIN_KINDS(ROW)};

const char *kind_name(enum kind kind)
{
    return kind_rows[kind].name;
}

const char *kind_spelling(enum kind kind)
{
    return kind_rows[kind].spelling;
}

/* ---- Static types ---- */

#define PLAIN(which, name, spelling, annotation, schema, position)                                                     \
    [KIND_##which] = {.kind = KIND_##which,                                                                            \
                      .traits = KIND_##which == KIND_ANY ? HAS_ANY : 0,                                                \
                      .depth = 1,                                                                                      \
                      .size = 1,                                                                                       \
                      .static_text = (spelling),                                                                       \
                      .static_schema = (schema)},
static const struct type plain[PLAIN_KIND_COUNT] = {PLAIN_KINDS(PLAIN)};

static const struct type tensor = {.kind = KIND_TENSOR,
                                   .tensor.rank = RANK_UNKNOWN,
                                   .depth = 1,
                                   .size = 1,
                                   .static_text = "Tensor",
                                   .static_schema = "Tensor"};

#define CONTAINER(which, element, levels, text, schema)                                                                \
    (&(const struct type){.kind = (which),                                                                             \
                          .count = 1,                                                                                  \
                          .parts = (const struct type *const[]){element},                                              \
                          .length = (which) == KIND_LIST ? LENGTH_UNKNOWN : 0,                                         \
                          .depth = (levels),                                                                           \
                          .size = (levels),                                                                            \
                          .static_text = (text),                                                                       \
                          .static_schema = (schema)})

static const struct type optional_tensor = {.kind = KIND_OPTIONAL,
                                            .count = 1,
                                            .parts = (const struct type *const[]){&tensor},
                                            .depth = 2,
                                            .size = 2,
                                            .static_text = "Optional[Tensor]",
                                            .static_schema = "Tensor?"};

/* By the kind of the element. */
static const struct type *const lists[KIND_COUNT] = {
    [KIND_BOOL] = CONTAINER(KIND_LIST, &plain[KIND_BOOL], 2, "List[bool]", "bool[]"),
    [KIND_INT] = CONTAINER(KIND_LIST, &plain[KIND_INT], 2, "List[int]", "int[]"),
    [KIND_FLOAT] = CONTAINER(KIND_LIST, &plain[KIND_FLOAT], 2, "List[float]", "float[]"),
    [KIND_COMPLEX] = CONTAINER(KIND_LIST, &plain[KIND_COMPLEX], 2, "List[complex]", "complex[]"),
    [KIND_NUMBER] = CONTAINER(KIND_LIST, &plain[KIND_NUMBER], 2, "List[number]", "Scalar[]"),
    [KIND_STR] = CONTAINER(KIND_LIST, &plain[KIND_STR], 2, "List[str]", "str[]"),
    [KIND_SYMINT] = CONTAINER(KIND_LIST, &plain[KIND_SYMINT], 2, "List[SymInt]", "SymInt[]"),
    [KIND_TENSOR] = CONTAINER(KIND_LIST, &tensor, 2, "List[Tensor]", "Tensor[]"),
    [KIND_OPTIONAL] = CONTAINER(KIND_LIST, &optional_tensor, 3, "List[Optional[Tensor]]", "Tensor?[]"),
};

static const struct type *const optionals[KIND_COUNT] = {
    [KIND_BOOL] = CONTAINER(KIND_OPTIONAL, &plain[KIND_BOOL], 2, "Optional[bool]", "bool?"),
    [KIND_INT] = CONTAINER(KIND_OPTIONAL, &plain[KIND_INT], 2, "Optional[int]", "int?"),
    [KIND_FLOAT] = CONTAINER(KIND_OPTIONAL, &plain[KIND_FLOAT], 2, "Optional[float]", "float?"),
    [KIND_STR] = CONTAINER(KIND_OPTIONAL, &plain[KIND_STR], 2, "Optional[str]", "str?"),
    [KIND_TENSOR] = &optional_tensor,
};

const struct type *type_plain(enum kind kind)
{
    assert(kind < PLAIN_KIND_COUNT);
    return &plain[kind];
}

const struct type *type_any_tensor(void)
{
    return &tensor;
}

const struct type *type_widened(const struct type *type)
{
    return type->kind == KIND_LITERAL ? &plain[type->literal.kind] : type;
}

const struct type *static_container(enum kind kind, const struct type *element)
{
    const struct type *container = (kind == KIND_LIST ? lists : optionals)[element->kind];
    return container && container->parts[0] == element ? container : NULL;
}
