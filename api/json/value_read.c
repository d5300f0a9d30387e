/* api/json/value_read.c: the `value` wrapper: the type that TorchScript infers for a JSON value. */
#include "api/json/type_json.h"
#include "types/print.h"
#include "types/relation.h"

/* Widens `so_far`, the type of the items before this one or NULL, to hold `item` too. */
static const struct type *with_item(struct request *request, const struct type *so_far, struct field item)
{
    struct context *ctx = request->ctx;
    const struct type *types[] = {so_far, read_value_type(request, item)};
    if (!so_far || so_far == types[1])
        return types[1];
    const struct type *unified = type_unify(ctx, types, COUNT(types), (struct unify_options){0}, NULL);
    if (!unified)
        field_fail(request, item, "a container's items need one type, but this is %s and those before it are %s",
                   type_text(ctx, types[1]), type_text(ctx, so_far));
    return unified;
}

static const struct type *read_container(struct request *request, struct field field)
{
    const struct type *item = NULL;
    for (size_t i = 0; i < json_array_size(field.json); i++)
        item = with_item(request, item, field_item(field, i));
    for (void *at = json_object_iter(field.json); at; at = json_object_iter_next(field.json, at))
        item = with_item(request, item, field_member(field, json_object_iter_key(at)));
    bool list = json_is_array(field.json);
    if (!item)
        field_fail(request, field, "an empty %s does not show the type of its items; write the type, such as \"%s\"",
                   list ? "array" : "object", list ? "List[int]" : "Dict[str, int]");
    return list ? type_list(request->ctx, item, LENGTH_UNKNOWN) : type_dict(request->ctx, type_plain(KIND_STR), item);
}

const struct type *read_value_type(struct request *request, struct field field)
{
    static const enum kind kinds[] = {
        [JSON_STRING] = KIND_STR, [JSON_INTEGER] = KIND_INT, [JSON_REAL] = KIND_FLOAT,
        [JSON_TRUE] = KIND_BOOL,  [JSON_FALSE] = KIND_BOOL,  [JSON_NULL] = KIND_NONE,
    };
    if (!field.json)
        field_mismatch(request, field, "a value");
    if (json_is_array(field.json) || json_is_object(field.json))
        return read_container(request, field);
    return type_plain(kinds[json_typeof(field.json)]);
}
