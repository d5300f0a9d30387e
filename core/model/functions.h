/* model/functions.h: a file with several functions. Its model is the default one, and each other is a model too. */
#ifndef SHAPED_MODEL_FUNCTIONS_H
#define SHAPED_MODEL_FUNCTIONS_H

#include "model/model.h"

/* The function of that name by itself, with the model's options; or NULL. */
struct model *model_function(struct context *ctx, struct model *model, const char *name);

/* The same, but it fails instead, and lists the names. */
struct model *model_function_named(struct context *ctx, struct model *model, const char *name);

/* A file is loaded with all its functions. Adds a "cannot tell" for each other one that runs on no inputs. */
void check_other_functions(struct context *ctx, struct model *model, finding_vector *findings);

/* Appends what was found of a function, with its name in each path and reason. What is said of the whole file is said
 * once. */
void findings_of_function(struct context *ctx, finding_vector *to, const finding_vector *from, const char *name);

#endif
