/* types/print.c: the product's own notation. It says all that a type holds, in a form that no rules read otherwise. */
#include "types/print.h"

#include "tensor/layout.h"
#include "tensor/sharding.h"
#include "types/signature.h"
#include "types/variable.h"

#include <ctype.h>

enum { BRIEF_SIZE = 160 };

static void write_type(struct text *out, const struct type *type);

static bool is_word_byte(char byte)
{
    return byte == '_' || (isascii(byte) && isalnum(byte));
}

/* Whether it is ASCII identifiers joined by dots. */
static bool is_bare_name(const char *name)
{
    for (const char *part = name;; part++) {
        if (!is_word_byte(*part) || isdigit(*part))
            return false;
        while (is_word_byte(*part))
            part++;
        if (*part != '.')
            return !*part && strcmp(name, "def") != 0;
    }
}

static void write_quoted(struct text *out, const char *string)
{
    text_quoted(out, string, strlen(string));
}

static void write_name(struct text *out, const char *name)
{
    if (is_bare_name(name))
        text_put(out, name);
    else
        write_quoted(out, name);
}

/* ---- Tensors ---- */

static void write_dims(struct text *out, const struct dim *dims, int count, const struct sharding *sharding)
{
    text_char(out, '[');
    for (int i = 0; i < count; i++) {
        if (i)
            text_char(out, ',');
        if (dim_is_untied_run(dims[i]))
            text_put(out, "...");
        else
            dim_write(out, dims[i], DIM_RANGES);
        if (sharding && sharding->over[i].count) {
            text_char(out, '@');
            mesh_axes_write(out, sharding->over[i]);
        }
    }
    text_put(out, count == RANK_UNKNOWN ? "...]" : "]");
}

/* The attributes began at `start`. */
static void start_attribute(struct text *out, size_t start, const char *words)
{
    text_put(out, out->size == start ? "{" : ", ");
    text_put(out, words);
}

static void write_attributes(struct text *out, const struct tensor *tensor)
{
    size_t start = out->size;
    if (tensor->strides) {
        start_attribute(out, start, "strides=");
        write_dims(out, tensor->strides, tensor->rank, NULL);
    }
    if (tensor->properties) {
        start_attribute(out, start, "stride_properties=[");
        for (int i = 0; i < tensor->rank; i++) {
            stride_property_write(out, tensor->properties[i]);
            text_char(out, i + 1 < tensor->rank ? ',' : ']');
        }
    }
    if (tensor->device) {
        start_attribute(out, start, "device=");
        text_put(out, tensor->device);
    }
    if (tensor->requires_grad != UNKNOWN)
        start_attribute(out, start, tensor->requires_grad == YES ? "requires_grad=True" : "requires_grad=False");
    if (tensor->definedness != DEFINED)
        start_attribute(out, start, tensor->definedness == UNDEFINED ? "undefined=True" : "undefined=None");
    if (tensor->weak)
        start_attribute(out, start, "weak=True");
    if (tensor->inferred)
        start_attribute(out, start, "inferred=True");
    if (out->size > start)
        text_char(out, '}');
}

static void write_tensor(struct text *out, const struct tensor *tensor)
{
    if (tensor->dtype || tensor->rank != RANK_UNKNOWN) {
        text_put(out, tensor->dtype ? dtype_name_in(tensor->dtype, NAMING_SHORT) : "any");
        if (tensor->sharding && tensor->sharding->memory)
            text_printf(out, "<%s>", tensor->sharding->memory);
        write_dims(out, tensor->shape, tensor->rank, tensor->sharding);
        if (tensor->sharding)
            sharding_write_roles(out, tensor->sharding);
    } else {
        text_put(out, "Tensor");
    }
    write_attributes(out, tensor);
}

/* ---- The other kinds ---- */

static void write_variable(struct text *out, const char *name)
{
    if (variable_is_bare(name, strlen(name))) {
        text_put(out, name);
        return;
    }
    text_put(out, "TypeVar(");
    write_quoted(out, name);
    text_char(out, ')');
}

static void write_literal(struct text *out, struct literal literal)
{
    text_put(out, "Literal[");
    if (literal.string)
        write_quoted(out, literal.string);
    else if (literal.kind == KIND_BOOL)
        text_put(out, literal.number ? "True" : "False");
    else
        text_int(out, literal.number);
    text_char(out, ']');
}

static void write_container(struct text *out, const struct type *type)
{
    text_put(out, kind_spelling(type->kind));
    text_put(out, type->count ? "[" : "[()");
    for (size_t i = 0; i < type->count; i++) {
        text_put(out, i ? ", " : "");
        write_type(out, type->parts[i]);
    }
    if (type->kind == KIND_LIST && type->length != LENGTH_UNKNOWN) {
        text_put(out, ", length=");
        text_int(out, type->length);
    }
    text_put(out, type->open ? ", ...]" : "]");
}

static void write_callable(struct text *out, const struct type *type)
{
    text_put(out, type->open ? "Callable[..." : "Callable[[");
    for (size_t i = 0; i + 1 < type->count; i++) {
        text_put(out, i ? ", " : "");
        write_type(out, type->parts[i]);
    }
    text_put(out, type->open ? ", " : "], ");
    write_type(out, type->parts[type->count - 1]);
    text_char(out, ']');
}

static void write_body(struct text *out, const struct type *type)
{
    text_char(out, '(');
    for (size_t i = 0; i < type->label_count; i++) {
        text_put(out, i ? ", " : "");
        write_name(out, type->labels[i]);
        if (type->kind != KIND_ENUM) {
            text_put(out, ": ");
            write_type(out, type->parts[i]);
        }
    }
    for (size_t i = 0; i < type->method_count; i++) {
        text_put(out, i || type->label_count ? ", def " : "def ");
        write_quoted(out, signature_text(out->ctx, type->methods[i]));
    }
    text_char(out, ')');
}

static void write_named(struct text *out, const struct type *type)
{
    static const char prefix[] = "__torch__.";
    if (type->kind == KIND_CLASS && !type->count && !type->method_count && !type->module &&
        !strncmp(type->name, prefix, sizeof prefix - 1) && is_bare_name(type->name)) {
        text_put(out, type->name);
        return;
    }
    text_put(out, type->kind == KIND_TUPLE ? "NamedTuple" : kind_spelling(type->kind));
    text_char(out, '[');
    write_name(out, type->name);
    if (type->kind == KIND_ENUM) {
        text_put(out, ", ");
        write_type(out, type->parts[0]);
    }
    text_put(out, type->module ? ", module]" : "]");
    write_body(out, type);
}

static void write_type(struct text *out, const struct type *type)
{
    if (type->static_text)
        text_put(out, type->static_text);
    else if (type->renderings[RENDERED_TEXT].bytes)
        text_add(out, type->renderings[RENDERED_TEXT].bytes, type->renderings[RENDERED_TEXT].size);
    else if (type->kind == KIND_TENSOR)
        write_tensor(out, &type->tensor);
    else if (type->kind == KIND_LITERAL)
        write_literal(out, type->literal);
    else if (type->kind == KIND_CALLABLE)
        write_callable(out, type);
    else if (!type->name)
        write_container(out, type);
    else if (type->kind == KIND_VAR)
        write_variable(out, type->name);
    else
        write_named(out, type);
}

static const char *rendered(struct context *ctx, const struct type *type, enum rendering_kind kind,
                            void (*write)(struct text *, const struct type *))
{
    if (type->renderings[kind].bytes)
        return type->renderings[kind].bytes;
    struct text text = {.ctx = ctx};
    write(&text, type);
    const char *bytes = text_end(&text);
    type->renderings[kind] = (struct rendering){lasting_copy(ctx, bytes, text.size + 1), text.size};
    return type->renderings[kind].bytes;
}

const char *type_text(struct context *ctx, const struct type *type)
{
    return type->static_text ? type->static_text : rendered(ctx, type, RENDERED_TEXT, write_type);
}

const char *type_schema_text(struct context *ctx, const struct type *type)
{
    return type->static_schema ? type->static_schema : rendered(ctx, type, RENDERED_SCHEMA, type_write_schema);
}

const char *type_brief(struct context *ctx, const struct type *type)
{
    if (type->name && type->kind != KIND_VAR && type->kind != KIND_FUNCTION)
        return formatted(ctx, "%s %.*s", type->kind == KIND_TUPLE ? "named tuple" : kind_name(type->kind), BRIEF_SIZE,
                         type->name);
    const char *text = type_text(ctx, type);
    if (strnlen(text, BRIEF_SIZE + 1) <= BRIEF_SIZE)
        return text;
    int size = BRIEF_SIZE;
    while ((text[size] & 0xc0) == 0x80)
        size--;
    return formatted(ctx, "%.*s...", size, text);
}
