/* api/report/weights_report.h: what `verify` says of weights that have no graph. */
#ifndef SHAPED_API_REPORT_WEIGHTS_REPORT_H
#define SHAPED_API_REPORT_WEIGHTS_REPORT_H

#include "api/report/report.h"
#include "folders/folder.h"

struct report *weights_report(struct context *ctx, struct weights_verdict verdict);

#endif
