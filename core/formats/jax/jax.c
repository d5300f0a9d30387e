/* formats/jax/jax.c: a jax.export file's interface. JAX has proved the body for all sizes that meet the constraints,
 * and that each divides over its sharding, so there is no graph to walk. The slots are those of JAX's
 * serialization.fbs. */
#include "formats/jax/jax.h"

#include "formats/wire/bytes.h"
#include "parse/parse.h"
#include "types/map.h"

enum { EXPORT_VERSION, EXPORT_IN_TREE = 2, EXPORT_OUT_TREE = 4, EXPORT_FEW_DEVICES = 6, EXPORT_PLATFORMS = 9 };
enum { EXPORT_MODULE = 13, EXPORT_GRADIENT = 17, EXPORT_DEVICES, EXPORT_TYPES, EXPORT_MESHES, EXPORT_SHARDINGS };
enum { EXPORT_OUT_SHARDINGS = 8, EXPORT_OUT_SHARDING_INDICES = 25, SHARDING_NAMED = 2 };
enum { TYPE_SHAPE = 1, TYPE_DTYPE, TYPE_MEMORY_SPACE };

/* Since version 10 a file lists each type once, and has indices where it had the tables. */
static const struct side {
    unsigned types, type_indices;
} input_slots = {3, 22}, output_slots = {5, 23};

/* By their number in the file, as JAX prints them. */
static const char *const dtypes[] = {
    "bool",          "i8",
    "i16",           "i32",
    "i64",           "u8",
    "u16",           "u32",
    "u64",           "f16",
    "f32",           "f64",
    "c64",           "c128",
    "bf16",          "int4",
    "uint4",         "float8_e4m3b11fnuz",
    "float8_e4m3fn", "float8_e4m3fnuz",
    "float8_e5m2",   "float8_e5m2fnuz",
    "float0",        "float8_e4m3",
    "float8_e3m4",   "float8_e8m0fnu",
    "float4_e2m1fn", "key<fry>",
    "key<rbg>",      "key<urbg>",
};

static struct flat_table export_of(struct context *ctx, const struct model_file *file)
{
    return flat_root(ctx, file->source, "JAX");
}

static const struct type *read_type(struct context *ctx, struct flat_table type)
{
    uint64_t dtype = flat_unsigned(type, TYPE_DTYPE, 1);
    if (dtype >= COUNT(dtypes))
        fail(ctx, "the JAX file has the dtype %d, which this release does not know", (int)dtype);
    struct flat_vector sizes = flat_vector(type, TYPE_SHAPE, FLAT_OFFSET);
    if (sizes.count > MAX_RANK)
        fail_limit(ctx, LIMIT_RANK);
    struct text text = {.ctx = ctx};
    text_printf(&text, "%s[", dtypes[dtype]);
    for (size_t i = 0; i < sizes.count; i++) {
        const char *size = flat_string_at(sizes, i);
        spend(ctx, (int64_t)strlen(size));
        text_put(&text, i ? "," : "");
        dim_write(&text, parse_dim(ctx, size, strlen(size)), DIM_PYTHON);
    }
    text_char(&text, ']');
    return parse_type(ctx, text_end(&text), text.size, RULES_JAX);
}

/* Absent if it has none. The indices count from 1. */
static struct flat_table output_sharding(struct flat_table export, size_t output)
{
    struct flat_vector indices = flat_vector(export, EXPORT_OUT_SHARDING_INDICES, 4),
                       tables =
                           flat_vector(export, indices.count ? EXPORT_SHARDINGS : EXPORT_OUT_SHARDINGS, FLAT_OFFSET);
    if (!indices.count && tables.count)
        return flat_child(flat_child_at(tables, output), SHARDING_NAMED);
    uint64_t index = indices.count ? (uint64_t)flat_signed_at(indices, output) : 0;
    return index ? flat_child_at(tables, index - 1) : (struct flat_table){export.file};
}

/* A call moves its arguments to where the export wants them, so only a result has a placement. */
static entry_vector read_entries(struct context *ctx, struct flat_table export, const struct side *side)
{
    struct flat_vector indices = flat_vector(export, side->type_indices, 4),
                       tables = flat_vector(export, indices.count ? EXPORT_TYPES : side->types, FLAT_OFFSET);
    entry_vector entries = {0};
    for (size_t i = 0; i < (indices.count ? indices.count : tables.count); i++) {
        struct flat_table type = flat_child_at(tables, indices.count ? (uint64_t)flat_signed_at(indices, i) : i);
        struct entry entry = {.type = read_type(ctx, type)};
        if (side == &output_slots)
            entry.placement = jax_placement(ctx, flat_unsigned(type, TYPE_MEMORY_SPACE, 1), output_sharding(export, i),
                                            flat_vector(export, EXPORT_MESHES, FLAT_OFFSET));
        PUSH(ctx, &entries, entry);
    }
    return entries;
}

static dim_vector names_in(struct context *ctx, const entry_vector *entries, dim_vector names)
{
    for (size_t i = 0; i < entries->count; i++) {
        spend(ctx, (int64_t)names.count);
        type_collect_symbols(ctx, entries->items[i].type, &names);
    }
    return names;
}

static void read_signature(struct context *ctx, struct model_file *file, struct interface *interface)
{
    struct flat_table export = export_of(ctx, file);
    interface->inputs = read_entries(ctx, export, &input_slots);
    interface->outputs = read_entries(ctx, export, &output_slots);
    jax_read_trees(ctx, flat_child(export, EXPORT_IN_TREE), flat_child(export, EXPORT_OUT_TREE), interface);

    dim_vector names = names_in(ctx, &interface->inputs, (dim_vector){0});
    if (names_in(ctx, &interface->outputs, names).count > names.count)
        fail(ctx, "the JAX file is damaged: an output has a size that no input decides");
    jax_read_constraints(ctx, file->source, flat_vector(export, EXPORT_MODULE, 1), &names, interface);

    struct flat_vector platforms = flat_vector(export, EXPORT_PLATFORMS, FLAT_OFFSET);
    for (size_t i = 0; i < platforms.count; i++)
        PUSH(ctx, &interface->platforms, flat_string_at(platforms, i));
    interface->devices = (int64_t)flat_unsigned(export, EXPORT_DEVICES, 4);
    if (!interface->devices)
        interface->devices = (int64_t)flat_unsigned(export, EXPORT_FEW_DEVICES, 2);
    for (struct flat_table at = export; (at = flat_child(at, EXPORT_GRADIENT)).at; interface->vjp_order++)
        spend(ctx, 1);
    interface->weights_unknown = true;
}

/* The file has no identifier, but Python's builder starts every one alike: with the offset of the root table, then that
 * table's slots, and then the table. Its first field is the version. */
static bool recognises(__attribute__((unused)) struct context *ctx, struct model_file *file)
{
    enum { FEWEST_SLOTS = 15, MOST_VERSION = 255 };
    struct file head = file->head;
    uint64_t root = head.size >= 4 ? little_endian(head.bytes, 4) : 0;
    if (root < 8 + 2 * FEWEST_SLOTS || root + 4 > head.size)
        return false;
    uint64_t slots = root - little_endian(head.bytes + root, 4);
    if ((slots != 4 && slots != 6) || little_endian(head.bytes + slots, 2) != root - slots)
        return false;
    const char *offsets = head.bytes + slots + 4;
    uint64_t version = root + little_endian(offsets + 2 * (size_t)EXPORT_VERSION, 2);
    return version > root && version + 2 <= head.size && little_endian(head.bytes + version, 2) <= MOST_VERSION &&
           little_endian(offsets + 2 * (size_t)EXPORT_MODULE, 2) &&
           little_endian(offsets + 2 * (size_t)EXPORT_IN_TREE, 2);
}

const struct format format_jax = {"jax", recognises, read_signature, .traits = CALLED_BY_POSITION | PROVED_BY_EXPORTER};
