/* api/json/type_read.c: types in requests: objects with a `kind`, strings and wrappers. */
#include "api/json/mil_json.h"
#include "api/json/type_json.h"
#include "base/suggest.h"
#include "parse/parse.h"
#include "types/protocol.h"

#define KIND_FIELDS(...) FIELDS("kind", __VA_ARGS__)

/* A tensor's fields are in tensor_read.c. */
static const char *const *const kind_fields[KIND_COUNT] = {
    [KIND_OPTIONAL] = KIND_FIELDS("element"),
    [KIND_FUTURE] = KIND_FIELDS("element"),
    [KIND_AWAIT] = KIND_FIELDS("element"),
    [KIND_RREF] = KIND_FIELDS("element"),
    [KIND_SEQUENCE] = KIND_FIELDS("element"),
    [KIND_STATE] = KIND_FIELDS("element"),
    [KIND_ITERABLE] = KIND_FIELDS("element"),
    [KIND_MAPPING] = KIND_FIELDS("key", "value"),
    [KIND_CALLABLE] = KIND_FIELDS("parameters", "result"),
    [KIND_LIST] = KIND_FIELDS("element", "length"),
    [KIND_DICT] = KIND_FIELDS("key", "value"),
    [KIND_TUPLE] = KIND_FIELDS("elements", "name", "fields", "rest"),
    [KIND_UNION] = KIND_FIELDS("members"),
    [KIND_VAR] = KIND_FIELDS("name"),
    [KIND_LITERAL] = KIND_FIELDS("value"),
    [KIND_ENUM] = KIND_FIELDS("name", "value", "members"),
    [KIND_CLASS] = KIND_FIELDS("name", "attributes", "methods", "module"),
    [KIND_INTERFACE] = KIND_FIELDS("name", "methods", "module"),
    [KIND_FUNCTION] = KIND_FIELDS("name", "signature"),
};

static enum kind read_kind(struct request *request, struct field field)
{
    const char *name = read_string(request, field);
    /* Downwards, since the kinds without fields are mostly written as strings. */
    for (enum kind kind = KIND_COUNT; kind-- > 0;) {
        const char *known = kind_name(kind);
        if (*known == *name && !strcmp(known, name))
            return kind;
    }
    struct suggestion nearest = suggest_start(name, strlen(name));
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        suggest_offer(&nearest, kind_name(kind));
    field_fail(request, field, "unknown kind \"%.80s\"%s", name, suggest_phrase(request->ctx, &nearest));
}

static const struct type *read_part(struct request *request, struct field object, const char *key)
{
    return read_type(request, field_member(object, key));
}

static const char *read_name(struct request *request, struct field object)
{
    return read_string(request, field_member(object, "name"));
}

static const char *const *read_labels(struct request *request, struct field field, size_t count)
{
    const char **labels = NEW(request->ctx, const char *, count);
    for (size_t i = 0; i < count; i++)
        labels[i] = read_string(request, field_item(field, i));
    return labels;
}

static const struct type *read_list(struct request *request, struct field object)
{
    struct field given = field_member(object, "length");
    int64_t length = field_given(given) ? read_integer(request, given) : LENGTH_UNKNOWN;
    if (field_given(given) && length < 0)
        field_fail(request, given, "expected a length of 0 or more, found %lld", (long long)length);
    return type_list(request->ctx, read_part(request, object, "element"), length);
}

static const struct type *read_dict(struct request *request, struct field object, enum kind kind)
{
    const struct type *key = read_part(request, object, "key"), *value = read_part(request, object, "value");
    blame(request, field_member(object, "key"));
    return (kind == KIND_DICT ? type_dict : type_mapping)(request->ctx, key, value);
}

static const struct type *read_tuple(struct request *request, struct field object)
{
    struct field rest = field_member(object, "rest"), fields = field_member(object, "fields");
    if (rest.json) {
        if (json_object_size(object.json) > 2)
            field_fail(request, rest, "a tuple with \"rest\" has no \"elements\", \"name\" or \"fields\"");
        return type_open_tuple(request->ctx, read_type(request, rest));
    }
    size_t count;
    const struct type *const *elements = read_types(request, field_member(object, "elements"), &count);
    if (!field_given(fields) && !field_given(field_member(object, "name")))
        return type_tuple(request->ctx, elements, count);
    const char *name = read_name(request, object);
    if (read_array(request, fields) != count)
        field_fail(request, fields, "expected a name for each of the %zu elements, found %zu", count,
                   json_array_size(fields.json));
    return type_named_tuple(request->ctx, name, read_labels(request, fields, count), elements, count);
}

static const struct type *read_union(struct request *request, struct field object)
{
    size_t count;
    const struct type *const *members = read_types(request, field_member(object, "members"), &count);
    if (!count)
        field_fail(request, field_member(object, "members"), "a union needs at least one member");
    return type_union(request->ctx, members, count);
}

static const struct type *read_callable(struct request *request, struct field object)
{
    struct field parameters = field_member(object, "parameters");
    type_vector parts = {0};
    for (size_t i = 0, count = read_optional_array(request, parameters); i < count; i++)
        PUSH(request->ctx, &parts, read_type(request, field_item(parameters, i)));
    PUSH(request->ctx, &parts, read_part(request, object, "result"));
    return type_callable(request->ctx, parts.items, parts.count, !field_given(parameters));
}

static const struct type *read_literal(struct request *request, struct field object)
{
    struct field value = field_member(object, "value");
    struct literal literal = {KIND_BOOL, json_is_true(value.json)};
    if (json_is_integer(value.json))
        literal = (struct literal){KIND_INT, json_integer_value(value.json)};
    else if (json_is_string(value.json))
        literal = (struct literal){KIND_STR, .string = json_string_value(value.json)};
    else if (!json_is_boolean(value.json))
        field_mismatch(request, value, "a boolean, an integer or a string");
    return type_literal(request->ctx, literal);
}

static const struct type *read_enum(struct request *request, struct field object)
{
    const char *name = read_name(request, object);
    const struct type *value = read_part(request, object, "value");
    struct field members = field_member(object, "members");
    size_t count = read_optional_array(request, members);
    return type_enum(request->ctx, name, value, read_labels(request, members, count), count);
}

static void read_attributes(struct request *request, struct field field, struct class_body *body)
{
    read_object(request, field, NULL);
    const char **names = NEW(request->ctx, const char *, json_object_size(field.json));
    const struct type **types = NEW(request->ctx, const struct type *, json_object_size(field.json));
    for (void *at = json_object_iter(field.json); at; at = json_object_iter_next(field.json, at)) {
        names[body->attribute_count] = json_object_iter_key(at);
        types[body->attribute_count++] = read_part(request, field, json_object_iter_key(at));
    }
    body->attribute_names = names;
    body->attributes = types;
}

static const struct type *read_class(struct request *request, struct field object, enum kind kind)
{
    const char *name = read_name(request, object);
    struct class_body body = {.module = read_flag(request, field_member(object, "module"), false)};
    struct field attributes = field_member(object, "attributes"), methods = field_member(object, "methods");
    if (field_given(attributes))
        read_attributes(request, attributes, &body);
    body.method_count = read_optional_array(request, methods);
    const struct signature **signatures = NEW(request->ctx, const struct signature *, body.method_count);
    for (size_t i = 0; i < body.method_count; i++)
        signatures[i] = read_signature(request, field_item(methods, i));
    body.methods = signatures;
    return type_class(request->ctx, kind, name, &body);
}

static const struct type *read_function(struct request *request, struct field object)
{
    const char *name = read_name(request, object);
    return type_function(request->ctx, name, read_signature(request, field_member(object, "signature")));
}

static const struct type *read_kinded(struct request *request, struct field object, enum kind kind)
{
    if (kind == KIND_TENSOR)
        return read_tensor_type(request, object);
    read_object(request, object, kind < PLAIN_KIND_COUNT ? FIELDS("kind") : kind_fields[kind]);
    switch (kind) {
    case KIND_LIST:
        return read_list(request, object);
    case KIND_DICT:
    case KIND_MAPPING:
        return read_dict(request, object, kind);
    case KIND_CALLABLE:
        return read_callable(request, object);
    case KIND_TUPLE:
        return read_tuple(request, object);
    case KIND_UNION:
        return read_union(request, object);
    case KIND_VAR:
        return type_var(request->ctx, read_name(request, object));
    case KIND_LITERAL:
        return read_literal(request, object);
    case KIND_ENUM:
        return read_enum(request, object);
    case KIND_CLASS:
    case KIND_INTERFACE:
        return read_class(request, object, kind);
    case KIND_FUNCTION:
        return read_function(request, object);
    default:
        return kind < PLAIN_KIND_COUNT ? type_plain(kind)
                                       : type_wrap(request->ctx, kind, read_part(request, object, "element"));
    }
}

static _Noreturn void fail_without_kind(struct request *request, struct field object)
{
    static const char *const leading[] = {"kind", "value", "cpp", "mil"};
    if (json_object_size(object.json) == 1) {
        const char *key = json_object_iter_key(json_object_iter(object.json));
        struct suggestion nearest = suggest_start(key, strlen(key));
        for (size_t i = 0; i < COUNT(leading); i++)
            suggest_offer(&nearest, leading[i]);
        if (nearest.best && nearest.distance <= 1)
            field_fail(request, field_member(object, key), "unknown field \"%.80s\"%s", key,
                       suggest_phrase(request->ctx, &nearest));
    }
    field_fail(request, field_member(object, "kind"), "\"kind\" is missing; expected one such as \"tensor\"");
}

static const struct type *read_wrapper(struct request *request, struct field object)
{
    struct field value = field_member(object, "value"), cpp = field_member(object, "cpp"),
                 mil = field_member(object, "mil");
    if (!value.json && !cpp.json && !mil.json)
        fail_without_kind(request, object);
    read_object(request, object, cpp.json ? FIELDS("cpp", "fake") : mil.json ? FIELDS("mil") : FIELDS("value"));
    if (value.json)
        return read_value_type(request, value);
    if (mil.json)
        return read_mil_type(request, mil);
    bool fake = read_flag(request, field_member(object, "fake"), false);
    const char *spelling = read_string(request, cpp);
    blame(request, cpp);
    return parse_cpp_type(request->ctx, spelling, json_string_length(cpp.json), fake);
}

const struct type *read_type(struct request *request, struct field field)
{
    struct field before = blame(request, field);
    const struct type *type;
    if (json_is_string(field.json)) {
        type = parse_type(request->ctx, json_string_value(field.json), json_string_length(field.json), request->rules);
    } else if (json_is_object(field.json)) {
        struct field kind = field_member(field, "kind");
        type = kind.json ? read_kinded(request, field, read_kind(request, kind)) : read_wrapper(request, field);
    } else {
        field_mismatch(request, field, "a type: a string such as \"f32[2,3]\", or an object with a \"kind\"");
    }
    blame(request, before);
    return type;
}

const struct type *const *read_types(struct request *request, struct field field, size_t *count)
{
    *count = read_array(request, field);
    const struct type **types = NEW(request->ctx, const struct type *, *count);
    for (size_t i = 0; i < *count; i++)
        types[i] = read_type(request, field_item(field, i));
    return types;
}

const struct signature *read_signature(struct request *request, struct field field)
{
    if (!json_is_string(field.json))
        field_mismatch(request, field, "a string: an ATen schema or a Python \"def\" line");
    struct field before = blame(request, field);
    const struct signature *signature =
        parse_signature(request->ctx, json_string_value(field.json), json_string_length(field.json), request->rules);
    blame(request, before);
    return signature;
}
