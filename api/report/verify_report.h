/* api/report/verify_report.h: what a walk of a graph found, with the parts that `cost` and `infer` report too. */
#ifndef SHAPED_API_REPORT_VERIFY_REPORT_H
#define SHAPED_API_REPORT_VERIFY_REPORT_H

#include "api/report/report.h"

struct verify_report {
    struct report report;
    struct model *model;
    size_vector fixed;
    struct verification found;
    bool with_values;
    bool is_request; /* the graph was written in the request */
};

/* Verifies the model under the request's `values`. `calls` is as for fail_in_walk(), or not given. */
struct verify_report *verify_report(struct request *request, struct model *model, size_vector fixed,
                                    struct field calls);

/* ---- In JSON (verify_report.c) ---- */

/* `reason` for a verdict other than yes, `unchecked`, `assumed` and `requires`. */
void put_verdict(struct text *out, const finding_vector *findings, const clause_vector *requires);

/* The greatest of `count` sizes: a number, an expression or `null`. */
void put_amount(struct text *out, const char *key, const struct dim *sizes, size_t count);

/* `dimensions`: those that the model leaves open. */
void put_dimensions(struct text *out, const struct model *model);

/* The `path` of a no. `call` is the pointer to the call that the error is about. */
void put_error_path(struct text *out, const struct walk_details *details, const char *call);

/* ---- For people (verify_text.c) ---- */

void say_verification(struct lines *out, const struct report *report);

void say_clauses(struct lines *out, const char *heading, const clause_vector *clauses);

/* The greatest of `count` sizes in bytes: a number with its unit, an expression or "unknown". */
const char *amount_text(struct context *ctx, const struct dim *sizes, size_t count);

/* The greatest of `count` sizes as an expression; NULL if one is not known. */
const char *greatest_text(struct context *ctx, const struct dim *sizes, size_t count);

#endif
