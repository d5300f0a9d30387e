/* formats/wire/repeated.h: the elements of one repeated protobuf field, packed or not, one at a time.
 *
 *     struct proto_repeated sizes = {{ctx, source}, message, TENSOR_DIMS, PROTO_OF_VARINTS};
 *     for (struct proto_field element; proto_next_element(&sizes, &element);) ...
 *
 * Those that an outline left in the source (OUTLINE_IN_PLACE) are read from there, in constant memory. */
#ifndef SHAPED_FORMATS_WIRE_REPEATED_H
#define SHAPED_FORMATS_WIRE_REPEATED_H

#include "formats/wire/outline.h"

enum { PROTO_OF_VARINTS = 0, PROTO_OF_STRINGS = -1 };

struct proto_repeated {
    struct proto_cursor cursor; /* its source may be NULL if nothing was left there */
    struct proto message;       /* what is still unread of it */
    uint32_t number;
    int width; /* of an element in bytes, up to 8; or one of the two above */

    /* The reader's own: how many bytes remain. */
    uint64_t in_source, in_packed;
};

/* Gives a number in `value`, and a string in `data`, which is good until the next call. Of a string it
 * gives at most MAX_NAME bytes. Returns false at the end, and fails on damaged bytes. */
bool proto_next_element(struct proto_repeated *repeated, struct proto_field *element);

/* How many elements are left. Packed ones of a fixed width are passed without being read. It ends the reading. */
size_t proto_count_elements(struct proto_repeated repeated);

#endif
