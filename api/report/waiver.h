/* api/report/waiver.h: findings that a user declares to be intended. */
#ifndef SHAPED_API_REPORT_WAIVER_H
#define SHAPED_API_REPORT_WAIVER_H

#include "api/request.h"
#include "base/finding.h"

struct waiver {
    const char *rule, *path; /* a `*` in the path stands for any text */
    const char *why;         /* or NULL */
    bool used;
};

typedef VECTOR(struct waiver) waiver_vector;

/* Appends an array of objects, or of "RULE:PATH", where a rule alone covers every path. It need not be given. */
void read_waivers(struct request *request, struct field field, waiver_vector *waivers);

/* Marks the findings that the waivers cover, and the waivers that cover any. A finding of several paths is waived only
 * when each is; until then it keeps those that are not. */
void apply_waivers(struct context *ctx, waiver_vector *waivers, finding_vector *findings);

#endif
