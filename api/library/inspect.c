/* api/library/inspect.c: reading and printing types and signatures. */
#include "api/library/library.h"

#include "types/print.h"

const char *shaped_text(shaped_context *context, const shaped_type *type)
{
    ENTER(context, NULL);
    return type_text(ctx, given_type(ctx, type));
}

const char *shaped_annotation(shaped_context *context, const shaped_type *type)
{
    ENTER(context, NULL);
    struct text text = {.ctx = ctx};
    type_write_annotation(&text, given_type(ctx, type));
    return lasting_text(ctx, text_end(&text));
}

const char *shaped_schema_text(shaped_context *context, const shaped_type *type)
{
    ENTER(context, NULL);
    return type_schema_text(ctx, given_type(ctx, type));
}

shaped_kind shaped_kind_of(const shaped_type *type)
{
    return (shaped_kind)inner_type(type)->kind;
}

const char *shaped_kind_name(shaped_kind kind)
{
    return (unsigned)kind < KIND_COUNT ? kind_name((enum kind)kind) : NULL;
}

const char *shaped_name(const shaped_type *type)
{
    return inner_type(type)->name;
}

size_t shaped_part_count(const shaped_type *type)
{
    return inner_type(type)->count;
}

const shaped_type *shaped_part(const shaped_type *type, size_t index)
{
    return index < inner_type(type)->count ? public_type(inner_type(type)->parts[index]) : NULL;
}

size_t shaped_label_count(const shaped_type *type)
{
    return inner_type(type)->label_count;
}

const char *shaped_label(const shaped_type *type, size_t index)
{
    return index < inner_type(type)->label_count ? inner_type(type)->labels[index] : NULL;
}

size_t shaped_method_count(const shaped_type *type)
{
    return inner_type(type)->method_count;
}

const shaped_signature *shaped_method(const shaped_type *type, size_t index)
{
    return index < inner_type(type)->method_count ? (const shaped_signature *)inner_type(type)->methods[index] : NULL;
}

int64_t shaped_length(const shaped_type *type)
{
    const struct type *inner = inner_type(type);
    if (inner->kind == KIND_TUPLE && !inner->open)
        return (int64_t)inner->count;
    return inner->kind == KIND_LIST ? inner->length : LENGTH_UNKNOWN;
}

bool shaped_is_module(const shaped_type *type)
{
    return inner_type(type)->module;
}

bool shaped_has_free_variables(const shaped_type *type)
{
    return inner_type(type)->traits & HAS_VARIABLES;
}

bool shaped_contains_any(const shaped_type *type)
{
    return inner_type(type)->traits & HAS_ANY;
}

shaped_literal shaped_literal_of(const shaped_type *type)
{
    struct literal literal = inner_type(type)->literal;
    return (shaped_literal){(shaped_kind)literal.kind, literal.number, literal.string};
}

/* ---- Signatures ---- */

static const struct signature *inner_signature(const shaped_signature *signature)
{
    return (const struct signature *)signature;
}

const char *shaped_signature_text(shaped_context *context, const shaped_signature *signature)
{
    ENTER(context, NULL);
    return signature_text(ctx, given_signature(ctx, signature));
}

const char *shaped_signature_name(const shaped_signature *signature)
{
    return inner_signature(signature)->name;
}

const char *shaped_signature_overload(const shaped_signature *signature)
{
    return inner_signature(signature)->overload;
}

static shaped_parameter public_parameter(const struct parameter *parameters, size_t count, size_t index)
{
    if (index >= count)
        return (shaped_parameter){0};
    const struct parameter *parameter = &parameters[index];
    return (shaped_parameter){
        .name = parameter->name,
        .type = public_type(parameter->type),
        .default_text = parameter->fallback ? parameter->fallback->text : NULL,
        .keyword_only = parameter->passing == PASS_KEYWORD || parameter->passing == PASS_REST_KEYWORDS,
        .variadic = parameter->passing == PASS_REST || parameter->passing == PASS_REST_KEYWORDS,
        .writes = parameter->writes,
    };
}

size_t shaped_parameter_count(const shaped_signature *signature)
{
    return inner_signature(signature)->parameter_count;
}

shaped_parameter shaped_parameter_at(const shaped_signature *signature, size_t index)
{
    return public_parameter(inner_signature(signature)->parameters, shaped_parameter_count(signature), index);
}

size_t shaped_return_count(const shaped_signature *signature)
{
    return inner_signature(signature)->return_count;
}

shaped_parameter shaped_return_at(const shaped_signature *signature, size_t index)
{
    return public_parameter(inner_signature(signature)->returns, shaped_return_count(signature), index);
}
