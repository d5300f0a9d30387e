/* tensor/sharding.c: interning shardings by their text, and dividing a tensor over a mesh. */
#include "tensor/sharding.h"
#include "base/sort.h"

#include <stdlib.h>

void mesh_axes_write(struct text *out, struct mesh_axes axes)
{
    text_put(out, axes.count > 1 ? "(" : "");
    for (size_t i = 0; i < axes.count; i++)
        text_printf(out, "%s%s", i ? "," : "", axes.names[i]);
    text_put(out, axes.count > 1 ? ")" : "");
}

void sharding_write_roles(struct text *out, const struct sharding *sharding)
{
    size_t start = out->size;
    for (int role = 0; role < AXIS_ROLE_COUNT; role++) {
        if (sharding->roles[role].count)
            text_printf(out, "%s%c:", out->size == start ? "{" : ", ", AXIS_ROLE_LETTERS[role]);
        mesh_axes_write(out, sharding->roles[role]);
    }
    text_put(out, out->size == start ? "" : "}");
}

/* ---- Interning ---- */

static struct mesh_axes checked_axes(struct context *ctx, struct mesh_axes axes, struct table *used, bool sorted)
{
    const char **names = NEW(ctx, const char *, axes.count);
    for (size_t i = 0; i < axes.count; i++) {
        names[i] = intern_name(ctx, axes.names[i], strlen(axes.names[i]));
        if (!dim_name_is_plain(names[i], strlen(names[i])))
            fail(ctx, "the name of a mesh axis must be a word such as data, but is \"%.80s\"", names[i]);
        if (table_put_name(ctx, used, names[i], names[i]))
            fail(ctx, "the mesh axis \"%.80s\" is used twice; it can split only one dimension, or have one role",
                 names[i]);
    }
    if (sorted)
        sort_names(names, axes.count);
    return (struct mesh_axes){axes.count, names};
}

static void keep_axes(struct context *ctx, struct mesh_axes *axes)
{
    axes->names = lasting_copy(ctx, axes->names, axes->count * sizeof *axes->names);
}

/* As in JAX's PartitionSpec: "<host>P(x, None){V:y}". */
static const char *sharding_text(struct context *ctx, const struct sharding *sharding)
{
    struct text out = {.ctx = ctx};
    if (sharding->memory)
        text_printf(&out, "<%s>", sharding->memory);
    text_put(&out, "P(");
    for (int i = 0; i < sharding->rank; i++) {
        text_printf(&out, "%s%s", i ? ", " : "", sharding->over[i].count ? "" : "None");
        mesh_axes_write(&out, sharding->over[i]);
    }
    text_char(&out, ')');
    sharding_write_roles(&out, sharding);
    return text_end(&out);
}

const struct sharding *sharding_intern(struct context *ctx, const struct sharding *sharding)
{
    struct table used = {0};
    struct mesh_axes *over = NEW(ctx, struct mesh_axes, (size_t)sharding->rank);
    struct sharding own = {sharding->rank, over};
    for (int i = 0; i < own.rank; i++)
        over[i] = checked_axes(ctx, sharding->over ? sharding->over[i] : over[i], &used, false);
    for (int role = 0; role < AXIS_ROLE_COUNT; role++)
        own.roles[role] = checked_axes(ctx, sharding->roles[role], &used, true);
    if (sharding->memory && strcmp(sharding->memory, "host") != 0 && strcmp(sharding->memory, "any") != 0)
        fail(ctx, "unknown memory space \"%.80s\"; expected host or any", sharding->memory);
    own.memory = sharding->memory ? intern_name(ctx, sharding->memory, strlen(sharding->memory)) : NULL;
    if (!used.count && !own.memory)
        return NULL;

    const char *text = sharding_text(ctx, &own);
    const struct sharding *known = table_get_name(ctx, &ctx->caches[CACHE_SHARDINGS], text);
    if (known)
        return known;
    for (int i = 0; i < own.rank; i++)
        keep_axes(ctx, &over[i]);
    for (int role = 0; role < AXIS_ROLE_COUNT; role++)
        keep_axes(ctx, &own.roles[role]);
    own.over = lasting_copy(ctx, over, (size_t)own.rank * sizeof *over);
    own.text = lasting_copy(ctx, text, strlen(text) + 1);
    known = lasting_copy(ctx, &own, sizeof own);
    table_put_name(ctx, &ctx->caches[CACHE_SHARDINGS], own.text, known);
    return known;
}

/* ---- Meshes ---- */

/* Sets `*devices` to how many the axes span together. */
static bool span_of(struct context *ctx, struct mesh_axes axes, const struct table *mesh, struct dim *devices,
                    struct why *why)
{
    *devices = dim_of(1);
    for (size_t i = 0; i < axes.count; i++) {
        const int64_t *size = table_get_name(ctx, mesh, axes.names[i]);
        if (!size) {
            *why = (struct why){.path = "/mesh",
                                .detail = formatted(ctx, "the mesh has no axis \"%s\"", axes.names[i]),
                                .fix = "add the axis to the mesh, or shard over one that it has"};
            return false;
        }
        *devices = dim_mul(ctx, *devices, dim_of(*size));
    }
    return true;
}

static struct why indivisible(struct context *ctx, const struct tensor *tensor, int axis, struct dim devices)
{
    struct text detail = {.ctx = ctx};
    text_printf(&detail, "dimension %d is %s, which must be a multiple of the %s devices along ", axis,
                dim_text(ctx, tensor->shape[axis]), dim_text(ctx, devices));
    mesh_axes_write(&detail, tensor->sharding->over[axis]);
    return (struct why){.path = formatted(ctx, "/type/shape/%d", axis),
                        .detail = text_end(&detail),
                        .fix = "pad the dimension, or shard it over fewer devices"};
}

bool shard_of(struct context *ctx, const struct tensor *tensor, const struct table *mesh, struct tensor *shard,
              struct requirements *open, struct why *why)
{
    const struct sharding *sharding = tensor->sharding;
    *shard = (struct tensor){tensor->dtype, tensor->rank, tensor->shape};
    if (!sharding)
        return true;
    struct dim devices, *shape = NEW(ctx, struct dim, (size_t)tensor->rank);
    for (int role = 0; role < AXIS_ROLE_COUNT; role++)
        if (!span_of(ctx, sharding->roles[role], mesh, &devices, why))
            return false;
    for (int axis = 0; axis < tensor->rank; axis++) {
        if (!span_of(ctx, sharding->over[axis], mesh, &devices, why))
            return false;
        size_t doubts = open->list.count + open->assumed;
        struct dim size = tensor->shape[axis];
        bool may_divide =
            dim_is(devices, 1) || require(ctx, open, condition_of(dim_mod(ctx, size, devices), EQUAL, dim_of(0)));
        if (!may_divide || (!doubts && open->list.count + open->assumed))
            *why = indivisible(ctx, tensor, axis, devices);
        if (!may_divide)
            return false;
        shape[axis] = dim_floordiv(ctx, size, devices);
    }
    shard->shape = shape;
    return true;
}
