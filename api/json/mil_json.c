/* api/json/mil_json.c: a Core ML ValueType in protobuf's JSON mapping, where `null` means a field left out. */
#include "api/json/mil_json.h"

#include "formats/coreml/mil.h"

#include <errno.h>
#include <stdlib.h>

/* The mapping writes 64-bit integers as strings, and reads any whole number. */
static int64_t read_whole(struct request *request, struct field field)
{
    if (!field_given(field) || json_is_integer(field.json))
        return json_integer_value(field.json);
    double real = json_real_value(field.json);
    if (json_is_real(field.json) && real > -0x1p63 && real < 0x1p63 && real == (double)(int64_t)real)
        return (int64_t)real;
    const char *text = json_string_value(field.json);
    char *end = NULL;
    errno = 0;
    int64_t number = text ? strtoll(text, &end, 10) : 0;
    if (!text || end == text || *end || errno)
        field_fail(request, field, "expected a whole number within 64 bits, bare or as a string");
    return number;
}

/* The member that is set of a message that is all one oneof; `json` is NULL if none is. Sets its position. */
static struct field read_oneof(struct request *request, struct field message, const char *const *members, int *position)
{
    struct field found = {0};
    if (field_given(message))
        read_object(request, message, members);
    for (int i = 0; members[i]; i++) {
        struct field member = field_member(message, members[i]);
        if (!field_given(member))
            continue;
        if (found.json)
            field_fail(request, member, "\"%s\" and \"%s\" exclude each other; give one", found.key, member.key);
        found = member;
        *position = i;
    }
    return found;
}

static struct dim read_dimension(struct request *request, struct field field)
{
    int position = 0;
    struct field member = read_oneof(request, field, FIELDS("constant", "unknown"), &position);
    if (!member.json)
        return dim_unknown();
    read_object(request, member, position ? FIELDS("variadic") : FIELDS("size"));
    if (position)
        return read_flag(request, field_member(member, "variadic"), false) ? dim_run(request->ctx, "", 0)
                                                                           : dim_unknown();
    int64_t size = read_whole(request, field_member(member, "size"));
    if (size < 0)
        field_fail(request, field_member(member, "size"),
                   "a size cannot be negative; for any size, write {\"unknown\": {}}");
    return dim_of(size);
}

static enum dtype read_data_type(struct request *request, struct field field)
{
    const char *name = json_string_value(field.json);
    bool named = name && (*name < '0' || *name > '9');
    int64_t number = named ? mil_dtype_number(name) : read_whole(request, field);
    if (named && number < 0)
        field_fail(request, field, "unknown Core ML dataType \"%.80s\"; expected a name such as FLOAT32 or INT8", name);
    struct field before = blame(request, field);
    enum dtype dtype = mil_dtype(request->ctx, number);
    blame(request, before);
    return dtype;
}

static const struct type *read_message(struct request *request, struct field field);

static const struct type *read_tensor(struct request *request, struct field field)
{
    read_object(request, field, FIELDS("dataType", "rank", "dimensions", "attributes"));
    struct field dimensions = field_member(field, "dimensions"), attributes = field_member(field, "attributes");
    struct mil_tensor tensor = {.dtype = read_data_type(request, field_member(field, "dataType"))};
    tensor.rank = read_whole(request, field_member(field, "rank"));
    for (size_t i = 0, count = read_optional_array(request, dimensions); i < count; i++) {
        read_object(request, field_item(dimensions, i), NULL);
        PUSH(request->ctx, &tensor.dims, read_dimension(request, field_item(dimensions, i)));
    }
    if (field_given(attributes))
        read_object(request, attributes, NULL);
    tensor.has_attributes = json_object_size(attributes.json) > 0;
    return mil_tensor_type(request->ctx, &tensor);
}

static const struct type *read_list(struct request *request, struct field field)
{
    read_object(request, field, FIELDS("type", "length"));
    const struct type *element = read_message(request, field_member(field, "type"));
    return mil_list_type(request->ctx, element, read_dimension(request, field_member(field, "length")));
}

static const struct type *read_tuple(struct request *request, struct field field)
{
    read_object(request, field, FIELDS("types"));
    struct field types = field_member(field, "types");
    size_t count = read_optional_array(request, types);
    const struct type **elements = NEW(request->ctx, const struct type *, count);
    for (size_t i = 0; i < count; i++)
        elements[i] = read_message(request, field_item(types, i));
    return type_tuple(request->ctx, elements, count);
}

static const struct type *read_dictionary(struct request *request, struct field field)
{
    read_object(request, field, FIELDS("keyType", "valueType"));
    const struct type *key = read_message(request, field_member(field, "keyType"));
    return type_dict(request->ctx, key, read_message(request, field_member(field, "valueType")));
}

static const struct type *read_state(struct request *request, struct field field)
{
    read_object(request, field, FIELDS("wrappedType"));
    return type_wrap(request->ctx, KIND_STATE, read_message(request, field_member(field, "wrappedType")));
}

static const struct type *read_message(struct request *request, struct field field)
{
    static const char *const members[] = {"tensorType", "listType", "tupleType", "dictionaryType", "stateType", NULL};
    static const struct type *(*const readers[])(struct request *, struct field) = {
        read_tensor, read_list, read_tuple, read_dictionary, read_state,
    };
    int position = 0;
    struct field member = read_oneof(request, field, members, &position);
    struct field before = blame(request, member.json ? member : field);
    if (!member.json)
        mil_fail_empty(request->ctx);
    descend(request->ctx);
    const struct type *type = readers[position](request, member);
    ascend(request->ctx);
    blame(request, before);
    return type;
}

const struct type *read_mil_type(struct request *request, struct field field)
{
    if (json_is_object(field.json))
        return read_message(request, field);
    if (!json_is_string(field.json))
        field_mismatch(request, field, "a Core ML ValueType, as an object or in base64");
    struct file binary = read_base64(request, field);
    struct field before = blame(request, field);
    const struct type *type = mil_read_type(request->ctx, (struct proto){binary.bytes, binary.size});
    blame(request, before);
    return type;
}
