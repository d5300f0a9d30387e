/* api/files/form.h: a query asked as a multipart form, whose parts are its fields and the only files that it can see.
 * docs/reference/api.md gives the parts. */
#ifndef SHAPED_API_FILES_FORM_H
#define SHAPED_API_FILES_FORM_H

#include "api/query.h"

/* The status of a reply that is no verdict, and lists the ranges that are still needed. */
enum { STATUS_NEEDS_RANGES = 202 };

struct form {
    const char *content_type;
    const struct source *body;
    const struct url_parameter *parameters; /* each counts as a part of text */
    size_t parameter_count;
};

/* As query_run(). */
struct reply query_run_form(struct context *ctx, const struct query *query, const struct form *form);

#endif
