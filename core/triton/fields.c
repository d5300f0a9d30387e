/* triton/fields.c: the fields of a config that several rules read. */
#include "triton/rules.h"

#include <errno.h>
#include <stdlib.h>

triton_sizes triton_read_sizes(struct context *ctx, const struct pbtxt_value *message, const char *field)
{
    pbtxt_values values = pbtxt_members(ctx, message, field);
    triton_sizes sizes = {0};
    for (size_t i = 0; i < values.count; i++)
        PUSH(ctx, &sizes, values.items[i]->number);
    return sizes;
}

enum dtype triton_read_dtype(const struct pbtxt_value *message)
{
    const char *name = pbtxt_string(message, "data_type");
    return dtype_from(NAMING_TRITON, name, strlen(name));
}

static const char *key_of(struct context *ctx, const struct pbtxt_value *entry)
{
    const struct pbtxt_value *key = pbtxt_member(entry, "key");
    return !key ? "" : key->string ? key->string : formatted(ctx, "%lld", (long long)key->number);
}

pbtxt_values triton_read_map(struct context *ctx, const struct pbtxt_value *message, const char *field)
{
    pbtxt_values all = pbtxt_members(ctx, message, field), kept = {0};
    struct table last = {0};
    spend(ctx, 4 * (int64_t)all.count);
    for (size_t i = 0; i < all.count; i++)
        table_put_name(ctx, &last, key_of(ctx, all.items[i]), all.items[i]);
    for (size_t i = 0; i < all.count; i++)
        if (table_get_name(ctx, &last, key_of(ctx, all.items[i])) == all.items[i])
            PUSH(ctx, &kept, all.items[i]);
    return kept;
}

const struct pbtxt_value *triton_parameter(struct context *ctx, const struct triton_model *model, const char *key)
{
    pbtxt_values entries = triton_read_map(ctx, model->config, "parameters");
    for (size_t i = 0; i < entries.count; i++)
        if (!strcmp(pbtxt_string(entries.items[i], "key"), key))
            return entries.items[i];
    return NULL;
}

const char *triton_parameter_text(const struct pbtxt_value *entry)
{
    return pbtxt_string(pbtxt_member(entry, "value"), "string_value");
}

pbtxt_values triton_sequence_list(struct context *ctx, const struct triton_model *model, const char *field)
{
    return pbtxt_members(ctx, pbtxt_member(model->config, "sequence_batching"), field);
}

triton_sizes triton_first_state(struct context *ctx, const struct pbtxt_value *state)
{
    const struct pbtxt_value *initial = pbtxt_member(state, "initial_state");
    triton_sizes sizes = triton_read_sizes(ctx, initial ? initial : state, "dims");
    for (size_t i = 0; i < sizes.count; i++)
        sizes.items[i] = sizes.items[i] < 0 ? 1 : sizes.items[i];
    return sizes;
}

struct table triton_scattered_outputs(struct context *ctx, const struct triton_model *model)
{
    struct table scattered = {0};
    pbtxt_values outputs = pbtxt_members(ctx, model->config, "batch_output");
    for (size_t i = 0; i < outputs.count; i++) {
        pbtxt_values names = pbtxt_members(ctx, outputs.items[i], "target_name");
        for (size_t k = 0; k < names.count; k++)
            table_put_name(ctx, &scattered, names.items[k]->string, outputs.items[i]);
    }
    return scattered;
}

/* Whether an instance group is kept off GPUs, or with `off` false whether one is not. */
static bool has_group(struct context *ctx, const struct triton_model *model, bool off)
{
    pbtxt_values groups = pbtxt_members(ctx, model->config, "instance_group");
    bool found = !groups.count && !off;
    for (size_t i = 0; i < groups.count; i++) {
        const char *kind = pbtxt_string(groups.items[i], "kind");
        found |= off == (!strcmp(kind, "KIND_CPU") || !strcmp(kind, "KIND_MODEL"));
    }
    return found;
}

bool triton_may_use_gpu(struct context *ctx, const struct triton_model *model)
{
    return has_group(ctx, model, false);
}

bool triton_must_use_cpu(struct context *ctx, const struct triton_model *model)
{
    return has_group(ctx, model, true);
}

bool triton_has_active_instance(struct context *ctx, const struct triton_model *model)
{
    pbtxt_values groups = pbtxt_members(ctx, model->config, "instance_group");
    bool active = !groups.count;
    for (size_t i = 0; i < groups.count; i++)
        active |= !pbtxt_number(groups.items[i], "passive");
    return active;
}

enum truth triton_leading_number(const char *text, int64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoll(text, &end, 10);
    return end == text ? NO : errno ? UNKNOWN : YES;
}
