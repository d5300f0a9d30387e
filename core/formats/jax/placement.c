/* formats/jax/placement.c: where a result lies, as far as that is part of its type to JAX. */
#include "formats/jax/jax.h"

#include "base/sort.h"
#include "tensor/sharding.h"

#include <inttypes.h>
#include <stdlib.h>

enum { SHARDING_MESH, SHARDING_SPEC, SHARDING_MESH_INDEX = 3 };
enum { MESH_SIZES, MESH_NAMES, MESH_TYPES, AXIS_EXPLICIT = 2 };
enum { SPEC_DIMENSIONS, SPEC_REDUCED, SPEC_UNREDUCED, DIMENSION_AXES = 0 };
enum { MEMORY_HOST = 2, MEMORY_ANY };

/* Writes "the mesh (x=2, y=4 auto)". Returns the names of its explicit axes. */
static struct table write_mesh(struct text *out, struct flat_table mesh)
{
    struct flat_vector sizes = flat_vector(mesh, MESH_SIZES, 4), names = flat_vector(mesh, MESH_NAMES, FLAT_OFFSET),
                       types = flat_vector(mesh, MESH_TYPES, 1);
    struct table explicit = {0};
    text_put(out, "the mesh (");
    for (size_t i = 0; i < names.count; i++) {
        const char *name = flat_string_at(names, i);
        bool is_explicit = flat_signed_at(types, i) == AXIS_EXPLICIT;
        if (is_explicit)
            table_put_name(out->ctx, &explicit, name, name);
        text_printf(out, "%s%s=%" PRId64 "%s", i ? ", " : "", name, flat_signed_at(sizes, i),
                    is_explicit ? "" : " auto");
    }
    text_char(out, ')');
    return explicit;
}

/* Nothing unless one of the axes is explicit. Those of a set are stored in any order. */
static void write_axes(struct text *out, const char *role, struct flat_vector axes, const struct table *explicit,
                       bool is_set)
{
    name_vector names = {0};
    for (size_t i = 0; i < axes.count; i++) {
        const char *name = table_get_name(out->ctx, explicit, flat_string_at(axes, i));
        if (name)
            PUSH(out->ctx, &names, name);
    }
    if (!names.count)
        return;
    if (is_set)
        sort_names(names.items, names.count);
    text_printf(out, ", %s ", role);
    mesh_axes_write(out, (struct mesh_axes){names.count, names.items});
}

/* NULL unless the mesh has an explicit axis. Along the others the compiler moves arrays as it needs them. */
static const char *sharding_text(struct context *ctx, struct flat_table sharding, struct flat_vector meshes)
{
    struct text out = {.ctx = ctx};
    struct table explicit =
        write_mesh(&out, meshes.count ? flat_child_at(meshes, flat_unsigned(sharding, SHARDING_MESH_INDEX, 4))
                                      : flat_child(sharding, SHARDING_MESH));
    struct flat_table spec = flat_child(sharding, SHARDING_SPEC);
    struct flat_vector dimensions = flat_vector(spec, SPEC_DIMENSIONS, FLAT_OFFSET);
    for (size_t i = 0; i < dimensions.count; i++)
        write_axes(&out, formatted(ctx, "dimension %zu along", i),
                   flat_vector(flat_child_at(dimensions, i), DIMENSION_AXES, FLAT_OFFSET), &explicit, false);
    write_axes(&out, "reduced along", flat_vector(spec, SPEC_REDUCED, FLAT_OFFSET), &explicit, true);
    write_axes(&out, "unreduced along", flat_vector(spec, SPEC_UNREDUCED, FLAT_OFFSET), &explicit, true);
    spend(ctx, (int64_t)out.size / 4);
    return explicit.count ? text_end(&out) : NULL;
}

const char *jax_placement(struct context *ctx, uint64_t memory_space, struct flat_table sharding,
                          struct flat_vector meshes)
{
    const char *memory = memory_space == MEMORY_HOST ? "host memory" : memory_space == MEMORY_ANY ? "any memory" : NULL;
    const char *mesh = sharding.at ? sharding_text(ctx, sharding, meshes) : NULL;
    const char *both = memory && mesh ? formatted(ctx, "%s of %s", memory, mesh) : memory ? memory : mesh;
    if (both && utf8_span(both, strlen(both)) < strlen(both))
        fail(ctx, "the JAX file is damaged: the name of a mesh axis is not text");
    return both;
}
