/* api/queries/bind.c: the `bind` query: a call with every argument at its position. */
#include "api/json/call_json.h"
#include "api/json/doubt.h"
#include "api/json/type_json.h"
#include "api/query.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* With the fewest digits that read back as the same number, where jansson alone would write 17. */
static void put_real(struct text *out, double value)
{
    char digits[40];
    int precision = 15;
    do
        snprintf(digits, sizeof digits, "%.*g", precision, value);
    while (++precision <= 17 && strtod(digits, NULL) != value);
    char *comma = strchr(digits, ','); /* the decimal point of a library user's locale */
    if (comma)
        *comma = '.';
    put_raw(out, NULL, digits);
    if (!strpbrk(digits, ".e"))
        text_put(out, ".0");
}

static void put_json(struct text *out, json_t *json)
{
    const char *key;
    size_t index;
    json_t *inner;
    if (json_is_array(json)) {
        put_open(out, NULL, '[');
        json_array_foreach (json, index, inner)
            put_json(out, inner);
        put_close(out, ']');
    } else if (json_is_object(json)) {
        put_open(out, NULL, '{');
        json_object_foreach (json, key, inner) {
            put_key(out, key);
            put_json(out, inner);
        }
        put_close(out, '}');
    } else if (json_is_real(json)) {
        put_real(out, json_real_value(json));
    } else if (json_is_integer(json)) {
        put_int(out, NULL, json_integer_value(json));
    } else if (json_is_boolean(json)) {
        put_bool(out, NULL, json_is_true(json));
    } else {
        put_string(out, NULL, json_string_value(json));
    }
}

static void put_default(struct text *out, const struct constant *constant)
{
    if (constant->kind == CONSTANT_LIST) {
        put_open(out, NULL, '[');
        for (size_t i = 0; i < constant->count; i++)
            put_default(out, &constant->items[i]);
        put_close(out, ']');
    } else if (constant->kind == CONSTANT_NONE) {
        put_null(out, NULL);
    } else if (constant->kind == CONSTANT_BOOL) {
        put_bool(out, NULL, constant->integer);
    } else if (constant->kind == CONSTANT_INT) {
        put_int(out, NULL, constant->integer);
    } else if (constant->kind == CONSTANT_FLOAT && isfinite(constant->real)) {
        put_real(out, constant->real);
    } else if (constant->kind == CONSTANT_STRING) {
        put_string(out, NULL, constant->string);
    } else {
        put_open(out, NULL, '{');
        put_string(out, "expression", constant->text);
        put_close(out, '}');
    }
}

static bool all_have_positions(struct context *ctx, const struct signature *signature, struct call_form form,
                               const struct bound_call *bound, struct why *why)
{
    for (size_t i = 0; i < form.keyword_count; i++) {
        size_t argument = form.positional_count + i;
        const struct parameter *parameter = &signature->parameters[bound->parameter_of[argument]];
        if (takes_position(parameter))
            continue;
        *why = (struct why){
            .path = argument_path(ctx, form, argument),
            .detail =
                is_variadic(parameter)
                    ? formatted(ctx, "\"%s\" goes to **%s, so it has no position", form.keywords[i], parameter->name)
                    : formatted(ctx, "\"%s\" is keyword-only, so it has no position", form.keywords[i]),
            .fix = "leave it out of the call, or give it a position in the signature",
        };
        return false;
    }
    return true;
}

static enum truth answer_bind(struct request *request)
{
    struct text *out = &request->out;
    const struct signature *signature = read_signature(request, request_field(request, "signature"));
    struct written_call call = read_written_call(request);
    struct bound_call bound;
    struct why why;
    if (!bind_call(request->ctx, signature, call.form, &bound, &why) ||
        !all_have_positions(request->ctx, signature, call.form, &bound, &why))
        return put_doubt(out, NO, &why);

    put_open(out, "args", '[');
    size_t named = positional_count(signature);
    for (size_t i = 0; i < named; i++)
        if (bound.argument_of[i] == UNBOUND)
            put_default(out, signature->parameters[i].fallback);
        else
            put_json(out, call.values[bound.argument_of[i]].json);
    for (size_t i = named; i < call.form.positional_count; i++)
        put_json(out, call.values[i].json);
    put_close(out, ']');
    return YES;
}

const struct query query_bind = {
    .name = "bind",
    .summary = "Resolve a call's keywords to positions, and fill in the defaults",
    .fields = FIELDS("signature", "args", "kwargs", "rules"),
    .example = "{\"signature\":\"def f(x, y, z=3)\",\"args\":[1],\"kwargs\":{\"y\":2}}",
    .answer = answer_bind,
};
