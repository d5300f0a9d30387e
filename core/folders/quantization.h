/* folders/quantization.h: the tensors that stand for a layer's weight when config.json has a `quantization_config`. */
#ifndef SHAPED_FOLDERS_QUANTIZATION_H
#define SHAPED_FOLDERS_QUANTIZATION_H

#include "folders/blueprint.h"

/* Changes the layers that the config's method quantizes, or stops the blueprint if the method is not known. */
void blueprint_quantize(struct blueprint *blueprint);

#endif
