/* formats/gguf/check.h: whether llama.cpp would load a GGUF model. */
#ifndef SHAPED_FORMATS_GGUF_CHECK_H
#define SHAPED_FORMATS_GGUF_CHECK_H

#include "base/finding.h"
#include "formats/gguf/header.h"

/* `gguf` has the tensors of all its splits. The tensors are checked only if the metadata is sound. */
finding_vector gguf_check(struct context *ctx, const struct gguf *gguf);

#endif
