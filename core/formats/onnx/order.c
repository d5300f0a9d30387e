/* formats/onnx/order.c: a depth-first sort with a stack of its own, since a chain may be as long as the graph. */
#include "formats/onnx/order.h"

#include "base/text.h"

struct place {
    struct node *node;
    enum { WAITING, OPEN, PLACED } state;
    VECTOR(struct place *) sources; /* the nodes that it reads */
    size_t next;                    /* the first source that has not been looked at */
};

/* `makers` leads from a variable's address to the place of its node. */
static void add_sources(struct context *ctx, const struct table *makers, const struct node *node, struct place *place)
{
    spend(ctx, 1 + (int64_t)(node->argument_count + node->named_count));
    for (size_t i = 0; i < node->argument_count; i++) {
        struct place *source = table_get(ctx, makers, &node->arguments[i].variable, sizeof(struct variable *));
        if (source)
            PUSH(ctx, &place->sources, source);
    }
    for (size_t i = 0; i < node->named_count; i++) {
        const struct value *value = node->named[i].constant;
        for (size_t j = 0; value && value->kind == VALUE_GRAPH && j < value->graph->nodes.count; j++)
            add_sources(ctx, makers, &value->graph->nodes.items[j], place);
    }
}

static struct place *places_of(struct context *ctx, const struct graph *graph)
{
    struct place *places = NEW(ctx, struct place, graph->nodes.count);
    struct table makers = {0};
    for (size_t i = 0; i < graph->nodes.count; i++) {
        struct node *node = places[i].node = &graph->nodes.items[i];
        for (size_t j = 0; j < node->output_count; j++)
            if (node->outputs[j])
                table_put(ctx, &makers, &node->outputs[j], sizeof(struct variable *), &places[i]);
    }
    for (size_t i = 0; i < graph->nodes.count; i++)
        add_sources(ctx, &makers, places[i].node, &places[i]);
    return places;
}

void sort_nodes(struct context *ctx, struct graph *graph)
{
    size_t count = graph->nodes.count, placed = 0;
    struct place *places = places_of(ctx, graph);
    struct node *sorted = NEW(ctx, struct node, count);
    VECTOR(struct place *) stack = {0};
    for (size_t i = 0; i < count; i++) {
        if (places[i].state == WAITING)
            PUSH(ctx, &stack, &places[i]);
        while (stack.count) {
            struct place *top = stack.items[stack.count - 1];
            top->state = OPEN;
            struct place *source = top->next < top->sources.count ? top->sources.items[top->next++] : NULL;
            if (!source) {
                top->state = PLACED;
                sorted[placed++] = *top->node;
                stack.count--;
            } else if (source->state == WAITING) {
                PUSH(ctx, &stack, source);
            } else if (source->state == OPEN) {
                top->node->flaw = formatted(ctx, "it is in a cycle: it reads node %.200s, which needs its result",
                                            node_name(source->node));
            }
        }
    }
    graph->nodes.items = sorted;
    graph->nodes.capacity = count;
}
