/* formats/torch/state_dict.c: only the top of the pickle is looked at, as a loader does. */
#include "formats/torch/state_dict.h"

#include "base/text.h"

#define SAVE_PLAINLY "save only the model's state_dict(), or use save_pretrained()"

static bool is_plain_tensor(const struct pickled *value)
{
    if (pickled_is_call(value, "torch._utils._rebuild_parameter"))
        value = pickled_item(value, 0);
    return value && (pickled_is_call(value, "torch._utils._rebuild_tensor_v2") ||
                     pickled_is_call(value, "torch._utils._rebuild_tensor_v3") ||
                     pickled_is_call(value, "torch._utils._rebuild_tensor"));
}

static bool is_dict(const struct pickled *value)
{
    return value->kind == PICKLE_DICT || pickled_is_call(value, "collections.OrderedDict");
}

/* Python 2 gave an OrderedDict its items as an argument: a list of pairs. */
static pickled_vector keys_and_values(struct context *ctx, const struct pickled *dict)
{
    const struct pickled *pairs = dict->kind == PICKLE_OBJECT ? pickled_item(dict, 0) : NULL;
    if (!pairs)
        return dict->keyed ? dict->items : (pickled_vector){0};
    pickled_vector items = {0};
    for (size_t i = 0; i < pairs->items.count; i++)
        for (size_t k = 0; pairs->items.items[i]->items.count == 2 && k < 2; k++)
            PUSH(ctx, &items, pairs->items.items[i]->items.items[k]);
    return items;
}

static const struct finding *flaw(struct context *ctx, enum truth verdict, const char *reason, const char *fix)
{
    struct finding found = {verdict, .reason = reason, .fix = fix};
    return scratch_copy(ctx, &found, sizeof found);
}

const struct finding *state_dict_flaw(struct context *ctx, const struct source *source, const struct pickle *pickle)
{
    struct file start = source_read(ctx, source, 0, 2);
    if (!bytes_start_with(start.bytes, start.size, "\x80\x02") &&
        !bytes_start_with(start.bytes, start.size, "\x80\x03"))
        return flaw(ctx, NO, "is pickled in a protocol that torch.load refuses with weights_only",
                    "save it again without pickle_protocol");
    if (!is_dict(pickle->root))
        return flaw(ctx, NO, "holds a whole object, and not a dict of tensors", SAVE_PLAINLY);
    pickled_vector items = keys_and_values(ctx, pickle->root);
    const char *odd = NULL;
    bool has_tensors = false;
    for (size_t i = 0; i + 1 < items.count; i += 2) {
        const struct pickled *key = items.items[i];
        if (key->kind == PICKLE_STRING && is_plain_tensor(items.items[i + 1]))
            has_tensors = true;
        else if (!odd)
            odd = key->kind == PICKLE_STRING ? formatted(ctx, "\"%.120s\"", key->bytes) : "a key that is no name";
    }
    if (odd && has_tensors)
        return flaw(ctx, UNKNOWN,
                    formatted(ctx, "holds what is no plain tensor under %s, which may stop a loader", odd),
                    SAVE_PLAINLY);
    return odd ? flaw(ctx, NO,
                      formatted(ctx, "has no plain tensor at its top, where a loader looks, but starts with %s", odd),
                      SAVE_PLAINLY "; or if your code takes a part out of it, verify FILE#PART")
               : NULL;
}
