/* api/json/call_json.c: reading `args` and `kwargs`, and writing results. */
#include "api/json/call_json.h"

#include "api/json/answer.h"
#include "api/json/type_json.h"
#include "types/print.h"

#include <stdlib.h>

static int key_order(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char **sorted_keys(struct context *ctx, json_t *object)
{
    const char **keys = NEW(ctx, const char *, json_object_size(object));
    size_t count = 0;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        keys[count++] = json_object_iter_key(at);
    qsort(keys, count, sizeof *keys, key_order);
    return keys;
}

struct written_call read_written_call(struct request *request)
{
    struct field args = request_field(request, "args"), kwargs = request_field(request, "kwargs");
    struct call_form form = {.positional_count = read_optional_array(request, args)};
    if (field_given(kwargs)) {
        read_object(request, kwargs, NULL);
        form.keyword_count = json_object_size(kwargs.json);
        form.keywords = sorted_keys(request->ctx, kwargs.json);
    }
    size_t count = form.positional_count + form.keyword_count;
    struct field *values = NEW(request->ctx, struct field, count);
    for (size_t i = 0; i < form.positional_count; i++)
        values[i] = field_item(args, i);
    for (size_t i = 0; i < form.keyword_count; i++)
        values[form.positional_count + i] = field_member(kwargs, form.keywords[i]);
    return (struct written_call){form, count, values};
}

const struct type *read_argument_type(struct request *request, struct field field)
{
    if (json_is_boolean(field.json))
        return type_literal(request->ctx, (struct literal){KIND_BOOL, json_is_true(field.json)});
    if (json_is_integer(field.json))
        return type_literal(request->ctx, (struct literal){KIND_INT, json_integer_value(field.json)});
    if (json_is_real(field.json) || json_is_null(field.json))
        return type_plain(json_is_real(field.json) ? KIND_FLOAT : KIND_NONE);
    return read_type(request, field);
}

void put_results(struct text *out, const char *key, const struct type *const *types, size_t count)
{
    put_open(out, key, '[');
    for (size_t i = 0; i < count; i++)
        put_type(out, NULL, types[i]);
    put_close(out, ']');
    put_open(out, "texts", '[');
    for (size_t i = 0; i < count; i++)
        put_string(out, NULL, type_text(out->ctx, types[i]));
    put_close(out, ']');
}
