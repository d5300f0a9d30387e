/* model/select.c: a part of a checkpoint, as a model of its own. */
#include "model/model.h"

#include "base/text.h"

enum { PARTS_SHOWN = 8 };

/* The first steps of the names that have more, which are sorted. */
static const char *parts_text(struct context *ctx, const entry_vector *weights)
{
    struct text parts = {.ctx = ctx};
    const char *last = "";
    for (size_t i = 0, shown = 0; i < weights->count && shown <= PARTS_SHOWN; i++) {
        const char *name = weights->items[i].name;
        size_t size = strcspn(name, ".");
        if (!name[size] || !strncmp(name, last, size + 1))
            continue;
        text_put(&parts, shown ? ", " : "; the parts are ");
        if (shown++ < PARTS_SHOWN)
            text_quoted(&parts, name, size);
        else
            text_put(&parts, "...");
        last = name;
    }
    return text_end(&parts);
}

struct model *model_select(struct context *ctx, struct model *model, const char *prefix)
{
    const struct interface *whole = model_weights(ctx, model);
    if (model_has_graph(model) || whole->inputs.count || whole->outputs.count)
        fail(ctx, "only a part of a file of weights can be selected, and this model has inputs and outputs");
    if (*prefix && !strchr("./", prefix[strlen(prefix) - 1]))
        prefix = formatted(ctx, "%s.", prefix);
    struct model *part = scratch_copy(ctx, model, sizeof *part);
    part->is_folder = false; /* no loader takes a part from a folder */
    part->interface = (struct interface){whole->format};
    for (size_t i = 0, size = strlen(prefix); i < whole->weights.count; i++) {
        struct entry weight = whole->weights.items[i];
        if (strncmp(weight.name, prefix, size) != 0)
            continue;
        weight.name += size;
        PUSH(ctx, &part->interface.weights, weight);
    }
    if (!part->interface.weights.count)
        fail(ctx, "no weight's name starts with \"%.80s\"%s", prefix, parts_text(ctx, &whole->weights));
    return part;
}
