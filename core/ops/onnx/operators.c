/* ops/onnx/operators.c: finding an operator of the default domain. A row is read when a node first needs it. */
#include "ops/onnx/onnx.h"
#include "ops/schema/schema.h"

static const struct schema_row *const families[] = {
    onnx_pointwise, onnx_layout,  onnx_indexing, onnx_creation,     onnx_reduction, onnx_linear, onnx_window,
    onnx_neural,    onnx_control, onnx_sequence, onnx_quantization, onnx_image,     onnx_signal, onnx_text,
};

/* What a context remembers of an operator. */
struct known_operator {
    const struct schema_row *row;
    struct row_word name;
    struct operation absent; /* at the opsets that lack it */
    const struct schema *schemas[ONNX_NEWEST_OPSET + 1];
};

static void refuse_absent(struct step *step)
{
    const struct row_word *name = step->operation->row;
    const struct node *node = step->node;
    step->malformed = true;
    EXPECT(step, node->version >= name->first_opset, "%s came with opset %d, but the model imports opset %d", node->op,
           name->first_opset, node->version);
    refuse(step, "%s was withdrawn after opset %d, but the model imports opset %d", node->op, name->last_opset,
           node->version);
}

static const struct schema_row *row_named(const char *name, size_t size)
{
    for (size_t family = 0; family < COUNT(families); family++)
        for (const struct schema_row *row = families[family]; row->name; row++)
            if (row->name[0] == name[0] && !strncmp(row->name, name, size) && row_word_at(row->name).size == size)
                return row;
    return NULL;
}

static struct known_operator *operator_named(struct context *ctx, const char *name)
{
    size_t size = strlen(name);
    struct table *cache = &ctx->caches[CACHE_ONNX_OPERATORS];
    struct known_operator *known = table_get(ctx, cache, name, size);
    const struct schema_row *row = known ? NULL : row_named(name, size);
    if (row) {
        known = lasting(ctx, sizeof *known);
        *known = (struct known_operator){
            row,
            row_word_at(row->name),
            {.name = intern_name(ctx, name, size), .apply = refuse_absent, .row = &known->name}};
        table_put(ctx, cache, row->name, size, known);
    }
    return known;
}

static const struct operation *find(struct context *ctx, const struct node *node)
{
    struct known_operator *known = node->domain ? NULL : operator_named(ctx, node->op);
    if (!known)
        return NULL;
    int opset = node->version < ONNX_NEWEST_OPSET ? node->version : ONNX_NEWEST_OPSET;
    if (opset < known->name.first_opset || opset > known->name.last_opset)
        return &known->absent;
    if (!known->schemas[opset])
        known->schemas[opset] = schema_read(ctx, known->row, opset);
    return &known->schemas[opset]->operation;
}

static void list(struct context *ctx, operator_listing *listing)
{
    for (size_t family = 0; family < COUNT(families); family++) {
        for (const struct schema_row *row = families[family]; row->name; row++) {
            struct row_word name = row_word_at(row->name);
            PUSH(ctx, listing,
                 {scratch_string(ctx, name.text, name.size),
                  formatted(ctx, "opsets %d to %d", name.first_opset, name.last_opset)});
        }
    }
}

const struct operator_set onnx_operators = {.name = "onnx", .find = find, .list = list, .optional_outputs = true};
