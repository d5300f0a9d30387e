/* types/type.c: the constructors, and what each refuses. Unions are in union.c. */
#include "types/type.h"

#include "types/intern.h"
#include "types/kind.h"
#include "types/print.h"
#include "types/protocol.h"
#include "types/signature.h"

#include <assert.h>
#include <stdlib.h>

static const char *name_of(struct context *ctx, const char *name, const char *what)
{
    if (!*name)
        fail(ctx, "the name of %s cannot be empty", what);
    return intern_name(ctx, name, strlen(name));
}

/* Interns the names of fields, members or attributes, which must differ. */
static const char *const *labels_of(struct context *ctx, const char *const *names, size_t count, const char *what)
{
    const char **labels = NEW(ctx, const char *, count);
    struct table seen = {0};
    for (size_t i = 0; i < count; i++) {
        labels[i] = name_of(ctx, names[i], what);
        if (table_put_name(ctx, &seen, labels[i], labels[i]))
            fail(ctx, "\"%.80s\" is the name of %s twice", labels[i], what);
    }
    return labels;
}

/* TorchScript restores a saved value's type from the named type that holds it, so `Any` cannot stand there. */
static void refuse_any(struct context *ctx, const struct type *named)
{
    for (size_t i = 0; i < named->count; i++)
        if (named->parts[i]->traits & HAS_ANY)
            fail(ctx, "\"%.80s\" of %.80s is %s, but a class or a named tuple cannot hold Any", named->labels[i],
                 named->name, type_brief(ctx, named->parts[i]));
}

const struct type *type_wrap(struct context *ctx, enum kind kind, const struct type *element)
{
    assert((kind >= KIND_OPTIONAL && kind <= KIND_STATE) || kind == KIND_ITERABLE);
    if (kind == KIND_OPTIONAL) {
        if (element->kind == KIND_ANY || element->kind == KIND_NONE || element->kind == KIND_OPTIONAL)
            return element;
        const struct type *shared = static_container(kind, element);
        if (shared)
            return shared;
    }
    return type_intern(ctx, &(struct type){.kind = kind, .count = 1, .parts = &element});
}

const struct type *type_list(struct context *ctx, const struct type *element, int64_t length)
{
    if (length < LENGTH_UNKNOWN)
        fail(ctx, "the length of a list cannot be negative");
    const struct type *shared = length == LENGTH_UNKNOWN ? static_container(KIND_LIST, element) : NULL;
    if (shared)
        return shared;
    return type_intern(ctx, &(struct type){.kind = KIND_LIST, .count = 1, .parts = &element, .length = length});
}

const struct type *type_dict(struct context *ctx, const struct type *key, const struct type *value)
{
    static const bool hashable[KIND_COUNT] = {
        [KIND_ANY] = true, [KIND_BOOL] = true,   [KIND_INT] = true,    [KIND_FLOAT] = true, [KIND_COMPLEX] = true,
        [KIND_STR] = true, [KIND_DEVICE] = true, [KIND_TENSOR] = true, [KIND_VAR] = true,   [KIND_LITERAL] = true,
    };
    if (!hashable[key->kind])
        fail(ctx, "%s cannot be the key of a dict; use str, int, bool, float, complex, Device, a tensor or Any",
             type_brief(ctx, key));
    const struct type *parts[] = {key, value};
    return type_intern(ctx, &(struct type){.kind = KIND_DICT, .count = 2, .parts = parts});
}

const struct type *type_tuple(struct context *ctx, const struct type *const *elements, size_t count)
{
    return type_intern(ctx, &(struct type){.kind = KIND_TUPLE, .count = count, .parts = elements});
}

const struct type *type_open_tuple(struct context *ctx, const struct type *element)
{
    return type_intern(ctx, &(struct type){.kind = KIND_TUPLE, .count = 1, .parts = &element, .open = true});
}

const struct type *type_named_tuple(struct context *ctx, const char *name, const char *const *fields,
                                    const struct type *const *elements, size_t count)
{
    struct type draft = {.kind = KIND_TUPLE, .count = count, .parts = elements, .label_count = count};
    draft.name = name_of(ctx, name, "a named tuple");
    draft.labels = labels_of(ctx, fields, count, "a field");
    refuse_any(ctx, &draft);
    return type_intern(ctx, &draft);
}

const struct type *type_var(struct context *ctx, const char *name)
{
    return type_intern(ctx, &(struct type){.kind = KIND_VAR, .name = name_of(ctx, name, "a type variable")});
}

const struct type *type_literal(struct context *ctx, struct literal literal)
{
    struct type draft = {.kind = KIND_LITERAL, .literal.kind = literal.kind};
    if (literal.kind == KIND_STR)
        draft.literal.string = intern_name(ctx, literal.string, strlen(literal.string));
    else
        draft.literal.number = literal.kind == KIND_BOOL ? literal.number != 0 : literal.number;
    return type_intern(ctx, &draft);
}

const struct type *type_enum(struct context *ctx, const char *name, const struct type *value,
                             const char *const *members, size_t count)
{
    if (value->kind != KIND_INT && value->kind != KIND_FLOAT && value->kind != KIND_STR)
        fail(ctx, "the values of an enum are int, float or str, not %s", type_brief(ctx, value));
    struct type draft = {.kind = KIND_ENUM, .count = 1, .parts = &value, .label_count = count};
    draft.name = name_of(ctx, name, "an enum");
    draft.labels = labels_of(ctx, members, count, "a member");
    return type_intern(ctx, &draft);
}

static int method_order(const void *a, const void *b)
{
    return strcmp((*(const struct signature *const *)a)->name, (*(const struct signature *const *)b)->name);
}

static const struct signature *const *sorted_methods(struct context *ctx, const struct class_body *body)
{
    const struct signature **methods = scratch_copy(ctx, body->methods, body->method_count * sizeof *methods);
    qsort(methods, body->method_count, sizeof *methods, method_order);
    for (size_t i = 1; i < body->method_count; i++)
        if (!method_order(&methods[i - 1], &methods[i]))
            fail(ctx, "\"%.80s\" is the name of a method twice", methods[i]->name);
    return methods;
}

const struct type *type_class(struct context *ctx, enum kind kind, const char *name, const struct class_body *body)
{
    assert(kind == KIND_CLASS || kind == KIND_INTERFACE);
    if (kind == KIND_INTERFACE && body->attribute_count)
        fail(ctx, "an interface has methods but no attributes");
    struct type draft = {.kind = kind, .parts = body->attributes, .module = body->module};
    draft.name = name_of(ctx, name, kind == KIND_CLASS ? "a class" : "an interface");
    draft.count = draft.label_count = body->attribute_count;
    draft.labels = labels_of(ctx, body->attribute_names, body->attribute_count, "an attribute");
    draft.method_count = body->method_count;
    draft.methods = sorted_methods(ctx, body);
    refuse_any(ctx, &draft);
    return type_intern(ctx, &draft);
}

const struct type *type_function(struct context *ctx, const char *name, const struct signature *signature)
{
    struct type draft = {.kind = KIND_FUNCTION, .method_count = 1, .methods = &signature};
    draft.name = name_of(ctx, name, "a function");
    return type_intern(ctx, &draft);
}

const struct type *type_tensor(struct context *ctx, const struct tensor *tensor)
{
    struct tensor checked = tensor_checked(ctx, tensor);
    return type_intern_tensor(ctx, &checked);
}

const struct type *type_with_parts(struct context *ctx, const struct type *type, const struct type *const *parts)
{
    switch (type->kind) {
    case KIND_OPTIONAL:
        return type_wrap(ctx, KIND_OPTIONAL, parts[0]);
    case KIND_LIST:
        return type_list(ctx, parts[0], type->length);
    case KIND_DICT:
        return type_dict(ctx, parts[0], parts[1]);
    case KIND_CALLABLE:
        return type_callable(ctx, parts, type->count, type->open);
    case KIND_UNION:
        return type_union(ctx, parts, type->count);
    case KIND_ENUM:
        return type_enum(ctx, type->name, parts[0], type->labels, type->label_count);
    default:
        break;
    }
    if (!type->count)
        return type;
    struct type draft = *type;
    draft.parts = parts;
    if (draft.name)
        refuse_any(ctx, &draft);
    return type_intern(ctx, &draft);
}
