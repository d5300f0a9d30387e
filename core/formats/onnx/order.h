/* formats/onnx/order.h: putting nodes in an order in which they can run, as ONNX Runtime does. */
#ifndef SHAPED_FORMATS_ONNX_ORDER_H
#define SHAPED_FORMATS_ONNX_ORDER_H

#include "graph/graph.h"

/* Moves each node after those whose outputs it or its subgraphs read, and otherwise keeps the order. One node of each
 * cycle gets a flaw. Subgraphs are not sorted. */
void sort_nodes(struct context *ctx, struct graph *graph);

#endif
