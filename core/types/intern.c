/* types/intern.c: a type's key is its fields laid end to end. A stored type's arrays point into its key. */
#include "types/intern.h"

#include "types/signature.h"

#include <assert.h>

struct key_head {
    uint8_t kind, flags, literal_kind, dtype, requires_grad, definedness;
    int16_t rank;
    uint32_t count, label_count;
    int64_t number;
    const char *name;
    const struct sharding *sharding;
};
static_assert(sizeof(struct key_head) == 24 + 2 * sizeof(char *), "a key has no padding");
static_assert(sizeof(struct stride_property) == 16, "a key has no padding");

/* The arrays that follow the head. The count of methods is whatever the others leave. */
enum { PARTS, LABELS, METHODS, SHAPE, STRIDES, PROPERTIES, ARRAY_COUNT };

struct span {
    const void *bytes;
    size_t size;
};

struct stored_type {
    struct type type;
    struct rendering renderings[RENDERED_COUNT];
    const struct type *unshaped;
    char key[];
};

static struct key_head head_of(const struct type *type)
{
    const struct tensor *tensor = &type->tensor;
    const char *other_name = type->kind == KIND_TENSOR ? tensor->device : type->literal.string;
    return (struct key_head){
        .kind = type->kind,
        .flags = type->open | type->module << 1 | tensor->weak << 2 | tensor->inferred << 3 | !tensor->strides << 4,
        .literal_kind = type->literal.kind,
        .dtype = tensor->dtype,
        .requires_grad = tensor->requires_grad,
        .definedness = tensor->definedness,
        .rank = (int16_t)tensor->rank,
        .count = type->count,
        .label_count = type->label_count,
        .number = type->kind == KIND_LIST ? type->length : type->literal.number,
        .name = type->name ? type->name : other_name,
        .sharding = tensor->sharding,
    };
}

static bool is_plain_tensor(const struct tensor *tensor)
{
    return tensor->rank == RANK_UNKNOWN && !tensor->dtype && !tensor->device && tensor->requires_grad == UNKNOWN &&
           tensor->definedness == DEFINED && !tensor->weak && !tensor->inferred;
}

static unsigned dim_traits(const struct dim *dims, int count)
{
    for (int i = 0; dims && i < count; i++)
        if (!dim_is_static(dims[i]) && dim_has_names(dims[i]))
            return HAS_NAMED_DIMS | HAS_TWINS;
    return 0;
}

static unsigned own_traits(const struct type *type)
{
    const struct tensor *tensor = &type->tensor;
    switch (type->kind) {
    case KIND_VAR:
        return HAS_VARIABLES;
    case KIND_TUPLE:
        return type->name ? HAS_FIELDS : 0;
    case KIND_ENUM:
    case KIND_CLASS:
    case KIND_INTERFACE:
        return HAS_TWINS;
    case KIND_TENSOR:
        return HAS_SHAPES | dim_traits(tensor->shape, tensor->rank) | dim_traits(tensor->strides, tensor->rank) |
               (tensor->inferred || tensor->properties ? HAS_TWINS : 0);
    default:
        return 0;
    }
}

static void count_part(struct context *ctx, struct type *type, const struct type *part)
{
    if (part->depth >= type->depth)
        type->depth = part->depth + 1;
    if (type->depth > MAX_NESTING)
        fail_limit(ctx, LIMIT_NESTING);
    if ((type->size += part->size) > MAX_TYPE)
        fail_limit(ctx, LIMIT_TYPE);
}

/* Sets the traits, depth and size. The last two bound every walk over the type, so none needs a guard of its own. */
static void measure(struct context *ctx, struct type *type)
{
    type->traits = own_traits(type);
    type->depth = type->size = 1;
    for (size_t i = 0; i < type->count; i++) {
        type->traits |= type->parts[i]->traits;
        count_part(ctx, type, type->parts[i]);
    }
    if (type->kind == KIND_CLASS)
        type->traits &= ~HAS_VARIABLES; /* a class goes by its name, so nothing could bind them */
    for (size_t i = 0; i < type->method_count; i++) {
        const struct signature *method = type->methods[i];
        type->traits |= method->traits & HAS_NAMED_DIMS;
        for (size_t j = 0; j < method->parameter_count; j++)
            count_part(ctx, type, method->parameters[j].type);
        for (size_t j = 0; j < method->return_count; j++)
            count_part(ctx, type, method->returns[j].type);
    }
}

static const struct type *store(struct context *ctx, const struct type *draft, const struct span *arrays,
                                const char *draft_key, size_t size)
{
    struct stored_type *stored = lasting(ctx, sizeof *stored + size);
    struct type *type = &stored->type;
    *type = *draft;
    measure(ctx, type);

    const char *next = (char *)memcpy(stored->key, draft_key, size) + sizeof(struct key_head);
    const void *copies[ARRAY_COUNT];
    for (int i = 0; i < ARRAY_COUNT; next += arrays[i++].size)
        copies[i] = arrays[i].size ? next : NULL;
    type->parts = copies[PARTS];
    type->labels = copies[LABELS];
    type->methods = copies[METHODS];
    type->tensor.shape = copies[SHAPE];
    type->tensor.strides = copies[STRIDES];
    type->tensor.properties = copies[PROPERTIES];

    stored->unshaped = NULL;
    type->renderings = memset(stored->renderings, 0, sizeof stored->renderings);
    type->unshaped = &stored->unshaped;
    type->static_text = type->static_schema = NULL;
    table_put(ctx, &ctx->caches[CACHE_TYPES], stored->key, size, type);
    return type;
}

const struct type *type_intern(struct context *ctx, const struct type *draft)
{
    const struct tensor *tensor = &draft->tensor;
    size_t rank = tensor->rank > 0 ? tensor->rank : 0;
    const struct span arrays[ARRAY_COUNT] = {
        [PARTS] = {draft->parts, draft->count * sizeof *draft->parts},
        [LABELS] = {draft->labels, draft->label_count * sizeof *draft->labels},
        [METHODS] = {draft->methods, draft->method_count * sizeof *draft->methods},
        [SHAPE] = {tensor->shape, rank * sizeof *tensor->shape},
        [STRIDES] = {tensor->strides, tensor->strides ? rank * sizeof *tensor->strides : 0},
        [PROPERTIES] = {tensor->properties, tensor->properties ? rank * sizeof *tensor->properties : 0},
    };
    struct key_head head = head_of(draft);
    size_t size = sizeof head;
    for (int i = 0; i < ARRAY_COUNT; i++)
        size += arrays[i].size;

    char small[512], *key = size <= sizeof small ? small : scratch(ctx, size);
    memcpy(key, &head, sizeof head);
    for (size_t i = 0, at = sizeof head; i < ARRAY_COUNT; at += arrays[i++].size)
        if (arrays[i].size)
            memcpy(key + at, arrays[i].bytes, arrays[i].size);
    const struct type *known = table_get(ctx, &ctx->caches[CACHE_TYPES], key, size);
    return known ? known : store(ctx, draft, arrays, key, size);
}

const struct type *type_intern_tensor(struct context *ctx, const struct tensor *tensor)
{
    if (is_plain_tensor(tensor))
        return type_any_tensor();
    return type_intern(ctx, &(struct type){.kind = KIND_TENSOR, .tensor = *tensor});
}
