/* api/report/cost_text.h: what `cost` found, for people. */
#ifndef SHAPED_API_REPORT_COST_TEXT_H
#define SHAPED_API_REPORT_COST_TEXT_H

#include "api/report/report.h"
#include "model/cost.h"

struct cost_report {
    struct report report;
    struct model *model;
    int64_t budget;
    struct cost cost;
};

void say_cost(struct lines *out, const struct report *report);

#endif
