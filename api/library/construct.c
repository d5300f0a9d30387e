/* api/library/construct.c: making types, from text or from parts. Tensors are in tensor.c. */
#include "api/library/library.h"

#include "parse/parse.h"
#include "tensor/scope.h"
#include "types/map.h"

#include <assert.h>

static_assert((int)SHAPED_KIND_OPTIONAL == KIND_OPTIONAL && (int)SHAPED_KIND_TENSOR == KIND_TENSOR,
              "public kinds are inner kinds");

struct parsing {
    const char *text;
    const struct type *type;
    const struct signature *signature;
};

static void parse_as_type(struct context *ctx, void *argument)
{
    struct parsing *parsing = argument;
    parsing->type = parse_type(ctx, parsing->text, strlen(parsing->text), RULES_NONE);
}

static void parse_as_signature(struct context *ctx, void *argument)
{
    struct parsing *parsing = argument;
    parsing->signature = parse_signature(ctx, parsing->text, strlen(parsing->text), RULES_NONE);
}

static struct parsing parsed(struct context *ctx, const char *text, void (*parse)(struct context *, void *))
{
    struct parsing parsing = {.text = given_pointer(ctx, text, "the text")};
    earn(ctx, strlen(parsing.text));
    with_dim_scopes(ctx, parse, &parsing);
    return parsing;
}

const shaped_type *shaped_parse_type(shaped_context *context, const char *text)
{
    ENTER(context, NULL);
    return public_type(parsed(ctx, text, parse_as_type).type);
}

const shaped_signature *shaped_parse_signature(shaped_context *context, const char *text)
{
    ENTER(context, NULL);
    return (const shaped_signature *)parsed(ctx, text, parse_as_signature).signature;
}

const shaped_type *shaped_parse_cpp_type(shaped_context *context, const char *text, bool fake)
{
    ENTER(context, NULL);
    return public_type(parse_cpp_type(ctx, text, strlen(given_pointer(ctx, text, "the text")), fake));
}

const shaped_type *shaped_plain(shaped_kind kind)
{
    if (kind == SHAPED_KIND_TENSOR)
        return public_type(type_any_tensor());
    return (unsigned)kind < PLAIN_KIND_COUNT ? public_type(type_plain((enum kind)kind)) : NULL;
}

const shaped_type *shaped_wrap(shaped_context *context, shaped_kind kind, const shaped_type *element)
{
    ENTER(context, NULL);
    if (kind == SHAPED_KIND_LIST)
        return public_type(type_list(ctx, given_type(ctx, element), LENGTH_UNKNOWN));
    if (kind < SHAPED_KIND_OPTIONAL || kind > SHAPED_KIND_STATE)
        fail(ctx, "only an optional, future, await, rref, state or list has one element");
    return public_type(type_wrap(ctx, (enum kind)kind, given_type(ctx, element)));
}

const shaped_type *shaped_list(shaped_context *context, const shaped_type *element, int64_t length)
{
    ENTER(context, NULL);
    return public_type(type_list(ctx, given_type(ctx, element), length));
}

const shaped_type *shaped_dict(shaped_context *context, const shaped_type *key, const shaped_type *value)
{
    ENTER(context, NULL);
    return public_type(type_dict(ctx, given_type(ctx, key), given_type(ctx, value)));
}

const shaped_type *shaped_tuple(shaped_context *context, const shaped_type *const *elements, size_t count)
{
    ENTER(context, NULL);
    return public_type(type_tuple(ctx, given_types(ctx, elements, count), count));
}

const shaped_type *shaped_open_tuple(shaped_context *context, const shaped_type *element)
{
    ENTER(context, NULL);
    return public_type(type_open_tuple(ctx, given_type(ctx, element)));
}

const shaped_type *shaped_named_tuple(shaped_context *context, const char *name, const char *const *fields,
                                      const shaped_type *const *elements, size_t count)
{
    ENTER(context, NULL);
    return public_type(type_named_tuple(ctx, given_pointer(ctx, name, "the name"), given_names(ctx, fields, count),
                                        given_types(ctx, elements, count), count));
}

const shaped_type *shaped_union(shaped_context *context, const shaped_type *const *members, size_t count)
{
    ENTER(context, NULL);
    return public_type(type_union(ctx, given_types(ctx, members, count), count));
}

const shaped_type *shaped_var(shaped_context *context, const char *name)
{
    ENTER(context, NULL);
    return public_type(type_var(ctx, given_pointer(ctx, name, "the name")));
}

const shaped_type *shaped_literal_bool(shaped_context *context, bool value)
{
    ENTER(context, NULL);
    return public_type(type_literal(ctx, (struct literal){KIND_BOOL, value}));
}

const shaped_type *shaped_literal_int(shaped_context *context, int64_t value)
{
    ENTER(context, NULL);
    return public_type(type_literal(ctx, (struct literal){KIND_INT, value}));
}

const shaped_type *shaped_literal_str(shaped_context *context, const char *value)
{
    ENTER(context, NULL);
    return public_type(type_literal(ctx, (struct literal){KIND_STR, .string = given_pointer(ctx, value, "the value")}));
}

const shaped_type *shaped_enum(shaped_context *context, const char *name, const shaped_type *value,
                               const char *const *members, size_t count)
{
    ENTER(context, NULL);
    return public_type(type_enum(ctx, given_pointer(ctx, name, "the name"), given_type(ctx, value),
                                 given_names(ctx, members, count), count));
}

static const shaped_type *with_body(struct context *ctx, enum kind kind, const char *name, const shaped_body *body)
{
    static const shaped_body empty;
    body = body ? body : &empty;
    const struct signature **methods = NEW(ctx, const struct signature *, body->method_count);
    for (size_t i = 0; i < body->method_count; i++)
        methods[i] = given_signature(ctx, body->methods ? body->methods[i] : NULL);
    struct class_body inner = {
        .attribute_count = body->attribute_count,
        .attribute_names = given_names(ctx, body->attribute_names, body->attribute_count),
        .attributes = given_types(ctx, body->attributes, body->attribute_count),
        .method_count = body->method_count,
        .methods = methods,
        .module = body->is_module,
    };
    return public_type(type_class(ctx, kind, given_pointer(ctx, name, "the name"), &inner));
}

const shaped_type *shaped_class(shaped_context *context, const char *name, const shaped_body *body)
{
    ENTER(context, NULL);
    return with_body(ctx, KIND_CLASS, name, body);
}

const shaped_type *shaped_interface(shaped_context *context, const char *name, const shaped_body *body)
{
    ENTER(context, NULL);
    return with_body(ctx, KIND_INTERFACE, name, body);
}

const shaped_type *shaped_function(shaped_context *context, const char *name, const shaped_signature *signature)
{
    ENTER(context, NULL);
    return public_type(type_function(ctx, given_pointer(ctx, name, "the name"), given_signature(ctx, signature)));
}

const shaped_type *shaped_with_parts(shaped_context *context, const shaped_type *type, const shaped_type *const *parts)
{
    ENTER(context, NULL);
    const struct type *inner = given_type(ctx, type);
    return public_type(type_with_parts(ctx, inner, given_types(ctx, parts, inner->count)));
}

const shaped_type *shaped_unshaped(shaped_context *context, const shaped_type *type)
{
    ENTER(context, NULL);
    return public_type(type_unshaped(ctx, given_type(ctx, type)));
}
