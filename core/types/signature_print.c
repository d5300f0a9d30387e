/* types/signature_print.c: signatures as text: a schema as PyTorch prints it, and a `def` line as Python has it. */
#include "base/portable.h"
#include "types/print.h"
#include "types/signature.h"
#include "types/variable.h"

/* ---- ATen schemas ---- */

static void write_aliased(struct text *out, const struct type *type, const char *alias, size_t size);

static void write_parts(struct text *out, const char *head, const struct type *type)
{
    text_put(out, head);
    text_char(out, '(');
    for (size_t i = 0; i < type->count; i++) {
        text_put(out, i ? ", " : "");
        write_aliased(out, type->parts[i], "", 0);
    }
    text_char(out, ')');
}

/* A type that is neither a list nor an optional. What a schema cannot spell is in the product's own notation. */
static void write_base(struct text *out, const struct type *type)
{
    static const char *const heads[KIND_COUNT] = {
        [KIND_FUTURE] = "Future", [KIND_AWAIT] = "Await", [KIND_RREF] = "RRef",
        [KIND_DICT] = "Dict",     [KIND_UNION] = "Union", [KIND_TUPLE] = "",
    };
    if (heads[type->kind] && !(type->kind == KIND_TUPLE && (type->name || type->open)))
        write_parts(out, heads[type->kind], type);
    else if (type->kind < PLAIN_KIND_COUNT ||
             (type->kind == KIND_VAR && variable_is_bare(type->name, strlen(type->name))))
        type_write_schema(out, type);
    else
        text_put(out, type_text(out->ctx, type));
}

/* The first `size` bytes of `alias` are the type's annotations, as struct parameter holds them. */
static void write_aliased(struct text *out, const struct type *type, const char *alias, size_t size)
{
    if (type->kind == KIND_OPTIONAL) {
        write_aliased(out, type->parts[0], alias, size);
        text_char(out, '?');
        return;
    }
    const char *bracket = last_byte(alias, ']', size);
    size_t own = bracket ? (size_t)(bracket + 1 - alias) : 0;
    if (type->kind == KIND_LIST) {
        write_aliased(out, type->parts[0], alias, own ? own - 2 : 0);
        text_char(out, '[');
        if (type->length != LENGTH_UNKNOWN)
            text_int(out, type->length);
        text_char(out, ']');
    } else {
        write_base(out, type);
    }
    text_add(out, alias + own, size - own);
}

static void write_schema_parameter(struct text *out, const struct parameter *parameter)
{
    const char *alias = parameter->alias ? parameter->alias : "";
    write_aliased(out, parameter->type, alias, strlen(alias));
    if (parameter->name) {
        text_char(out, ' ');
        text_put(out, parameter->name);
    }
    if (parameter->fallback) {
        text_char(out, '=');
        text_put(out, parameter->fallback->text);
    }
}

static void write_schema_list(struct text *out, const struct parameter *parameters, size_t count, bool open)
{
    text_char(out, '(');
    for (size_t i = 0; i < count; i++) {
        text_put(out, i ? ", " : "");
        if (parameters[i].passing == PASS_KEYWORD && (i == 0 || parameters[i - 1].passing != PASS_KEYWORD))
            text_put(out, "*, ");
        write_schema_parameter(out, &parameters[i]);
    }
    if (open)
        text_put(out, count ? ", ..." : "...");
    text_char(out, ')');
}

static void write_schema(struct text *out, const struct signature *signature)
{
    text_put(out, signature->name);
    if (*signature->overload) {
        text_char(out, '.');
        text_put(out, signature->overload);
    }
    write_schema_list(out, signature->parameters, signature->parameter_count, signature->open_parameters);
    text_put(out, " -> ");

    size_t start = out->size;
    if (signature->return_count == 0 && signature->open_returns)
        text_put(out, "...");
    else if (signature->return_count == 1 && !signature->open_returns)
        write_schema_parameter(out, signature->returns);
    /* A lone result that opens with a parenthesis would read as several. */
    if (out->size == start || out->data[start] == '(') {
        out->size = start;
        write_schema_list(out, signature->returns, signature->return_count, signature->open_returns);
    }
}

/* ---- Python ---- */

static void write_python_parameter(struct text *out, const struct parameter *parameter)
{
    bool annotated = parameter->type->kind != KIND_ANY;
    text_put(out, parameter->passing == PASS_REST ? "*" : parameter->passing == PASS_REST_KEYWORDS ? "**" : "");
    if (parameter->name) {
        text_put(out, parameter->name);
        text_put(out, annotated ? ": " : "");
    }
    if (annotated || !parameter->name)
        text_put(out, type_text(out->ctx, parameter->type));
    if (parameter->fallback) {
        text_put(out, annotated ? " = " : "=");
        text_put(out, parameter->fallback->text);
    }
}

static void write_python(struct text *out, const struct signature *signature)
{
    text_put(out, "def ");
    text_put(out, signature->name);
    text_char(out, '(');
    bool starred = false;
    for (size_t i = 0; i < signature->parameter_count; i++) {
        const struct parameter *one = &signature->parameters[i];
        text_put(out, i ? ", " : "");
        if (one->passing == PASS_KEYWORD && !starred)
            text_put(out, "*, ");
        starred |= one->passing == PASS_KEYWORD || one->passing == PASS_REST;
        write_python_parameter(out, one);
        if (one->passing == PASS_POSITIONAL && (i + 1 == signature->parameter_count || one[1].passing != one->passing))
            text_put(out, ", /");
    }
    text_char(out, ')');
    if (signature->return_count && signature->returns->type->kind != KIND_ANY) {
        text_put(out, " -> ");
        write_python_parameter(out, signature->returns);
    }
}

/* ---- Either ---- */

const char *signature_text(struct context *ctx, const struct signature *signature)
{
    struct rendering *rendering = signature->rendering;
    if (!rendering->bytes) {
        struct text out = {.ctx = ctx};
        (signature->dialect == DIALECT_SCHEMA ? write_schema : write_python)(&out, signature);
        const char *text = text_end(&out);
        *rendering = (struct rendering){lasting_copy(ctx, text, out.size + 1), out.size};
    }
    return rendering->bytes;
}

const char *parameter_text(struct context *ctx, const struct parameter *parameter, enum dialect dialect)
{
    struct text out = {.ctx = ctx};
    (dialect == DIALECT_SCHEMA ? write_schema_parameter : write_python_parameter)(&out, parameter);
    return text_end(&out);
}
