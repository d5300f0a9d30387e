/* formats/jax/jax.h: the parts of a jax.export file. Each function fails on damaged bytes. */
#ifndef SHAPED_FORMATS_JAX_JAX_H
#define SHAPED_FORMATS_JAX_JAX_H

#include "formats/format.h"
#include "formats/wire/flat.h"

/* In trees.c. Names the inputs by their paths, says where each output is found, and sets the interface's `call`. */
void jax_read_trees(struct context *ctx, struct flat_table arguments, struct flat_table results,
                    struct interface *interface);

/* In constraints.c. Adds the export's constraints to `requires`, or to `unchecked` why they are not known. `module` is
 * its StableHLO bytecode, and `names` are the variables of its inputs. */
void jax_read_constraints(struct context *ctx, const struct source *source, struct flat_vector module,
                          const dim_vector *names, struct interface *interface);

/* Of a result: "host memory", "the mesh (x=2), dimension 0 along x". NULL if JAX's type for it says neither. `sharding`
 * is a NamedSharding, which may be absent. `meshes` is the file's list of those, which came with version 10. */
const char *jax_placement(struct context *ctx, uint64_t memory_space, struct flat_table sharding,
                          struct flat_vector meshes);

#endif
