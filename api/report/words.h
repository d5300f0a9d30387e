/* api/report/words.h: the answer of a query that has no report of its own, in words. */
#ifndef SHAPED_API_REPORT_WORDS_H
#define SHAPED_API_REPORT_WORDS_H

#include "api/report/report.h"

/* Why such an answer is not yes. There is none if it is. */
finding_vector answer_findings(struct context *ctx, const json_t *answer);

/* A report with those findings, whose text is the answer in words. It has no `put`. */
struct report *answer_report(struct context *ctx, const char *query, json_t *answer);

#endif
