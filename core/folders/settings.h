/* folders/settings.h: what else from_pretrained() reads in a folder. It has no say in the weights, but can stop them
 * from loading. */
#ifndef SHAPED_FOLDERS_SETTINGS_H
#define SHAPED_FOLDERS_SETTINGS_H

#include "folders/design.h"
#include "model/model.h"

/* The config's keys for the loader itself, the settings for generating text, and the dtype that the model takes.
 * `model` is NULL if there is only the config. */
void check_settings(struct context *ctx, const struct model *model, const struct design *design,
                    finding_vector *findings);

#endif
