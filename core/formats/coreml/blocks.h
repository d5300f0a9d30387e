/* formats/coreml/blocks.h: an ML program's blocks as graphs. */
#ifndef SHAPED_FORMATS_COREML_BLOCKS_H
#define SHAPED_FORMATS_COREML_BLOCKS_H

#include "formats/coreml/values.h"

/* Set the first group. */
struct block_reader {
    struct context *ctx;
    struct program *program;
    int opset;
    struct coreml_constants constants;

    struct table weights; /* the constants that some node takes as a tensor */
};

/* Defines a NamedValueType. To define a name twice in one block is a flaw. */
struct variable *coreml_define(struct block_reader *reader, struct names *names, struct proto named);

/* Adds a block's operations and outputs to the graph. Constants become weights of the outermost graph. */
void coreml_read_block(struct block_reader *reader, struct proto block, struct names *names, struct graph *graph);

#endif
