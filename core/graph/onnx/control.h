/* graph/onnx/control.h: following a body one trip at a time. */
#ifndef SHAPED_GRAPH_ONNX_CONTROL_H
#define SHAPED_GRAPH_ONNX_CONTROL_H

#include "graph/step.h"

/* A loop is followed trip by trip, and a sequence mapped item by item, if there are no more than this many. */
enum { MAX_UNROLLED = 64 };

/* Walks a subgraph that has been walked before, with other inputs. Its nodes are reported again only if one fails. */
const struct value *const *walk_again(struct step *step, const struct graph *graph, const struct value *const *inputs,
                                      size_t count);

#endif
