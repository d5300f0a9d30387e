/* formats/coreml/coreml.h: a Core ML specification: an .mlmodel, or the one inside an .mlpackage. */
#ifndef SHAPED_FORMATS_COREML_COREML_H
#define SHAPED_FORMATS_COREML_COREML_H

#include "formats/interface.h"

/* The default function's interface. Only an ML program names its weights: those that are in its weight file. */
void coreml_read(struct context *ctx, const char *bytes, size_t size, struct interface *interface);

#endif
