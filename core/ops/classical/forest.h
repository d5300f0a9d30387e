/* ops/classical/forest.h: following the trees of an ensemble from their roots, as ONNX Runtime does when it loads them.
 *
 * Both functions refuse an ensemble that does not load, or in which a sample could go round for ever. They return the
 * highest feature that a node within reach names, or 0. The caller has checked the lengths of the attributes. Time is
 * linear, and the memory, about 25 bytes for each node, is given back. */
#ifndef SHAPED_OPS_CLASSICAL_FOREST_H
#define SHAPED_OPS_CLASSICAL_FOREST_H

#include "ops/classical/classical.h"

/* Up to opset 4, a node is known by the id of its tree and its own. The two attributes say where the weights are. */
int64_t follow_trees_by_id(struct step *step, const char *weight_trees, const char *weight_nodes);

/* From opset 5, nodes and leaves are known by their places in lists of their own. Sets `shared` to a node that two
 * sides lead to, or to -1. */
int64_t follow_trees_by_place(struct step *step, int64_t targets, int *shared);

#endif
