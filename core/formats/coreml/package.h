/* formats/coreml/package.h: an .mlpackage, which is a folder. */
#ifndef SHAPED_FORMATS_COREML_PACKAGE_H
#define SHAPED_FORMATS_COREML_PACKAGE_H

#include "base/store.h"

/* The path of the file that speaks for a package, or NULL if the folder is none. Fails if its manifest names no such
 * file. */
const char *coreml_package_root(struct context *ctx, struct store *store, const char *folder);

#endif
