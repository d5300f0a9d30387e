/* ops/aten/operators.c: finding an operator by any spelling of its name.
 *
 * Nothing is read at start-up. The first use of a spelling searches the tables and parses the schemas that it names;
 * from then on it is one lookup. */
#include "ops/aten/forms.h"

#include "ops/sets.h"
#include "parse/parse.h"

/* The tables of each namespace. */
static const struct family {
    const char *space;
    const struct aten_row *rows;
} families[] = {
    {"aten", aten_pointwise},
    {"aten", aten_views},
    {"aten", aten_reshapes},
    {"aten", aten_products},
    {"aten", aten_copies},
    {"aten", aten_reductions},
    {"aten", aten_factories},
    {"aten", aten_normalizations},
    {"aten", aten_joins},
    {"aten", aten_splits},
    {"aten", aten_indexing},
    {"aten", aten_convolutions},
    {"aten", aten_gathers},
    {"aten", aten_attention},
    {"aten", aten_poolings},
    {"aten", aten_resamplings},
    {"aten", aten_paddings},
    {"aten", aten_metadata},
    {"aten", aten_sorting},
    {"aten", aten_einsum},
    {"aten", aten_losses},
    {"aten", aten_recurrent},
    {"aten", aten_fourier},
    {"aten", aten_spectrograms},
    {"aten", aten_grouped_products},
    {"aten", aten_packed_products},
    {"aten", aten_fused_attention},
    {"aten", aten_fake_quantization},
    {"aten", aten_scales},
    {"_c10d_functional", c10d_collectives},
    {"_c10d_functional_autograd", c10d_collectives_with_gradients},
    {"quantized_decomposed", pt2e_quantization},
    {"torchao", torchao_quantization},
    {"torchvision", torchvision_regions},
    {"transformers", transformers_products},
};

/* Remembered for a spelling that names nothing. */
static const struct operation no_operation;

/* "aten.add.Tensor", "aten.relu.default" */
static const char *full_name(struct context *ctx, const char *space, const char *schema)
{
    int size = (int)strcspn(schema, "(");
    return formatted(ctx, "%s.%.*s%s", space, size, schema, memchr(schema, '.', (size_t)size) ? "" : ".default");
}

static struct operation *make_operation(struct context *ctx, const char *space, const struct aten_row *row,
                                        enum aten_form form)
{
    const char *schema = schema_in_form(ctx, row, form);
    const char *name = full_name(ctx, space, schema), *qualified = schema_to_bind(ctx, space, row, schema);
    struct aten_operation made = {
        .operation.name = intern_name(ctx, name, strlen(name)),
        .operation.signature = parse_signature(ctx, qualified, strlen(qualified), RULES_TORCH),
        .row = row,
        .form = form,
    };
    aten_prepare(&made);
    struct aten_operation *kept = lasting_copy(ctx, &made, sizeof made);
    kept->operation.row = kept;
    return &kept->operation;
}

/* Whether "add", "add.Tensor" or "relu.default" names the schema. */
static bool names_schema(const char *name, const char *schema)
{
    size_t size = strcspn(name, ".");
    if (size != strcspn(schema, ".(") || strncmp(name, schema, size) != 0)
        return false;
    if (!name[size] || strcmp(name + size, ".default") == 0)
        return !name[size] || schema[size] == '(';
    return starts_with(schema, name) && schema[strlen(name)] == '(';
}

/* A form's name starts with its row's, but for `__iand__` and the like. That spares spelling out most forms. */
static bool may_name(const char *name, const struct aten_row *row)
{
    const char *schema = row->schema;
    if (name[0] != schema[0] || (name[1] != schema[1] && schema[1] != '(' && schema[1] != '.'))
        return false;
    return strncmp(name, schema, strcspn(schema, ".(")) == 0 || starts_with(name, "__i");
}

/* What follows the family's namespace in "aten.add" or "aten::add", or NULL if it is another's. */
static const char *name_within(const struct family *family, const char *qualified)
{
    if (!starts_with(qualified, family->space))
        return NULL;
    const char *rest = qualified + strlen(family->space);
    return *rest == '.' ? rest + 1 : starts_with(rest, "::") ? rest + 2 : NULL;
}

/* Returns the chain of the overloads that the name covers. A bare one covers those with `out`, or those without. */
static const struct operation *search(struct context *ctx, const char *qualified, bool with_out)
{
    const struct operation *first = &no_operation, **link = &first;
    for (const struct family *family = families; family < families + COUNT(families); family++) {
        const char *name = name_within(family, qualified);
        bool bare = name && !strchr(name, '.');
        for (const struct aten_row *row = family->rows; name && row->schema; row++)
            for (enum aten_form form = FORM_PLAIN; form < FORM_COUNT && may_name(name, row); form++) {
                if (!has_form(row, form) || (bare && with_out != (form == FORM_OUT)) ||
                    !names_schema(name, schema_in_form(ctx, row, form)))
                    continue;
                struct operation *found = make_operation(ctx, family->space, row, form);
                *link = found;
                link = &found->next;
            }
    }
    return first;
}

/* The name from its namespace on, or NULL if no table has that namespace. */
static const char *qualified_name(const char *spelling)
{
    if (starts_with(spelling, "torch.ops.") || starts_with(spelling, "torch._ops."))
        spelling = strstr(spelling, "ops.") + strlen("ops.");
    for (size_t i = 0; i < COUNT(families); i++)
        if (name_within(&families[i], spelling))
            return spelling;
    return NULL;
}

static bool passes_out(const struct node *node)
{
    for (size_t i = 0; i < node->named_count; i++)
        if (strcmp(node->named[i].name, "out") == 0)
            return true;
    return false;
}

static const struct operation *find(struct context *ctx, const struct node *node)
{
    const char *name = qualified_name(node->op);
    if (!name)
        return NULL;
    struct table *cache = &ctx->caches[CACHE_OPERATORS];
    bool with_out = passes_out(node);
    size_t size = strlen(name) + with_out; /* the final NUL tells the two keys apart */
    const struct operation *found = table_get(ctx, cache, name, size);
    if (!found) {
        spend(ctx, 500);
        found = search(ctx, name, with_out);
        table_put(ctx, cache, lasting_copy(ctx, name, strlen(name) + 1), size, found);
    }
    return found == &no_operation ? NULL : found;
}

static void list(struct context *ctx, operator_listing *listing)
{
    for (const struct family *family = families; family < families + COUNT(families); family++)
        for (const struct aten_row *row = family->rows; row->schema; row++)
            for (enum aten_form form = FORM_PLAIN; form < FORM_COUNT; form++) {
                if (!has_form(row, form))
                    continue;
                const char *schema = schema_in_form(ctx, row, form);
                PUSH(ctx, listing,
                     {full_name(ctx, family->space, schema), formatted(ctx, "%s::%s", family->space, schema)});
            }
}

const struct operator_set aten_operators = {.name = "aten", .find = find, .list = list, .strided = true};
