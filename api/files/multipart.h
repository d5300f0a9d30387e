/* api/files/multipart.h: where the parts of a multipart/form-data body lie (RFC 7578). The body may be of any size:
 * only the parts' headers are kept. */
#ifndef SHAPED_API_FILES_MULTIPART_H
#define SHAPED_API_FILES_MULTIPART_H

#include "base/store.h"

struct form_part {
    const char *name;      /* UTF-8 */
    const char *filename;  /* the same, or NULL if it has none */
    uint64_t offset, size; /* of its contents, in the body */
};

typedef VECTOR(struct form_part) form_part_vector;

/* Whether the value of a Content-Type header, which may be NULL, is multipart/form-data. */
bool is_multipart(const char *content_type);

/* The parts in order. Fails if the body is cut off or is no such form. */
form_part_vector multipart_read(struct context *ctx, const char *content_type, const struct source *body);

#endif
