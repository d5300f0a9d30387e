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
    {"Collection", .instead = "Iterable[int]"},
};

/* "Callable" ("[" ("..." | "[" type, ... "]") "," type "]")? */
static const struct type *take_callable(struct scanner *in)
{
    type_vector parts = {0};
    bool bare = !scan_char(in, '['), open = bare || scan_symbol(in, "...");
    if (!open && !scan_char(in, '['))
        scan_mismatch(in, "the parameters' types in brackets, or \"...\", as in Callable[[int], str]");
    for (bool more = !open && scan_first(in, ']'); more; more = scan_next(in, ']'))
        PUSH(in->ctx, &parts, take_type(in));
    if (!bare)
        scan_expect(in, ',');
    PUSH(in->ctx, &parts, bare ? type_plain(KIND_ANY) : take_type(in));
    if (!bare && scan_next(in, ']'))
        scan_mismatch(in, "\"]\"");
    return type_callable(in->ctx, parts.items, parts.count, open);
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
        return take_callable(in);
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
