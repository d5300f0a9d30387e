/* base/base64.h: how bytes travel inside JSON. */
#ifndef SHAPED_BASE_BASE64_H
#define SHAPED_BASE_BASE64_H

#include "base/context.h"

/* Decodes into scratch and sets `*decoded_size`. As in protobuf's JSON mapping, both alphabets are read and padding
 * is optional; white space is skipped. Fails on anything else, with its column. */
const char *base64_decode(struct context *ctx, const char *text, size_t size, size_t *decoded_size);

#endif
