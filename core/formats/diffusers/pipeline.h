/* formats/diffusers/pipeline.h: a diffusers pipeline: model_index.json, and a folder beside it for each component. */
#ifndef SHAPED_FORMATS_DIFFUSERS_PIPELINE_H
#define SHAPED_FORMATS_DIFFUSERS_PIPELINE_H

#include "formats/format.h"

#define PIPELINE_INDEX "model_index.json"

/* The folders of the components that have weights. The file's `json` is set. Fails if any component is missing. */
name_vector pipeline_networks(struct context *ctx, const struct model_file *file);

#endif
