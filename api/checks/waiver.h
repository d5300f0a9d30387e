/* api/checks/waiver.h: breaks that a check declares to be intended. */
#ifndef SHAPED_API_CHECKS_WAIVER_H
#define SHAPED_API_CHECKS_WAIVER_H

#include "api/request.h"

/* Moves the breaks that the waivers in `field` cover from the answer's `breaks` to its `waived`, lists the waivers
 * that cover nothing in `unused_waivers`, and gives the answer the verdict and reason that are then left.
 * It never waives what could not be told. Does nothing if `field` is not given. */
void apply_waivers(struct request *request, struct field field, json_t *answer);

#endif
