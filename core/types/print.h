/* types/print.h: types as text. */
#ifndef SHAPED_TYPES_PRINT_H
#define SHAPED_TYPES_PRINT_H

#include "types/type.h"

/* The product's own notation, which parse_type() reads back to the same type under any rules. It lives as long as
 * the type does. */
const char *type_text(struct context *ctx, const struct type *type);

/* TorchScript's two spellings, Type::annotation_str() and Type::str(). Both leave out what a tensor knows. */
void type_write_annotation(struct text *out, const struct type *type);
void type_write_schema(struct text *out, const struct type *type);

/* type_write_schema()'s text, which lives as long as the type does. */
const char *type_schema_text(struct context *ctx, const struct type *type);

/* type_text(), cut short to suit a message. */
const char *type_brief(struct context *ctx, const struct type *type);

#endif
