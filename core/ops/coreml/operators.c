/* ops/coreml/operators.c: the operators of ML programs, and how their attributes are spelt. */
#include "ops/coreml/coreml.h"

static const struct schema_domain domain = {
    NULL, COREML_NEWEST_OPSET,
    (const struct schema_row *const[]){coreml_pointwise, coreml_layout, coreml_indexing, coreml_creation, coreml_linear,
                                       coreml_window, coreml_neural, coreml_image, coreml_compression, coreml_control,
                                       NULL}};

static const struct operation *find(struct context *ctx, const struct node *node)
{
    return node->domain ? NULL : schema_find(ctx, &domain, node);
}

static void list(struct context *ctx, operator_listing *listing)
{
    schema_list(ctx, &domain, listing);
}

/* Sizes and indices may be floats or narrow integers, whose values a digest counts only where they reach these. */
static enum element_use element_use(const struct node *node)
{
    static const char *const sizing[] = {"cast",   "range_1d", "equal",   "not_equal", "less",   "greater",
                                         "gather", "slice_",   "reshape", "topk",      "resize", "reverse_"};
    for (size_t i = 0; i < COUNT(sizing); i++)
        if (node->op[0] == sizing[i][0] && starts_with(node->op, sizing[i]))
            return USES_AS_SIZES;
    return strcmp(node->op, "shape") != 0 ? USES_AS_DATA : USES_SHAPES_ONLY;
}

const struct operator_set coreml_operators = {"coreml", find, list, .element_use = element_use,
                                              .enforces_dtypes = true};

enum dtype coreml_dtype_attribute(struct step *step, const char *name, enum dtype fallback)
{
    const struct value *value = attribute(step, name);
    if (!value)
        return fallback;
    const char *spelt =
        strncmp(value->string, "fp", 2) ? value->string : formatted(step->ctx, "float%s", value->string + 2);
    for (enum dtype dtype = DTYPE_BOOL; dtype < DTYPE_COUNT; dtype++)
        if (!strcmp(spelt, dtype_name(dtype)))
            return dtype;
    cannot_tell(step, "%s is %V, which is no dtype that this release knows", name, value);
}

const struct dim *coreml_list_attribute(struct step *step, const char *name, int count, int64_t fallback)
{
    if (attribute(step, name)) {
        struct dims listed = list_attribute(step, name);
        need_entries(step, listed, count, name);
        return listed.items;
    }
    return uniform_entries(step, count, fallback);
}

axis_set coreml_axes(struct step *step)
{
    int rank = tensor_argument(step, 0)->rank;
    return attribute(step, "axes") ? axes_in(step, list_attribute(step, "axes"), rank) : all_axes(rank);
}
