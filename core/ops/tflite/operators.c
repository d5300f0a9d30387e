/* ops/tflite/operators.c: the operator set. */
#include "ops/sets.h"
#include "ops/tflite/tflite.h"

static const struct schema_domain builtins = {
    .newest = 1,
    .families = (const struct schema_row *const[]){tflite_pointwise, tflite_neural, tflite_layout, tflite_indexing,
                                                   tflite_reduction, tflite_creation, tflite_recurrent, tflite_control,
                                                   tflite_stablehlo, NULL},
    .runtime = "LiteRT"};

static const struct operation *find(struct context *ctx, const struct node *node)
{
    return node->domain ? NULL : schema_find(ctx, &builtins, node);
}

static void list(struct context *ctx, operator_listing *listing)
{
    schema_list(ctx, &builtins, listing);
}

/* Some take sizes or indices of 8 or 16 bits, which like floats count only where they are used so. */
static enum element_use element_use(const struct node *node)
{
    static const char *const sizing[] = {"CAST",       "RANGE",   "EQUAL",         "NOT_EQUAL",      "LESS",
                                         "LESS_EQUAL", "GREATER", "GREATER_EQUAL", "STABLEHLO_CASE", "PAD",
                                         "PADV2",      "GATHER",  "GATHER_ND",     "TOPK_V2",        "WHERE"};
    for (size_t i = 0; i < COUNT(sizing); i++)
        if (!strcmp(node->op, sizing[i]))
            return USES_AS_SIZES;
    return strcmp(node->op, "SHAPE") != 0 && strcmp(node->op, "RANK") != 0 ? USES_AS_DATA : USES_SHAPES_ONLY;
}

const struct operator_set tflite_operators = {"tflite", find, list, .element_use = element_use,
                                              .enforces_dtypes = true};
