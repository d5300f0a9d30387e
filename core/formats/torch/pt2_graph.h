/* formats/torch/pt2_graph.h: a torch.export archive as a program for the walker. */
#ifndef SHAPED_FORMATS_TORCH_PT2_GRAPH_H
#define SHAPED_FORMATS_TORCH_PT2_GRAPH_H

#include "formats/torch/pt2.h"
#include "graph/graph.h"

/* Reads the graph, and the types of the weights as they are stored. Fails on a damaged file. What is wrong with the
 * graph itself, such as a name that nothing defines, becomes a flaw of a node or of the program. */
void pt2_read_program(struct context *ctx, const char *bytes, size_t size, struct program *program);

/* Adds the archive's guards, which PyTorch checks before each run, to a program whose inputs are read. */
void pt2_read_guards(struct context *ctx, const struct pt2 *pt2, struct program *program);

#endif
