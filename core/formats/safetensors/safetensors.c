/* formats/safetensors/safetensors.c: a length, then JSON that gives each tensor's dtype, shape and place. */
#include "formats/format.h"

#include "base/json.h"
#include "formats/wire/bytes.h"

enum { LENGTH_SIZE = 8 };

static bool recognises(__attribute__((unused)) struct context *ctx, struct model_file *file)
{
    struct file head = file->head;
    return head.size > LENGTH_SIZE && head.bytes[LENGTH_SIZE] == '{' &&
           little_endian(head.bytes, LENGTH_SIZE) <= UINT32_MAX;
}

/* Reads a list of at most MAX_RANK sizes, and returns how many there are. */
static size_t read_sizes(struct context *ctx, const char *name, const json_t *header, const char *key, int64_t *sizes)
{
    const json_t *list = json_object_get(header, key);
    if (json_array_size(list) > MAX_RANK)
        fail_limit(ctx, LIMIT_RANK);
    bool sound = json_is_array(list);
    for (size_t i = 0; sound && i < json_array_size(list); i++) {
        sizes[i] = json_integer_value(json_array_get(list, i));
        sound = json_is_integer(json_array_get(list, i)) && sizes[i] >= 0;
    }
    if (!sound)
        fail(ctx, "the safetensors header is damaged: \"%s\" of \"%.120s\" is not a list of sizes", key, name);
    return json_array_size(list);
}

static struct tensor read_tensor(struct context *ctx, const char *name, const json_t *header)
{
    const json_t *spelling = json_object_get(header, "dtype");
    if (!json_is_string(spelling))
        fail(ctx, "the safetensors header is damaged: \"%.120s\" has no dtype", name);
    enum dtype dtype = dtype_from(NAMING_SAFETENSORS, json_string_value(spelling), json_string_length(spelling));
    if (dtype == DTYPE_UNKNOWN)
        fail(ctx, "\"%.120s\" has the safetensors dtype \"%.40s\", which this release does not know", name,
             json_string_value(spelling));
    int64_t sizes[MAX_RANK];
    struct shape shape = static_shape(ctx, sizes, read_sizes(ctx, name, header, "shape", sizes));
    return (struct tensor){.dtype = dtype, .rank = shape.rank, .shape = shape.dims};
}

/* Where the tensor's bytes end, counted from the end of the header. */
static int64_t read_end(struct context *ctx, const char *name, const json_t *header, const struct tensor *tensor)
{
    int64_t offsets[MAX_RANK] = {0};
    struct totals needed = {0};
    totals_add(ctx, &needed, tensor);
    if (read_sizes(ctx, name, header, "data_offsets", offsets) != 2 || offsets[1] - offsets[0] != needed.nbytes)
        fail(ctx, "the safetensors header is damaged: the offsets of \"%.120s\" do not span its %" PRId64 " bytes",
             name, needed.nbytes);
    return offsets[1];
}

/* Fails if a tensor's bytes are not all in the file, or are not as many as its type needs. */
static void read_weights(struct context *ctx, struct model_file *file, struct interface *interface)
{
    uint64_t size = file->source->size, length = little_endian(file->head.bytes, LENGTH_SIZE);
    require_bytes(ctx, "safetensors", size, LENGTH_SIZE, length);
    if (length > MAX_JSON)
        fail_limit(ctx, LIMIT_JSON);
    json_t *tensors = json_parse(ctx, source_read(ctx, file->source, LENGTH_SIZE, length).bytes, length,
                                 "the safetensors header"),
           *header;
    const char *name;
    int64_t last = 0;
    json_object_foreach (tensors, name, header) {
        if (!strcmp(name, "__metadata__"))
            continue;
        struct tensor tensor = read_tensor(ctx, name, header);
        int64_t end = read_end(ctx, name, header, &tensor);
        last = end > last ? end : last;
        PUSH(ctx, &interface->weights, (struct entry){.name = name, .type = type_tensor(ctx, &tensor)});
    }
    require_bytes(ctx, "safetensors", size, LENGTH_SIZE + length, (uint64_t)last);
}

const struct format format_safetensors = {"safetensors", recognises, .read_weights = read_weights};
