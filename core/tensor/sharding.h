/* tensor/sharding.h: how JAX lays a tensor over a mesh of devices. */
#ifndef SHAPED_TENSOR_SHARDING_H
#define SHAPED_TENSOR_SHARDING_H

#include "base/why.h"
#include "tensor/condition.h"
#include "tensor/tensor.h"

/* Names of a mesh's axes. */
struct mesh_axes {
    size_t count;
    const char *const *names;
};

/* What JAX prints in braces: `{V:x, U:y, R:z}`. */
enum axis_role { AXES_VARYING, AXES_UNREDUCED, AXES_REDUCED, AXIS_ROLE_COUNT };
#define AXIS_ROLE_LETTERS "VUR"

struct sharding {
    int rank;
    const struct mesh_axes *over; /* for each dimension, the axes that split it */
    struct mesh_axes roles[AXIS_ROLE_COUNT];
    const char *memory; /* "host" or "any"; NULL for the device's */
    const char *text;   /* of an interned one, for messages */
};

/* The context's one copy, with each role's axes sorted; NULL if it says nothing. Fails if an axis is used twice, or
 * its name is no word. */
const struct sharding *sharding_intern(struct context *ctx, const struct sharding *sharding);

/* "x" or "(x,y)". */
void mesh_axes_write(struct text *out, struct mesh_axes axes);

/* "{V:x, U:y}", or nothing. */
void sharding_write_roles(struct text *out, const struct sharding *sharding);

/* `mesh` leads from an axis's name to its size, an int64_t. Sets `*shard` to what one device holds. Returns false, and
 * fills `why`, if the mesh lacks an axis or a size cannot divide; where that depends on names, it adds to `open`. */
bool shard_of(struct context *ctx, const struct tensor *tensor, const struct table *mesh, struct tensor *shard,
              struct requirements *open, struct why *why);

#endif
