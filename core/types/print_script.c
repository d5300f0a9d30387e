/* types/print_script.c: TorchScript's two spellings. What TorchScript lacks is spelt as the nearest thing it has. */
#include "types/kind.h"
#include "types/print.h"

static void write_parts(struct text *out, const struct type *type, void (*write)(struct text *, const struct type *))
{
    for (size_t i = 0; i < type->count; i++) {
        text_put(out, i ? ", " : "");
        write(out, type->parts[i]);
    }
    text_put(out, type->open ? ", ..." : "");
}

void type_write_annotation(struct text *out, const struct type *type)
{
    if (type->kind == KIND_LITERAL || type->kind == KIND_CALLABLE) {
        text_put(out, type_text(out->ctx, type));
        return;
    }
    text_put(out, type->name ? type->name : kind_rows[type->kind].annotation);
    if (type->name || type->kind < PLAIN_KIND_COUNT || type->kind == KIND_TENSOR)
        return;
    text_put(out, type->count ? "[" : "[()");
    write_parts(out, type, type_write_annotation);
    text_char(out, ']');
}

static void write_tagged(struct text *out, const char *tag, const char *name)
{
    text_put(out, tag);
    text_char(out, '<');
    text_put(out, name);
    text_char(out, '>');
}

void type_write_schema(struct text *out, const struct type *type)
{
    type = type_widened(type);
    if (type->kind == KIND_OPTIONAL || type->kind == KIND_LIST) {
        type_write_schema(out, type->parts[0]);
        text_put(out, type->kind == KIND_LIST ? "[]" : "?");
    } else if (type->kind == KIND_ENUM) {
        write_tagged(out, "Enum", type->name);
    } else if (type->kind == KIND_INTERFACE) {
        const char *dot = strrchr(type->name, '.');
        write_tagged(out, "InterfaceType", dot ? dot + 1 : type->name);
    } else if (type->kind < PLAIN_KIND_COUNT || type->kind == KIND_TENSOR || type->kind == KIND_FUNCTION) {
        text_put(out, kind_rows[type->kind].schema);
    } else if (type->kind == KIND_CALLABLE) {
        text_put(out, type_text(out->ctx, type));
    } else if (type->name) {
        text_put(out, type->name);
    } else {
        text_put(out, kind_rows[type->kind].schema);
        text_char(out, '(');
        write_parts(out, type, type_write_schema);
        text_char(out, ')');
    }
}
