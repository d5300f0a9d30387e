/* ops/onnx/operators.c: ONNX's domains. */
#include "ops/classical/classical.h"
#include "ops/microsoft/microsoft.h"
#include "ops/onnx/onnx.h"

#define FAMILIES(...) ((const struct schema_row *const[]){__VA_ARGS__, NULL})

static const struct schema_domain domains[] = {
    {NULL, ONNX_NEWEST_OPSET,
     FAMILIES(onnx_pointwise, onnx_layout, onnx_indexing, onnx_creation, onnx_reduction, onnx_linear, onnx_window,
              onnx_neural, onnx_recurrent, onnx_attention, onnx_control, onnx_sequence, onnx_quantization, onnx_image,
              onnx_signal, onnx_text, classical_experimental)},
    {CLASSICAL_DOMAIN, CLASSICAL_NEWEST_OPSET,
     FAMILIES(classical_features, classical_categories, classical_linear, classical_trees)},
    {"com.microsoft", 1,
     FAMILIES(microsoft_activations, microsoft_attention, microsoft_blocks, microsoft_embeddings, microsoft_experts,
              microsoft_generation, microsoft_grouped, microsoft_norms, microsoft_ordered, microsoft_packing,
              microsoft_positions, microsoft_products, microsoft_quantized, microsoft_recurrent, microsoft_tensors,
              microsoft_windows),
     .implied = true},
    {"com.microsoft.nchwc", 1, FAMILIES(microsoft_nchwc), .implied = true},
};

static const struct operation *find(struct context *ctx, const struct node *node)
{
    for (const struct schema_domain *domain = domains; domain < domains + COUNT(domains); domain++)
        if (domain->name && node->domain ? !strcmp(domain->name, node->domain) : domain->name == node->domain)
            return schema_find(ctx, domain, node);
    return NULL;
}

static void list(struct context *ctx, operator_listing *listing)
{
    for (size_t i = 0; i < COUNT(domains); i++)
        schema_list(ctx, &domains[i], listing);
}

static enum element_use element_use(const struct node *node)
{
    static const char *const sizing[] = {"Resize", "Upsample", "Range",   "OneHot",         "Cast",       "CastLike",
                                         "Equal",  "Less",     "Greater", "GreaterOrEqual", "LessOrEqual"};
    if (node->domain && !strcmp(node->domain, CLASSICAL_DOMAIN))
        return USES_AS_FITTED;
    for (size_t i = 0; i < COUNT(sizing); i++)
        if (node->op[0] == sizing[i][0] && !strcmp(node->op, sizing[i]))
            return USES_AS_SIZES;
    return strcmp(node->op, "Shape") != 0 && strcmp(node->op, "Size") != 0 ? USES_AS_DATA : USES_SHAPES_ONLY;
}

/* What is random is as good as data, and so are the weights that a Constant holds. */
static bool keeps_origin(const struct node *node)
{
    static const char *const marks[] = {"Random", "Bernoulli", "Multinomial", "Dropout"};
    for (size_t i = 0; node->argument_count && i < COUNT(marks); i++)
        if (strstr(node->op, marks[i]))
            return false;
    return node->argument_count;
}

const struct operator_set onnx_operators = {"onnx",
                                            find,
                                            list,
                                            .element_use = element_use,
                                            .keeps_origin = keeps_origin,
                                            .is_placeholder = onnx_is_placeholder,
                                            .is_nominal = onnx_is_nominal,
                                            .enforces_dtypes = true,
                                            .shares_buffers = true,
                                            .optional_outputs = true};
