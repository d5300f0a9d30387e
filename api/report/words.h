/* api/report/words.h: the answer of a query that has no report of its own, in words. */
#ifndef SHAPED_API_REPORT_WORDS_H
#define SHAPED_API_REPORT_WORDS_H

#include "api/report/report.h"

/* A report whose text is the answer in words, with one finding unless that is a yes. It has no `put`. */
struct report *answer_report(struct context *ctx, const char *query, json_t *answer);

#endif
