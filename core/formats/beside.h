/* formats/beside.h: the files of data that lie beside a model. Its need of one is the line "data 4096 weights.bin",
 * with the least size that the file must have. */
#ifndef SHAPED_FORMATS_BESIDE_H
#define SHAPED_FORMATS_BESIDE_H

#include "formats/format.h"

/* Whether the model's folder can be looked into. A pipe has none, whatever it is called. */
bool folder_is_seen(struct context *ctx, const struct model_file *file);

/* The file with this path from the model's folder; NULL if it is missing, lies outside it, or cannot be seen. */
const struct source *open_beside(struct context *ctx, const struct model_file *file, const char *name);

/* Whether links put that file outside both the model's folder and the folder that the model's own file really is in. */
bool links_away(struct context *ctx, const struct model_file *file, const char *name);

/* Adds a no if the line's need is not met, or an assumption unless the folder is `seen`. `noun` is what the format
 * calls such a file, and `runtime` what loads it. */
void check_beside(struct context *ctx, const char *line, const struct model_file *file, bool seen, const char *noun,
                  const char *runtime, finding_vector *findings);

#endif
