/* api/problem.h: faults as RFC 9457 problem objects. */
#ifndef SHAPED_API_PROBLEM_H
#define SHAPED_API_PROBLEM_H

#include "api/query.h"

/* The problem for the context's last fault, pointing at the field that the request blames. `within`, if not NULL,
 * is the pointer to the request's root in what the client sent. It never fails. */
struct reply problem_from_fault(struct request *request, const char *within);

#endif
