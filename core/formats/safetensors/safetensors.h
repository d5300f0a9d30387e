/* formats/safetensors/safetensors.h: a safetensors file's header. */
#ifndef SHAPED_FORMATS_SAFETENSORS_SAFETENSORS_H
#define SHAPED_FORMATS_SAFETENSORS_SAFETENSORS_H

#include "formats/interface.h"

bool is_safetensors(const char *bytes, size_t size);

/* Fails if a tensor's bytes are not all in the file, or are not as many as its type needs. */
void safetensors_read(struct context *ctx, const char *bytes, size_t size, struct interface *interface);

#endif
