/* api/json/model_options.c: reading `dim`, `operators`, `function` and `runtime`. */
#include "api/json/model_options.h"

#include "model/functions.h"
#include "parse/parse.h"
#include "tensor/scope.h"

#include <errno.h>
#include <stdlib.h>

/* "batch:8" or "batch=8". The name may hold either sign itself. */
static struct named_size read_fixed_dim(struct request *request, struct field field)
{
    const char *text = read_string(request, field), *size = text + strlen(text);
    while (size > text && size[-1] != ':' && size[-1] != '=')
        size--;
    char *end;
    errno = 0;
    long long number = strtoll(size, &end, 10);
    if (size - text < 2 || end == size || end[strspn(end, " ")] || number < 0 || errno)
        field_fail(request, field, "\"%.80s\" is not a name and a size; write it as batch:8 or batch=8", text);
    const char *name = text + strspn(text, " "), *name_end = size - 1;
    while (name_end > name && name_end[-1] == ' ')
        name_end--;
    return (struct named_size){scratch_string(request->ctx, name, (size_t)(name_end - name)), dim_of(number)};
}

size_vector read_fixed_sizes(struct request *request)
{
    struct field field = request_field(request, "dim");
    size_vector fixed = {0};
    const char *name;
    json_t *size;
    for (size_t i = 0, count = json_is_object(field.json) ? 0 : read_optional_array(request, field); i < count; i++)
        PUSH(request->ctx, &fixed, read_fixed_dim(request, field_item(field, i)));
    json_object_foreach (field.json, name, size) {
        struct field member = {size, field.json, name};
        if (read_integer(request, member) < 0)
            field_fail(request, member, "a size cannot be negative");
        PUSH(request->ctx, &fixed, {name, dim_of(json_integer_value(size))});
    }
    return fixed;
}

struct declaration {
    const char *text;
    size_t size;
    const struct signature *signature;
};

static void parse_declaration(struct context *ctx, void *argument)
{
    struct declaration *declaration = argument;
    declaration->signature = parse_signature(ctx, declaration->text, declaration->size, RULES_TORCH);
}

/* The length of the declaration that starts the text: a line, or more while a bracket is open. */
static size_t declaration_length(const char *text)
{
    size_t size = 0;
    for (long open = 0; text[size] && (text[size] != '\n' || open > 0); size++)
        open += (text[size] == '(' || text[size] == '[') - (text[size] == ')' || text[size] == ']');
    return size;
}

/* Signatures, one to a line. Blank lines and those that start with # are passed over. */
static void read_declarations(struct request *request, struct field field, signature_vector *declared)
{
    struct context *ctx = request->ctx;
    const char *text = read_string(request, field), *at = text + (has_bom(text, strlen(text)) ? 3 : 0);
    struct field before = blame(request, field);
    while (*(at += strspn(at, " \t\r\n"))) {
        struct declaration declaration = {at, *at == '#' ? strcspn(at, "\n") : declaration_length(at)};
        at += declaration.size;
        if (*declaration.text == '#')
            continue;
        while (strchr(" \t\r\n", declaration.text[declaration.size - 1]))
            declaration.size--;
        if (!attempt(ctx, parse_declaration, &declaration)) {
            size_t line = 1;
            for (; text < declaration.text; text++)
                line += *text == '\n';
            if (ctx->fault.kind != FAULT_INVALID)
                fail_again(ctx);
            fail_at_column(ctx, ctx->fault.column, "the operator declared on line %zu: %s", line, ctx->fault.detail);
        }
        PUSH(ctx, declared, declaration.signature);
    }
    blame(request, before);
}

signature_vector read_operators(struct request *request)
{
    signature_vector declared = {0};
    struct field operators = request_field(request, "operators");
    for (size_t i = 0, count = read_optional_array(request, operators); i < count; i++)
        read_declarations(request, field_item(operators, i), &declared);
    if (declared.count)
        dim_scope_next(request->ctx);
    return declared;
}

struct model *read_function(struct request *request, struct model *model)
{
    struct field field = read_last(request_field(request, "function"));
    if (!field_given(field))
        return model;
    const char *name = read_string(request, field);
    struct field before = blame(request, field);
    model = model_function_named(request->ctx, model, name);
    blame(request, before);
    return model;
}

const char *read_runtime(struct request *request)
{
    struct field field = read_last(request_field(request, "runtime"));
    if (!field_given(field))
        return NULL;
    const char *runtime = read_string(request, field);
    struct field before = blame(request, field);
    format_onnx.loader->judge(request->ctx, &(name_vector){0}, runtime, &(struct model_file){0}, &(finding_vector){0});
    blame(request, before);
    return runtime;
}
