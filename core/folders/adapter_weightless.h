/* folders/adapter_weightless.h: PEFT refuses to adapt a module that has no weights, and an architecture lists none of
 * those. So they are told by the names that transformers gives them. */
#ifndef SHAPED_FOLDERS_ADAPTER_WEIGHTLESS_H
#define SHAPED_FOLDERS_ADAPTER_WEIGHTLESS_H

#include "folders/adapter_targets.h"

/* The name of such a module that the base may have and that target_modules would take; or NULL. `adapted`
 * has the names of the modules with weights that it takes. */
const char *weightless_target(struct adapter_targets *targets, const struct blueprint *base,
                              const struct table *adapted);

#endif
