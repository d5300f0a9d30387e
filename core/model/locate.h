/* model/locate.h: the one file that speaks for a folder. */
#ifndef SHAPED_MODEL_LOCATE_H
#define SHAPED_MODEL_LOCATE_H

#include "base/store.h"

/* The path of the folder's weights in a variant, such as "fp16"; or NULL if it has none in that variant. */
const char *locate_variant(struct context *ctx, struct store *store, const char *folder, const char *variant);

/* The path of its model file, or of the index of its parts. A variant serves only if there is no plain file. Fails if
 * there is none, or nothing to choose between two. */
const char *locate_model(struct context *ctx, struct store *store, const char *folder);

#endif
