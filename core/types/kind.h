/* types/kind.h: the facts about each kind, and the static types. For use within this layer. */
#ifndef SHAPED_TYPES_KIND_H
#define SHAPED_TYPES_KIND_H

#include "types/type.h"

struct kind_row {
    const char *name;       /* on the wire */
    const char *spelling;   /* in type_text() */
    const char *annotation; /* in TorchScript's annotations */
    const char *schema;     /* in ATen schemas */
    int position;           /* among the members of a union: the order of TorchScript's TypeKind */
};

extern const struct kind_row kind_rows[KIND_COUNT];

/* The static `List[element]` or `Optional[element]`, or NULL if there is none. */
const struct type *static_container(enum kind kind, const struct type *element);

#endif
