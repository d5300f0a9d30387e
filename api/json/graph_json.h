/* api/json/graph_json.h: graphs and the options of a walk in requests, and reports in answers. */
#ifndef SHAPED_API_JSON_GRAPH_JSON_H
#define SHAPED_API_JSON_GRAPH_JSON_H

#include "api/request.h"
#include "graph/walk.h"

/* ---- Reading (graph_read.c) ---- */

/* The fields `dim` and `operators`, in the forms of a JSON request or of URL parameters. Call it before reading the
 * graph: the declared operators take the current scope of names, and a new one is started. */
struct walk_options read_walk_options(struct request *request);

/* A call's `op`, `args` and `kwargs`. `names` is NULL where there is nothing to refer to. */
struct node read_call(struct request *request, struct field call, const struct names *names);

/* The request's `inputs`, `weights`, `nodes` and `outputs`. */
struct graph read_graph(struct request *request);

/* walk_program(), for a graph read from `calls`: an array of calls, or one. A fault points at its argument. */
struct report walk_request(struct request *request, const struct program *program, struct walk_options *options,
                           struct field calls);

/* ---- Writing (graph_write.c) ---- */

/* `reason` for a verdict other than yes, `unchecked`, `assumed` and `requires`. */
void put_verdict(struct text *out, const struct report *report);

/* The `path` of a no. `call` is the pointer to the call that the error is about. */
void put_error_path(struct text *out, const struct finding *error, const char *call);

/* The whole report, but for `values` if the request's field of that name is false. */
void put_report(struct request *request, const struct program *program, const struct report *report);

/* The whole answer of `GET /v1/ops`, with its newline. */
void put_operators(struct text *out);

#endif
