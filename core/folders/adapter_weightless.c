/* folders/adapter_weightless.c: a listed name is judged by its words, and a pattern is tried on the usual names. */
#include "folders/adapter_weightless.h"

#include "folders/names.h"

/* For the last step of a name. A number is a place in a Sequential. */
static const char weightless_words[] =
    "(^|_)(act|drop|pad|loss|glu|l?r?elu|gelu|silu|tanh|sigmoid|rotary|rope|ln)\\d*($|_)|activation|dropout|[pP]ool|"
    "norm|softmax|softplus|shuffle|sampl|flatten|unfold|identity|criterion|shortcut|embed_positions|pos_emb|^\\d+$";

static const struct {
    const char *name, *beside; /* it occurs only beside that module; or NULL */
} usual_modules[] = {
    {"act"},
    {"act_fn"},
    {"activation"},
    {"activation_fn"},
    {"intermediate_act_fn", "dense"},
    {"drop"},
    {"dropout"},
    {"drop_path"},
    {"attn_dropout"},
    {"attention_dropout"},
    {"resid_dropout"},
    {"proj_drop", "proj"},
    {"rotary_emb"},
    {"rotary_pos_emb"},
    {"softmax"},
    {"pool"},
    {"pooler"},
    {"v_norm", "k_norm"},
    {"0", "1"},
    {"1", "0"},
    {"2", "0"},
    {"3", "2"},
};

static bool names_weights(const struct blueprint *base, const char *steps)
{
    spend(base->evaluator.ctx, (int64_t)base->modules.count);
    for (size_t i = 0; i < base->modules.count; i++)
        if (name_ends_in(base->modules.items[i]->name, steps))
            return true;
    return false;
}

static const char *listed_target(const struct blueprint *base, json_t *listed)
{
    struct context *ctx = base->evaluator.ctx;
    struct pattern *words = pattern_compile(ctx, weightless_words);
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const char *name = json_string_value(json_array_get(listed, i)), *dot = strrchr(name, '.');
        if (pattern_find(ctx, words, dot ? dot + 1 : name, PATTERN_ANYWHERE, NULL) && !names_weights(base, name))
            return name;
    }
    return NULL;
}

static const char *target_within(struct adapter_targets *targets, const struct blueprint *base, const char *parent)
{
    struct context *ctx = base->evaluator.ctx;
    for (size_t i = 0; i < COUNT(usual_modules); i++) {
        const char *name = name_join(ctx, parent, usual_modules[i].name), *beside = usual_modules[i].beside;
        if (!blueprint_module(base, name) && (!beside || blueprint_module(base, name_join(ctx, parent, beside))) &&
            adapter_adapts(targets, base, &(struct wanted_module){name}))
            return name;
    }
    return NULL;
}

/* Whether the table had no name that differs from this one only in its digits. */
static bool is_first_of_kind(struct context *ctx, struct table *kinds, const char *name)
{
    struct text kind = {.ctx = ctx};
    for (; *name; name++)
        text_add(&kind, name, *name < '0' || *name > '9');
    return !table_put_name(ctx, kinds, text_end(&kind), kinds);
}

/* Layers repeat, so it tries the first parent of each kind, and the first that has a member which is adapted. */
static const char *matched_target(struct adapter_targets *targets, const struct blueprint *base,
                                  const struct table *adapted)
{
    struct context *ctx = base->evaluator.ctx;
    struct table kinds[2] = {0};
    const char *found = NULL;
    for (size_t i = 0; !found && i < base->modules.count; i++) {
        const char *name = base->modules.items[i]->name, *dot = strrchr(name, '.');
        const char *parent = scratch_string(ctx, name, dot ? (size_t)(dot - name) : 0);
        if (is_first_of_kind(ctx, &kinds[table_get_name(ctx, adapted, name) != NULL], parent))
            found = target_within(targets, base, parent);
    }
    return found;
}

const char *weightless_target(struct adapter_targets *targets, const struct blueprint *base,
                              const struct table *adapted)
{
    json_t *listed = json_object_get(targets->config, "target_modules");
    return json_is_string(listed) ? matched_target(targets, base, adapted) : listed_target(base, listed);
}
