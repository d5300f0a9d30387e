/* parse/alias.c: names from Python and the frameworks' stubs that stand for a type which the notation can spell. */
#include "parse/grammar.h"

#define OPAQUE(name) "Class[" name "]()"

/* A name without a meaning has no sound one, and `instead` comes closest. */
static const struct alias {
    const char *name, *meaning, *instead;
} aliases[] = {
    {"DTypeLike", "str | ScalarType"},
    {"DType", "ScalarType"},
    {"dtype", "ScalarType"},
    {"DeviceLikeType", "str | Device | int"},
    {"memory_format", "MemoryFormat"},
    {"_bool", "bool"},
    {"_complex", "complex"},
    {"_device", "Device"},
    {"_dtype", "ScalarType"},
    {"_float", "float"},
    {"_int", "int"},
    {"_layout", "Layout"},
    {"_size", "List[int] | Tuple[int, ...]"},
    {"bytes", OPAQUE("builtins.bytes")},
    {"slice", OPAQUE("builtins.slice")},
    {"EllipsisType", OPAQUE("types.EllipsisType")},
    {"Collection", .instead = "Sequence[int]"},
    {"Iterable", .instead = "Sequence[int]"},
    {"Mapping", .instead = "Dict[str, int]"},
};

/* Whether the arguments that come next are `[..., Any]`, which ask nothing of a callable. */
static bool take_open_arguments(struct scanner *in)
{
    return scan_char(in, '[') && scan_symbol(in, "...") && scan_char(in, ',') &&
           take_type(in) == type_plain(KIND_ANY) && scan_char(in, ']');
}

static const struct type *take_callable(struct scanner *in, struct word path)
{
    if (*in->at == '[' && !take_open_arguments(in))
        scan_fail(in, path.start, "a callable's parameters and result cannot be checked; write Callable alone");
    return type_class(in->ctx, KIND_CLASS, CALLABLE_CLASS, &(struct class_body){0});
}

/* "NDArray" ("[" (dtype | "Any") "]")? */
static const struct type *take_ndarray(struct scanner *in)
{
    struct tensor tensor = {.rank = RANK_UNKNOWN};
    if (scan_char(in, '[')) {
        struct word dtype = scan_path(in, "a dtype");
        in->blamed = dtype.start;
        if (!word_is(without_module(dtype), "Any"))
            tensor.dtype = dtype_parse(in->ctx, dtype.start, dtype.size, RULES_NUMPY);
        scan_expect(in, ']');
    }
    return type_tensor(in->ctx, &tensor);
}

const struct type *take_aliased_type(struct scanner *in, struct word path)
{
    struct word name = without_module(path);
    if (word_is(name, "Callable"))
        return take_callable(in, path);
    if (word_is(name, "NDArray"))
        return take_ndarray(in);
    for (const struct alias *alias = aliases; alias < aliases + COUNT(aliases); alias++) {
        if (!word_is(name, alias->name))
            continue;
        if (!alias->meaning)
            scan_fail(in, path.start, "\"%.*s\" has no counterpart here; write a type such as %s", WORD_ARGUMENTS(path),
                      alias->instead);
        return parse_type(in->ctx, alias->meaning, strlen(alias->meaning), RULES_NONE);
    }
    return NULL;
}
