/* folders/files.h: the files that from_pretrained() looks for in a folder, and whether it could read them. */
#ifndef SHAPED_FOLDERS_FILES_H
#define SHAPED_FOLDERS_FILES_H

#include "model/model.h"

#define CONFIG "config.json"
#define ADAPTER_CONFIG "adapter_config.json"

/* The path of the file of that name beside the model's, or NULL if there is none or the model is not one of weights in
 * PyTorch's or safetensors' format. */
const char *file_beside(struct context *ctx, const struct model *model, const char *name);

bool is_adapter(struct context *ctx, const struct model *model);

/* The path of the weights that a loader takes from the folder, a model's or an adapter's; or NULL. */
const char *usual_weights(struct context *ctx, struct store *store, const char *folder, bool of_adapter);

/* Whether the folder has any of a model's weights, if only a shard or a variant. */
bool has_some_weights(struct context *ctx, struct store *store, const char *folder);

/* For weights with a config: whether a loader finds their file, and reads it as one dict of tensors. */
void check_files(struct context *ctx, const struct model *model, json_t *config, finding_vector *findings);

/* For weights that no config speaks for: a no if they stand for a loader's folder, or else what goes unchecked. */
void check_lone_file(struct context *ctx, const struct model *model, finding_vector *findings);

#endif
