/* ops/aten/forms.c: the schemas of a row's other forms: in place, copying, and with `out`. */
#include "ops/aten/forms.h"

bool has_form(const struct aten_row *row, enum aten_form form)
{
    static const unsigned flags[] = {[FORM_IN_PLACE] = IN_PLACE, [FORM_COPYING] = COPYING, [FORM_OUT] = OUT};
    return form == FORM_PLAIN || row->flags & flags[form];
}

/* What follows the first parameter, which every other form spells anew. */
static const char *after_first_parameter(const char *parameters)
{
    const char *rest = parameters + strlen("(Tensor");
    return strpbrk(*rest == '(' ? strchr(rest, ')') + 1 : rest, ",)");
}

/* The overloads with `out` that are named against the rule. */
static const struct {
    const char *plain, *overload;
} out_names[] = {
    {"add.Tensor(", "out"},
    {"all.dim(", "out"},
    {"all(", "all_out"},
    {"any.dim(", "out"},
    {"any(", "all_out"},
    {"copysign.Tensor(", "out"},
    {"div.Tensor(", "out"},
    {"div.Tensor_mode(", "out_mode"},
    {"divide.Tensor(", "out"},
    {"max.other(", "out"},
    {"max(", "unary_out"},
    {"mean.dim(", "out"},
    {"mean(", "dtype_out"},
    {"min.other(", "out"},
    {"min(", "unary_out"},
    {"mul.Tensor(", "out"},
    {"multiply.Tensor(", "out"},
    {"norm.ScalarOpt_dim(", "out"},
    {"prod.dim_int(", "int_out"},
    {"std.dim(", "out"},
    {"sub.Tensor(", "out"},
    {"subtract.Tensor(", "out"},
    {"sum.dim_IntList(", "IntList_out"},
    {"true_divide.Tensor(", "out"},
    {"var.dim(", "out"},
    {"xlogy.Tensor(", "OutTensor"},
};

static const char *schema_with_out(struct context *ctx, const char *schema)
{
    const char *dot = schema + strcspn(schema, ".("), *parameters = strchr(dot, '(');
    const char *overload = *dot == '.' ? formatted(ctx, "%.*s_out", (int)(parameters - dot) - 1, dot + 1) : "out";
    for (size_t i = 0; i < COUNT(out_names); i++)
        if (starts_with(schema, out_names[i].plain))
            overload = out_names[i].overload;
    return formatted(ctx, "%.*s.%s%.*s%s, Tensor(a!) out) -> Tensor(a!)", (int)(dot - schema), schema, overload,
                     (int)(strstr(parameters, ") -> ") - parameters), parameters, strchr(parameters, '*') ? "" : ", *");
}

const char *schema_in_form(struct context *ctx, const struct aten_row *row, enum aten_form form)
{
    const char *schema = row->schema;
    if (form == FORM_PLAIN)
        return schema;
    if (form == FORM_OUT)
        return schema_with_out(ctx, schema);
    int name_size = (int)strcspn(schema, ".(");
    const char *parameters = strchr(schema, '('), *rest = after_first_parameter(parameters);
    const char *results = strstr(rest, ") -> ");
    struct text out = {.ctx = ctx};
    if (form == FORM_IN_PLACE && starts_with(schema, "__"))
        text_printf(&out, "__i%.*s", name_size - 2, schema + 2);
    else
        text_printf(&out, "%.*s%s", name_size, schema, form == FORM_IN_PLACE ? "_" : "_copy");
    const char *alias = form == FORM_IN_PLACE ? "(a!)" : "";
    text_printf(&out, "%.*s(Tensor%s self%.*s) -> Tensor%s%s", (int)(parameters - schema) - name_size,
                schema + name_size, alias, (int)(results - rest), rest, alias, strstr(results, "[]") ? "[]" : "");
    return text_end(&out);
}

/* TorchScript's own schemas call a dtype an integer. */
static const char *with_real_dtype(struct context *ctx, const char *space, const char *schema)
{
    const char *dtype = strstr(schema, " int? dtype");
    if (!dtype)
        return formatted(ctx, "%s::%s", space, schema);
    return formatted(ctx, "%s::%.*s ScalarType%s", space, (int)(dtype - schema), schema, strchr(dtype, '?'));
}

static const char *with_optional_tensors(struct context *ctx, const char *schema)
{
    struct text out = {.ctx = ctx};
    for (const char *end = strstr(schema, ") -> "), *at; (at = strstr(schema, "Tensor ")) && at < end;
         schema = at + strlen("Tensor"))
        text_printf(&out, "%.*sTensor?", (int)(at - schema), schema);
    text_put(&out, schema);
    return text_end(&out);
}

const char *schema_to_bind(struct context *ctx, const char *space, const struct aten_row *row, const char *schema)
{
    const char *qualified = with_real_dtype(ctx, space, schema);
    return row->flags & NONE_TENSORS ? with_optional_tensors(ctx, qualified) : qualified;
}
