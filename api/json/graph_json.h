/* api/json/graph_json.h: graphs and the options of a walk in requests, and what a walk found in answers. */
#ifndef SHAPED_API_JSON_GRAPH_JSON_H
#define SHAPED_API_JSON_GRAPH_JSON_H

#include "api/report/report.h"
#include "api/request.h"

/* ---- Reading (graph_read.c) ---- */

/* The fields `dim` and `operators`, in the forms of a JSON request or of URL parameters. The declared operators take
 * the current scope of names, and a new one is started. */
size_vector read_fixed_sizes(struct request *request);
signature_vector read_operators(struct request *request);

/* The function that the field `function` names, or without one the model itself. */
struct model *read_function(struct request *request, struct model *model);

/* The field `runtime`, or NULL. */
const char *read_runtime(struct request *request);

/* A call's `op`, `args` and `kwargs`. `names` is NULL where there is nothing to refer to. */
struct node read_call(struct request *request, struct field call, const struct names *names);

/* The request's `inputs`, `weights`, `nodes` and `outputs`. */
struct graph read_graph(struct request *request);

/* Passes on the fault of a walk of a graph read from `calls`, an array of calls or one, pointing at its argument. */
_Noreturn void fail_in_walk(struct request *request, const struct model *model, struct field calls);

/* ---- Writing (graph_write.c) ---- */

struct verify_report {
    struct report report;
    struct model *model;
    size_vector fixed;
    struct verification found;
    bool with_values;
    bool is_request; /* the graph was spelt out in the request */
};

/* Verifies the model under the request's `values`. `calls` is as for fail_in_walk(), or not given. */
struct verify_report *verify_report(struct request *request, struct model *model, size_vector fixed,
                                    struct field calls);

/* `reason` for a verdict other than yes, `unchecked`, `assumed` and `requires`. */
void put_verdict(struct text *out, const finding_vector *findings, const clause_vector *requires);

/* The greatest of `count` sizes: a number, an expression or `null`. */
void put_amount(struct text *out, const char *key, const struct dim *sizes, size_t count);

/* `dimensions`: those that the model leaves open. */
void put_dimensions(struct text *out, const struct model *model);

/* The `path` of a no. `call` is the pointer to the call that the error is about. */
void put_error_path(struct text *out, const struct walk_details *details, const char *call);

/* The whole answer of `GET /v1/ops`, with its newline. */
void put_operators(struct text *out);

/* ---- For people (api/report/verify_text.c) ---- */

void say_verification(struct lines *out, const struct report *report);

void say_clauses(struct lines *out, const char *heading, const clause_vector *clauses);

/* The greatest of `count` sizes in bytes: a number with its unit, an expression or "unknown". */
const char *amount_text(struct context *ctx, const struct dim *sizes, size_t count);

/* The greatest of `count` sizes as an expression; NULL if one is not known. */
const char *greatest_text(struct context *ctx, const struct dim *sizes, size_t count);

#endif
