/* folders/design.h: which architecture and class a folder's config.json asks for. */
#ifndef SHAPED_FOLDERS_DESIGN_H
#define SHAPED_FOLDERS_DESIGN_H

#include "folders/blueprint.h"

struct design {
    json_t *config;
    const struct architecture *architecture; /* NULL if it is not known, or the class is not */
    const struct block *model_class;         /* NULL for a template that has none */
    bool has_remote_code;
    const entry_vector *tensors; /* of the folder; NULL if only its config was read */
};

/* A JSON object as Python writes one: it may hold NaN and Infinity, and of a repeated key the last counts. Fails with
 * the path, which may be NULL. */
json_t *config_read(struct context *ctx, const struct source *source, const char *path);

/* `template` may be NULL. It adds what is not known, and what it assumes, to the findings. */
struct design design_of(struct context *ctx, json_t *config, const struct architecture *template,
                        finding_vector *findings);

/* Holds settings to a part of shared.txt that has no weights. It gives every line's obstacle, so that to waive one
 * hides no other. `reader` is how a reason names what reads them. */
finding_vector settings_obstacles(struct context *ctx, const struct architecture *shared, json_t *settings,
                                  const char *part, const char *reader);

/* With its layers as they are before any quantization. */
struct blueprint *design_plain(struct context *ctx, const struct design *design);

/* As it is loaded. `key` and `value` are those of `solved_key` and `solved_value`; the key may be NULL. */
struct blueprint *design_draw(struct context *ctx, const struct design *design, const char *key, struct datum value);

#endif
