/* parse/type.c: types. One grammar holds Python's annotations, ATen's schemas and the product's own text, so they
 * nest freely; tensors are in tensor.c. */
#include "parse/grammar.h"
#include "types/variable.h"

typedef VECTOR(const struct type *) type_list_so_far;

/* ---- Arguments in brackets ---- */

/* literal := "True" | "False" | "None" | integer | string */
static const struct type *take_literal_type(struct scanner *in)
{
    struct literal literal = {KIND_BOOL};
    if (is_quote(*in->at))
        literal = (struct literal){KIND_STR, .string = scan_string(in)};
    else if (is_digit(*in->at) || *in->at == '-')
        literal = (struct literal){KIND_INT, scan_integer(in)};
    else if (scan_keyword(in, "None"))
        return type_plain(KIND_NONE);
    else if (scan_keyword(in, "True"))
        literal.number = 1;
    else if (!scan_keyword(in, "False"))
        scan_mismatch(in, "True, False, None, an integer or a string");
    return type_literal(in->ctx, literal);
}

static const struct type *take_members(struct scanner *in, char close, const struct type *(*take)(struct scanner *))
{
    type_list_so_far members = {0};
    do
        PUSH(in->ctx, &members, take(in));
    while (scan_next(in, close));
    return type_union(in->ctx, members.items, members.count);
}

/* elements := "(" ")" | type "," "..." | type, ... */
static const struct type *take_elements(struct scanner *in, char close)
{
    const char *start = in->at;
    if (scan_char(in, '(') && scan_char(in, ')') && scan_char(in, close))
        return type_tuple(in->ctx, NULL, 0);
    in->at = start;
    type_list_so_far elements = {0};
    do {
        if (elements.count == 1 && scan_symbol(in, "...")) {
            scan_char(in, ',');
            scan_expect(in, close);
            return type_open_tuple(in->ctx, elements.items[0]);
        }
        PUSH(in->ctx, &elements, take_type(in));
    } while (scan_next(in, close));
    return type_tuple(in->ctx, elements.items, elements.count);
}

static int64_t take_length(struct scanner *in)
{
    if (!is_digit(*in->at))
        scan_mismatch(in, "a length");
    return scan_integer(in);
}

static const struct type *keyed_type(struct scanner *in, const struct keyword *keyword, const struct type *key,
                                     const struct type *value)
{
    return (keyword->kind == KIND_DICT ? type_dict : type_mapping)(in->ctx, key, value);
}

/* The arguments of a dict, a list or a wrapper. */
static const struct type *take_fixed_arguments(struct scanner *in, const struct keyword *keyword, char close)
{
    const char *start = in->at;
    const struct type *first = take_type(in), *second = NULL;
    int64_t length = LENGTH_UNKNOWN;
    bool comma = scan_char(in, ',');
    if (keyword->kind == KIND_DICT || keyword->kind == KIND_MAPPING) {
        if (!comma)
            scan_mismatch(in, "\",\" and the type of the values");
        second = take_type(in);
        comma = scan_char(in, ',');
    } else if (comma && keyword->kind == KIND_LIST && scan_keyword(in, "length")) {
        scan_expect(in, '=');
        length = take_length(in);
    }
    if (comma && starts_word(*in->at))
        scan_fail(in, in->at, "%s takes %s", keyword->spelling, second ? "two types" : "one type");
    scan_expect(in, close);

    in->blamed = start;
    if (second)
        return keyed_type(in, keyword, first, second);
    return keyword->kind == KIND_LIST ? type_list(in->ctx, first, length) : type_wrap(in->ctx, keyword->kind, first);
}

/* generic := keyword ("[" arguments "]" | "(" arguments ")") */
static const struct type *take_generic(struct scanner *in, const struct keyword *keyword)
{
    char close = *in->at == '(' ? ')' : ']';
    if (!scan_char(in, '[') && !scan_char(in, '(')) {
        if (keyword->kind == KIND_LIST || keyword->kind == KIND_TUPLE)
            return type_plain(keyword->kind == KIND_LIST ? KIND_ANY_LIST : KIND_ANY_TUPLE);
        if (keyword->kind == KIND_SEQUENCE || keyword->kind == KIND_ITERABLE)
            return type_wrap(in->ctx, keyword->kind, type_plain(KIND_ANY));
        if (keyword->kind == KIND_DICT || keyword->kind == KIND_MAPPING)
            return keyed_type(in, keyword, type_plain(KIND_ANY), type_plain(KIND_ANY));
        scan_mismatch(in, formatted(in->ctx, "\"[\" and the arguments of %s", keyword->spelling));
    }
    switch (keyword->kind) {
    case KIND_TUPLE:
        return take_elements(in, close);
    case KIND_UNION:
        return take_members(in, close, take_type);
    case KIND_LITERAL:
        return take_members(in, close, take_literal_type);
    default:
        return take_fixed_arguments(in, keyword, close);
    }
}

/* annotated := "Annotated" "[" type ("," expression)* "]" */
static const struct type *take_annotated(struct scanner *in)
{
    scan_expect(in, '[');
    const struct type *type = take_type(in);
    while (scan_next(in, ']'))
        take_python_expression(in);
    return type;
}

/* ---- Words ---- */

/* Whether `[]` or `[2]` comes next. */
static bool list_suffix_follows(const struct scanner *in)
{
    struct scanner ahead = *in;
    if (!scan_char(&ahead, '['))
        return false;
    scan_to(&ahead, ahead.at + strspn(ahead.at, "0123456789"));
    return *ahead.at == ']';
}

/* `bool[3]` is a tensor outside a schema, and so is `bool[]` for those who have no schemas. */
static bool bool_tensor_follows(const struct scanner *in)
{
    struct scanner ahead = *in;
    if (in->setting == SETTING_SCHEMA ? list_suffix_follows(in) || *in->at != '[' : !scan_char(&ahead, '['))
        return false;
    return *ahead.at != ']' || ahead.at[1] == '{' || in->rules == RULES_JAX || in->rules == RULES_NUMPY;
}

static const struct type *array_like(struct context *ctx)
{
    const struct type *members[] = {type_any_tensor(), type_plain(KIND_BOOL), type_plain(KIND_NUMBER)};
    return type_union(ctx, members, COUNT(members));
}

/* `torch.Size` is a list of sizes, and `torch.Size([2, 3])` a tensor of that shape. */
static const struct type *take_size(struct scanner *in)
{
    if (*in->at != '(')
        return type_list(in->ctx, type_plain(KIND_INT), LENGTH_UNKNOWN);
    dim_vector shape = take_size_arguments(in);
    return type_tensor(in->ctx, &(struct tensor){.rank = (int)shape.count, .shape = shape.items});
}

static const struct type *take_keyword_type(struct scanner *in, const struct keyword *keyword, struct word word)
{
    switch (keyword->form) {
    case WORD_PLAIN:
        if (keyword->kind == KIND_BOOL && (*in->at == '<' || (*in->at == '[' && bool_tensor_follows(in))))
            return take_tensor(in, word);
        return type_plain(keyword->kind);
    case WORD_TENSOR:
        return take_untyped_tensor(in);
    case WORD_BUILTIN:
        if (*in->at != '[' || list_suffix_follows(in))
            return type_plain(keyword->kind == KIND_LIST ? KIND_ANY_LIST : KIND_ANY_TUPLE);
        return take_generic(in, keyword);
    case WORD_GENERIC:
        return take_generic(in, keyword);
    case WORD_NOMINAL:
        return take_nominal(in, keyword->kind);
    case WORD_ANNOTATED:
        return take_annotated(in);
    case WORD_ARRAY_LIKE:
        return array_like(in->ctx);
    default:
        return take_size(in);
    }
}

static _Noreturn void fail_unknown(struct scanner *in, struct word path)
{
    struct word name = without_module(path);
    if (in->setting == SETTING_SCHEMA && *in->at == ':')
        scan_fail(in, path.start, "a schema has the type first, as in \"Tensor x\"; a Python line starts with \"def\"");
    if (*in->at != '[' && dtype_from_shorthand(name.start, name.size) != DTYPE_UNKNOWN)
        scan_fail(in, path.start, "\"%.*s\" is a dtype; write %.*s[] for a scalar tensor, or %.*s[...] for any shape",
                  WORD_ARGUMENTS(path), WORD_ARGUMENTS(name), WORD_ARGUMENTS(name));
    struct suggestion nearest = suggest_start(name.start, name.size);
    suggest_tensor_heads(in, &nearest);
    suggest_keywords(&nearest);
    scan_fail(in, path.start, "unknown type \"%.*s\"%s%s", WORD_ARGUMENTS(path), suggest_phrase(in->ctx, &nearest),
              in->setting == SETTING_PYTHON ? " (for an alias or a class of your own, write what it stands for, or Any)"
                                            : "");
}

/* The tensor inside one of JAX's notations. */
static struct tensor take_jax_tensor(struct scanner *in)
{
    const char *start = in->at;
    const struct type *type = take_tensor(in, scan_path(in, "a tensor such as float32[2,3]"));
    if (!type || type->kind != KIND_TENSOR)
        scan_fail(in, start, "expected a tensor such as float32[2,3]");
    return type->tensor;
}

/* weak := "~" tensor */
static const struct type *take_weak_tensor(struct scanner *in)
{
    struct tensor tensor = take_jax_tensor(in);
    tensor.weak = true;
    return type_tensor(in->ctx, &tensor);
}

/* abstract := "ShapedArray" "(" tensor ("," "weak_type=True")? ")" */
static const struct type *take_shaped_array(struct scanner *in)
{
    struct tensor tensor = take_jax_tensor(in);
    if (scan_char(in, ',')) {
        if (!scan_symbol(in, "weak_type=True"))
            scan_mismatch(in, "weak_type=True");
        tensor.weak = true;
    }
    scan_expect(in, ')');
    return type_tensor(in->ctx, &tensor);
}

static const struct type *take_word_type(struct scanner *in)
{
    struct word word = scan_path(in, "a type");
    in->blamed = word.start;
    if (in->variables && table_get(in->ctx, in->variables, word.start, word.size))
        return type_var(in->ctx, word_string(in, word));
    /* In a def, `list[Any]` takes every list and `list[object]` does not. */
    if (in->setting == SETTING_PYTHON && word_is(word, "object"))
        return type_plain(KIND_PYOBJECT);
    const struct keyword *keyword = keyword_find(word);
    if (keyword)
        return take_keyword_type(in, keyword, word);
    if (variable_is_bare(word.start, word.size))
        return type_var(in->ctx, word_string(in, word));
    if (word.size > strlen("__torch__.") && after_prefix(word.start, "__torch__."))
        return type_class(in->ctx, KIND_CLASS, word_string(in, word), &(struct class_body){0});
    if (word_is(word, "ShapedArray") && scan_char(in, '('))
        return take_shaped_array(in);
    const struct type *type = take_tensor(in, word);
    if (!type)
        type = take_jax_opaque(in, word);
    if (!type)
        type = take_aliased_type(in, word);
    if (!type)
        fail_unknown(in, word);
    return type;
}

/* ---- Types ---- */

static const struct type *take_union(struct scanner *in, const struct type *first);
static const struct type *take_suffixed(struct scanner *in, struct parameter *parameter);

/* A schema's tuple. Python has it that one type in parentheses is that type, as `(A | B)` is anywhere. */
static const struct type *take_parenthesized(struct scanner *in)
{
    type_list_so_far elements = {0};
    for (bool more = scan_first(in, ')'); more; more = scan_next(in, ')')) {
        const struct type *element = take_suffixed(in, NULL);
        bool grouping = *in->at == '|' || in->setting == SETTING_PYTHON;
        element = take_union(in, element);
        if (grouping && !elements.count && scan_char(in, ')'))
            return element;
        PUSH(in->ctx, &elements, element);
    }
    return type_tuple(in->ctx, elements.items, elements.count);
}

/* primary := word ... | weak | "(" type, ... ")" | quote type quote */
static const struct type *take_primary(struct scanner *in)
{
    char first = *in->at;
    if (scan_char(in, '('))
        return take_parenthesized(in);
    if (scan_char(in, '~'))
        return take_weak_tensor(in);
    if (!is_quote(first))
        return take_word_type(in);
    scan_expect(in, first);
    const struct type *postponed = take_type(in);
    scan_expect(in, first);
    return postponed;
}

/* sets := ("*" | "$" integer | name) ("|" ...)* */
static void take_alias_sets(struct scanner *in, struct text *out)
{
    for (;; text_char(out, '|')) {
        if (scan_char(in, '*')) {
            text_char(out, '*');
        } else if (scan_char(in, '$')) {
            text_char(out, '$');
            text_int(out, take_length(in));
        } else {
            struct word set = scan_word(in, "an alias set, as in Tensor(a!)");
            text_add(out, set.start, set.size);
        }
        if (!scan_char(in, '|'))
            return;
    }
}

/* alias := "!" | "(" sets "!"? ("->" sets?)? ")" */
static void take_alias(struct scanner *in, struct text *out)
{
    if (scan_char(in, '!')) {
        text_char(out, '!');
        return;
    }
    scan_expect(in, '(');
    text_char(out, '(');
    take_alias_sets(in, out);
    if (scan_char(in, '!'))
        text_char(out, '!');
    if (scan_symbol(in, "->")) {
        text_put(out, " -> ");
        if (*in->at != ')')
            take_alias_sets(in, out);
    }
    scan_expect(in, ')');
    text_char(out, ')');
}

static int64_t take_list_suffix(struct scanner *in)
{
    if (!list_suffix_follows(in))
        scan_fail(in, in->at,
                  "expected [] or a length such as [2], for a list; a tensor starts with its dtype, as f32[2,3] does, "
                  "or with \"any\"");
    scan_expect(in, '[');
    int64_t length = *in->at == ']' ? LENGTH_UNKNOWN : take_length(in);
    scan_expect(in, ']');
    return length;
}

/* suffixed := primary (alias | "?" | "[" length? "]")*. A `parameter` gets the aliases; otherwise they are dropped. */
static const struct type *take_suffixed(struct scanner *in, struct parameter *parameter)
{
    descend(in->ctx);
    const struct type *type = take_primary(in);
    struct text alias = {.ctx = in->ctx};
    for (bool may_alias = in->setting != SETTING_PYTHON;;) {
        if (scan_char(in, '?')) {
            type = type_wrap(in->ctx, KIND_OPTIONAL, type);
        } else if (*in->at == '[') {
            type = type_list(in->ctx, type, take_list_suffix(in));
            may_alias = in->setting != SETTING_PYTHON;
            if (alias.size)
                text_put(&alias, "[]");
        } else if (may_alias && (*in->at == '(' || *in->at == '!')) {
            take_alias(in, &alias);
            may_alias = false;
        } else {
            break;
        }
    }
    if (parameter && alias.size && *in->at != '|') {
        parameter->alias = text_end(&alias);
        parameter->writes = strchr(parameter->alias, '!');
    }
    ascend(in->ctx);
    return type;
}

/* type := suffixed ("|" suffixed)*, whose first is already read. */
static const struct type *take_union(struct scanner *in, const struct type *first)
{
    if (*in->at != '|')
        return first;
    type_list_so_far members = {0};
    PUSH(in->ctx, &members, first);
    while (scan_char(in, '|'))
        PUSH(in->ctx, &members, take_suffixed(in, NULL));
    return type_union(in->ctx, members.items, members.count);
}

const struct type *take_type(struct scanner *in)
{
    return take_union(in, take_suffixed(in, NULL));
}

void take_parameter_type(struct scanner *in, struct parameter *parameter)
{
    parameter->type = take_union(in, take_suffixed(in, parameter));
}
