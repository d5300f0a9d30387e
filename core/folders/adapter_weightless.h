/* folders/adapter_weightless.h: PEFT refuses to adapt a module that has no weights. An architecture lists those that
 * some config gives it, so whether this base has one is not known. */
#ifndef SHAPED_FOLDERS_ADAPTER_WEIGHTLESS_H
#define SHAPED_FOLDERS_ADAPTER_WEIGHTLESS_H

#include "folders/adapter_targets.h"

/* Adds a "cannot tell" if target_modules would take such a module. */
void check_weightless_targets(struct adapter_targets *targets, const struct blueprint *base, finding_vector *findings);

#endif
