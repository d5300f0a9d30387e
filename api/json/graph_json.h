/* api/json/graph_json.h: the calls and graphs that a request writes out, and the operators that they may use. */
#ifndef SHAPED_API_JSON_GRAPH_JSON_H
#define SHAPED_API_JSON_GRAPH_JSON_H

#include "api/request.h"
#include "model/model.h"

/* A call's `op`, `args` and `kwargs`. `names` is NULL where there is nothing to refer to. */
struct node read_call(struct request *request, struct field call, const struct names *names);

/* The request's `inputs`, `weights`, `nodes` and `outputs`. */
struct graph read_graph(struct request *request);

/* Passes on the fault of a walk of a graph read from `calls`, an array of calls or one, pointing at its argument. */
_Noreturn void fail_in_walk(struct request *request, const struct model *model, struct field calls);

/* The whole answer of `GET /v1/ops`, with its newline. */
void put_operators(struct text *out);

#endif
