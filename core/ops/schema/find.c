/* ops/schema/find.c: finding a node's row, which is read when a node first needs it at that version. */
#include "ops/schema/schema.h"

/* What a context remembers of an operator. */
struct known_operator {
    const struct schema_domain *domain;
    const struct schema_row *row;
    struct row_word name;
    struct operation absent;         /* at the versions that lack it */
    struct known_operator *namesake; /* in another domain */
    const struct schema *schemas[];  /* by version */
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

static const struct schema_row *row_named(const struct schema_domain *domain, const char *name, size_t size)
{
    for (const struct schema_row *const *family = domain->families; *family; family++)
        for (const struct schema_row *row = *family; row->name; row++)
            if (row->name[0] == name[0] && !strncmp(row->name, name, size) && row_word_at(row->name).size == size)
                return row;
    return NULL;
}

static struct known_operator *operator_named(struct context *ctx, const struct schema_domain *domain, const char *name)
{
    size_t size = strlen(name);
    struct table *cache = &ctx->caches[CACHE_SCHEMAS];
    struct known_operator *first = table_get(ctx, cache, name, size), *known = first;
    while (known && known->domain != domain)
        known = known->namesake;
    const struct schema_row *row = known ? NULL : row_named(domain, name, size);
    if (row) {
        size_t bytes = sizeof *known + (size_t)(domain->newest + 1) * sizeof *known->schemas;
        known = memset(lasting(ctx, bytes), 0, bytes);
        *known =
            (struct known_operator){domain,
                                    row,
                                    row_word_at(row->name),
                                    {.name = intern_name(ctx, name, size), .apply = refuse_absent, .row = &known->name},
                                    first};
        table_put(ctx, cache, row->name, size, known);
    }
    return known;
}

const struct operation *schema_find(struct context *ctx, const struct schema_domain *domain, const struct node *node)
{
    struct known_operator *known = operator_named(ctx, domain, node->op);
    if (!known)
        return NULL;
    bool newest = node->version > domain->newest || (domain->implied && !node->version);
    int version = newest ? domain->newest : node->version;
    if (version < known->name.first_opset || version > known->name.last_opset)
        return &known->absent;
    if (!known->schemas[version]) {
        struct schema *schema = schema_read(ctx, known->row, version);
        schema->runtime = domain->runtime;
        known->schemas[version] = schema;
    }
    return &known->schemas[version]->operation;
}

void schema_list(struct context *ctx, const struct schema_domain *domain, operator_listing *listing)
{
    for (const struct schema_row *const *family = domain->families; *family; family++) {
        for (const struct schema_row *row = *family; row->name; row++) {
            struct row_word name = row_word_at(row->name);
            struct node node = {scratch_string(ctx, name.text, name.size), domain->name};
            int last = name.last_opset < domain->newest ? name.last_opset : domain->newest;
            PUSH(ctx, listing,
                 {node_operator(ctx, &node),
                  domain->runtime ? NULL : formatted(ctx, "opsets %d to %d", name.first_opset, last)});
        }
    }
}
