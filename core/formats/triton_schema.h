/* formats/triton_schema.h: every field that a config.pbtxt may have. Triton refuses any other. */
#ifndef SHAPED_FORMATS_TRITON_SCHEMA_H
#define SHAPED_FORMATS_TRITON_SCHEMA_H

#include "formats/pbtxt.h"

extern const struct pbtxt_field triton_schema[];

#endif
