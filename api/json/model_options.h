/* api/json/model_options.h: the fields that the queries about models share, from JSON or from URL parameters. */
#ifndef SHAPED_API_JSON_MODEL_OPTIONS_H
#define SHAPED_API_JSON_MODEL_OPTIONS_H

#include "api/request.h"
#include "model/judge.h"

/* The field `dim`. */
size_vector read_fixed_sizes(struct request *request);

/* The field `operators`. The declared operators take the current scope of names, and a new one is started. */
signature_vector read_operators(struct request *request);

/* The function that the field `function` names, or without one the model itself. */
struct model *read_function(struct request *request, struct model *model);

/* The field `runtime`, or NULL. */
const char *read_runtime(struct request *request);

#endif
