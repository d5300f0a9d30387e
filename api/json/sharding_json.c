/* api/json/sharding_json.c: shardings and meshes. */
#include "api/json/sharding_json.h"

#include "api/json/doubt.h"
#include "api/json/type_json.h"
#include "tensor/layout.h"
#include "types/print.h"

static const char *const role_keys[AXIS_ROLE_COUNT] = {"varying", "unreduced", "reduced"};

static void put_axes(struct text *out, const char *key, struct mesh_axes axes)
{
    put_open(out, key, '[');
    for (size_t i = 0; i < axes.count; i++)
        put_string(out, NULL, axes.names[i]);
    put_close(out, ']');
}

void put_sharding(struct text *out, const struct sharding *sharding)
{
    put_open(out, "sharding", '{');
    put_open(out, "spec", '[');
    for (int i = 0; i < sharding->rank; i++)
        put_axes(out, NULL, sharding->over[i]);
    put_close(out, ']');
    for (int role = 0; role < AXIS_ROLE_COUNT; role++)
        if (sharding->roles[role].count)
            put_axes(out, role_keys[role], sharding->roles[role]);
    put_known(out, "memory", sharding->memory);
    put_close(out, '}');
}

/* As in a PartitionSpec: null, a name, or several. */
static struct mesh_axes read_axes(struct request *request, struct field field)
{
    name_vector names = {0};
    bool alone = json_is_string(field.json);
    for (size_t i = 0, count = alone ? 1 : read_optional_array(request, field); i < count; i++)
        PUSH(request->ctx, &names, read_string(request, alone ? field : field_item(field, i)));
    return (struct mesh_axes){names.count, names.items};
}

const struct sharding *read_sharding(struct request *request, struct field field, int rank)
{
    read_object(request, field, FIELDS("spec", "varying", "unreduced", "reduced", "memory"));
    struct field spec = field_member(field, "spec"), memory = field_member(field, "memory");
    size_t count = read_optional_array(request, spec);
    if (rank == RANK_UNKNOWN || count > (size_t)rank)
        field_fail(request, spec, "a sharding needs a shape, and has at most one entry for each dimension");
    struct mesh_axes *over = NEW(request->ctx, struct mesh_axes, (size_t)rank);
    struct sharding sharding = {rank, over, .memory = field_given(memory) ? read_string(request, memory) : NULL};
    for (size_t i = 0; i < count; i++)
        over[i] = read_axes(request, field_item(spec, i));
    for (int role = 0; role < AXIS_ROLE_COUNT; role++)
        sharding.roles[role] = read_axes(request, field_member(field, role_keys[role]));
    struct field before = blame(request, field);
    const struct sharding *interned = sharding_intern(request->ctx, &sharding);
    blame(request, before);
    return interned;
}

static struct table read_mesh(struct request *request, struct field field)
{
    struct table mesh = {0};
    const char *name;
    json_t *value;
    read_object(request, field, NULL);
    json_object_foreach (field.json, name, value) {
        int64_t size = read_integer(request, field_member(field, name));
        if (size < 1)
            field_fail(request, field_member(field, name), "a mesh axis has at least 1 device");
        table_put_name(request->ctx, &mesh, name, scratch_copy(request->ctx, &size, sizeof size));
    }
    return mesh;
}

enum truth put_shard(struct request *request, struct field mesh, const struct tensor *tensor)
{
    struct context *ctx = request->ctx;
    struct table sizes = read_mesh(request, mesh);
    struct requirements open = {0};
    struct tensor shard;
    struct why why;
    if (!shard_of(ctx, tensor, &sizes, &shard, &open, &why))
        return put_doubt(&request->out, NO, &why);
    put_string(&request->out, "shard", type_text(ctx, type_tensor(ctx, &shard)));
    put_dim(&request->out, "shard_nbytes", tensor_nbytes(ctx, &shard));
    if (!open.list.count && !open.assumed)
        return YES;
    put_requirements(&request->out, &open);
    return put_doubt(&request->out, UNKNOWN, &why);
}
