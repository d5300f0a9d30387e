/* triton/schema.h: every field that a config.pbtxt may have. Triton refuses any other. */
#ifndef SHAPED_TRITON_SCHEMA_H
#define SHAPED_TRITON_SCHEMA_H

#include "formats/wire/pbtxt.h"

extern const struct pbtxt_field triton_schema[];

#endif
