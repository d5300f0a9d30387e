/* api/checks/expectation.h: holding an answer against what a check expects of it. */
#ifndef SHAPED_API_CHECKS_EXPECTATION_H
#define SHAPED_API_CHECKS_EXPECTATION_H

#include "api/request.h"
#include "base/why.h"

/* Whether `answer` has all that `expected` states. Objects are compared by the keys that are expected, and arrays item
 * by item. Types and dimensions are compared as such, in any notation; a tensor's strides, device and
 * `requires_grad` count only if they are stated. Otherwise `why` has the first difference, with its path. */
bool meets_expectation(struct request *request, struct field expected, json_t *answer, struct why *why);

#endif
