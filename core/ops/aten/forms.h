/* ops/aten/forms.h: spelling out the schema of each form that a row has. The strings are in scratch. */
#ifndef SHAPED_OPS_ATEN_FORMS_H
#define SHAPED_OPS_ATEN_FORMS_H

#include "ops/aten/call.h"

bool has_form(const struct aten_row *row, enum aten_form form);

/* As PyTorch registers it, without its namespace. */
const char *schema_in_form(struct context *ctx, const struct aten_row *row, enum aten_form form);

/* One of those with its namespace, and with the types that its parameters really take. */
const char *schema_to_bind(struct context *ctx, const char *space, const struct aten_row *row, const char *schema);

#endif
