/* graph/graph.c: the names in a graph. */
#include "graph/graph.h"

struct variable *variable_unlisted(struct context *ctx, const char *name)
{
    struct variable *variable = scratch(ctx, sizeof *variable);
    *variable = (struct variable){.name = name, .value = &value_unknown};
    return variable;
}

struct variable *variable_define(struct context *ctx, struct names *names, const char *name, size_t size)
{
    struct variable *variable = variable_unlisted(ctx, scratch_string(ctx, name, size));
    struct variable *earlier = table_put(ctx, &names->table, variable->name, size, variable);
    if (!earlier)
        return variable;
    table_put(ctx, &names->table, earlier->name, size, earlier);
    return NULL;
}

struct variable *variable_find(const struct context *ctx, const struct names *names, const char *name, size_t size)
{
    for (; names; names = names->outer) {
        struct variable *variable = table_get(ctx, &names->table, name, size);
        if (variable)
            return variable;
    }
    return NULL;
}

const char *node_name(const struct node *node)
{
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i])
            return node->outputs[i]->name;
    return node->label && *node->label ? node->label : node->op;
}

const struct argument *node_argument(const struct node *node, size_t index, const char *parameter)
{
    if (index < node->argument_count)
        return &node->arguments[index];
    for (size_t i = 0; parameter && i < node->named_count; i++)
        if (!strcmp(node->named[i].name, parameter))
            return &node->named[i];
    return NULL;
}

const char *node_operator(struct context *ctx, const struct node *node)
{
    return node->domain ? formatted(ctx, "%s::%s", node->domain, node->op) : node->op;
}
