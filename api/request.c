/* api/request.c: checked reading of a request's fields. */
#include "api/request.h"

#include "base/base64.h"
#include "base/suggest.h"
#include "base/why.h"

void field_fail(struct request *request, struct field field, const char *format, ...)
{
    struct text detail = {.ctx = request->ctx};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&detail, format, arguments);
    va_end(arguments);
    blame(request, field);
    fail(request->ctx, "%s", text_end(&detail));
}

void field_mismatch(struct request *request, struct field field, const char *wanted)
{
    static const char *const nouns[] = {
        [JSON_OBJECT] = "an object",   [JSON_ARRAY] = "an array",     [JSON_STRING] = "a string",
        [JSON_INTEGER] = "an integer", [JSON_REAL] = "a real number", [JSON_TRUE] = "true",
        [JSON_FALSE] = "false",        [JSON_NULL] = "null",
    };
    if (!field.json && field.key)
        field_fail(request, field, "\"%s\" is missing; expected %s", field.key, wanted);
    field_fail(request, field, "expected %s, found %s", wanted,
               field.json ? nouns[json_typeof(field.json)] : "nothing");
}

static const char *step_to(struct context *ctx, const char *key, size_t index)
{
    return key ? pointer_step(ctx, key) : formatted(ctx, "/%zu", index);
}

/* The pointer from `from` to a container inside it, or NULL. Only containers have addresses of their own. */
static const char *route(struct context *ctx, json_t *from, const json_t *container)
{
    if (from == container)
        return "";
    const char *key, *rest;
    size_t index;
    json_t *inner;
    json_object_foreach (from, key, inner)
        if ((rest = route(ctx, inner, container)))
            return formatted(ctx, "%s%s", step_to(ctx, key, 0), rest);
    json_array_foreach (from, index, inner)
        if ((rest = route(ctx, inner, container)))
            return formatted(ctx, "%s%s", step_to(ctx, NULL, index), rest);
    return NULL;
}

const char *field_pointer(struct request *request, struct field field)
{
    struct context *ctx = request->ctx;
    const char *parent = field.parent ? route(ctx, request->root.json, field.parent) : NULL;
    return parent ? formatted(ctx, "%s%s", parent, step_to(ctx, field.key, field.index)) : "";
}

static int position(const char *word, const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (word[0] == words[i][0] && !strcmp(word, words[i]))
            return i;
    return -1;
}

/* How a message about an unknown word ends: with the nearest known one, or else with them all. */
static const char *alternatives(struct context *ctx, const char *word, const char *const *words)
{
    struct suggestion nearest = suggest_start(word, strlen(word));
    struct text all = {.ctx = ctx};
    for (int i = 0; words[i]; i++) {
        suggest_offer(&nearest, words[i]);
        text_printf(&all, "%s\"%s\"", i == 0 ? "; expected " : words[i + 1] ? ", " : " or ", words[i]);
    }
    return nearest.best ? suggest_phrase(ctx, &nearest) : text_end(&all);
}

bool find_members(struct field object, const char *const *keys, struct field *members)
{
    for (size_t i = 0; keys[i]; i++)
        members[i] = (struct field){.parent = object.json, .key = keys[i]};
    if (!json_is_object(object.json))
        return false;
    bool all_known = true;
    for (void *at = json_object_iter(object.json); at; at = json_object_iter_next(object.json, at)) {
        int index = position(json_object_iter_key(at), keys);
        if (index >= 0)
            members[index].json = json_object_iter_value(at);
        all_known &= index >= 0;
    }
    return all_known;
}

void read_object(struct request *request, struct field field, const char *const *allowed)
{
    if (!json_is_object(field.json))
        field_mismatch(request, field, "an object");
    if (!allowed)
        return;
    for (void *at = json_object_iter(field.json); at; at = json_object_iter_next(field.json, at)) {
        const char *key = json_object_iter_key(at);
        if (position(key, allowed) < 0)
            field_fail(request, field_member(field, key), "unknown field \"%.80s\"%s", key,
                       alternatives(request->ctx, key, allowed));
    }
}

size_t read_array(struct request *request, struct field field)
{
    if (!json_is_array(field.json))
        field_mismatch(request, field, "an array");
    return json_array_size(field.json);
}

size_t read_optional_array(struct request *request, struct field field)
{
    return field_given(field) ? read_array(request, field) : 0;
}

const char *read_string(struct request *request, struct field field)
{
    if (!json_is_string(field.json))
        field_mismatch(request, field, "a string");
    return json_string_value(field.json);
}

int64_t read_integer(struct request *request, struct field field)
{
    if (!json_is_integer(field.json))
        field_mismatch(request, field, "an integer");
    return json_integer_value(field.json);
}

bool read_flag(struct request *request, struct field field, bool fallback)
{
    if (!field_given(field))
        return fallback;
    if (!json_is_boolean(field.json))
        field_mismatch(request, field, "true or false");
    return json_is_true(field.json);
}

int read_choice(struct request *request, struct field field, const char *const *choices, int fallback)
{
    if (!field_given(field) && fallback >= 0)
        return fallback;
    if (!field.json && field.key)
        field_fail(request, field, "\"%s\" is missing%s", field.key, alternatives(request->ctx, "", choices));
    const char *word = read_string(request, field);
    int found = position(word, choices);
    if (found < 0)
        field_fail(request, field, "unknown value \"%.80s\"%s", word, alternatives(request->ctx, word, choices));
    return found;
}

bool read_switch(struct request *request, struct field field, bool fallback)
{
    if (!json_is_array(field.json))
        return read_flag(request, field, fallback);
    return read_choice(request, field_item(field, json_array_size(field.json) - 1), FIELDS("false", "true"), -1);
}

struct file read_base64(struct request *request, struct field field)
{
    const char *text = read_string(request, field);
    struct field before = blame(request, field);
    struct file file;
    file.bytes = base64_decode(request->ctx, text, json_string_length(field.json), &file.size);
    blame(request, before);
    return file;
}
