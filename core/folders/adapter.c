/* folders/adapter.c: the adapted model has a slot for each tensor that PEFT can load into it. A tensor must find its
 * slot, and fit it. */
#include "folders/adapter.h"

#include "folders/adapter_targets.h"
#include "folders/adapter_weightless.h"
#include "folders/faults.h"
#include "folders/names.h"
#include "model/weight_groups.h"

#include <inttypes.h>

#define PREFIX "base_model.model."

/* What a size of a slot is, where it is no axis of the base's weight. */
enum { IS_RANK = -1, IS_ONE = -2 };

enum slot_need {
    SLOT_FREE,     /* the base's own weight */
    SLOT_REPEATED, /* a second name under which PEFT saves a tensor */
    SLOT_EXPECTED, /* of LoRA */
    SLOT_REQUIRED, /* of a module that is saved whole */
    SLOT_DISPUTED, /* the same, but not in every release of PEFT */
};

/* What adapter_config.json may hold in PEFT 0.18. */
static const char *const followed_settings[] = {
    "alora_invocation_tokens",
    "alpha_pattern",
    "arrow_config",
    "auto_mapping",
    "base_model_name_or_path",
    "bias",
    "corda_config",
    "ensure_weight_tying",
    "eva_config",
    "exclude_modules",
    "fan_in_fan_out",
    "inference_mode",
    "init_lora_weights",
    "layer_replication",
    "layers_pattern",
    "layers_to_transform",
    "loftq_config",
    "lora_alpha",
    "lora_bias",
    "lora_dropout",
    "megatron_config",
    "megatron_core",
    "modules_to_save",
    "peft_type",
    "peft_version",
    "qalora_group_size",
    "r",
    "rank_pattern",
    "revision",
    "runtime_config",
    "target_modules",
    "target_parameters",
    "task_type",
    "trainable_token_indices",
    "use_dora",
    "use_qalora",
    "use_rslora",
    NULL,
};

struct slot {
    const char *name; /* without the prefix */
    const struct wanted_weight *weight;
    struct shape shape;
    const int *axes; /* NULL if it is the weight itself */
    struct adapter_rank rank;
    enum slot_need need;
    const struct entry *filler; /* the adapter's tensor, or NULL */
};

struct fitting_adapter {
    struct context *ctx;
    struct adapter_targets targets;
    const struct blueprint *base;
    struct table by_name, adapted;
    struct table trained; /* the base's weights for which the adapter has a tensor of LoRA's */
    VECTOR(struct slot *) slots;
    struct weight_groups groups;
    struct adapter_fit fit;
};

static bool is_set(const struct fitting_adapter *job, const char *key)
{
    return datum_truth(datum_of_json(job->ctx, json_object_get(job->targets.config, key))) == YES;
}

static bool is_for_generating(json_t *config)
{
    const char *task = string_in(config, "task_type");
    return task && (!strcmp(task, "CAUSAL_LM") || !strcmp(task, "SEQ_2_SEQ_LM"));
}

/* ---- Slots ---- */

static struct slot *add_slot(struct fitting_adapter *job, struct slot slot)
{
    struct slot *kept = scratch_copy(job->ctx, &slot, sizeof slot);
    table_put_name(job->ctx, &job->by_name, slot.name, kept);
    PUSH(job->ctx, &job->slots, kept);
    return kept;
}

/* Its first two sizes are as given, and any others are the kernel's or 1. */
static struct slot *add_lora_slot(struct fitting_adapter *job, const struct wanted_module *module, const char *name,
                                  int rank, int first, int second, bool with_kernel)
{
    const struct wanted_weight *weight = &job->base->weights.items[module->first];
    struct adapter_rank own = adapter_rank_of(&job->targets, module->name);
    struct dim *dims = NEW(job->ctx, struct dim, (size_t)rank);
    int *axes = NEW(job->ctx, int, (size_t)rank);
    for (int i = 0; i < rank; i++) {
        axes[i] = i == 0 ? first : i == 1 ? second : with_kernel ? i : IS_ONE;
        dims[i] = axes[i] >= 0 ? weight->shape.dims[axes[i]] : dim_of(axes[i] == IS_RANK ? own.rank : 1);
    }
    return add_slot(
        job, (struct slot){name_join(job->ctx, module->name, name), weight, {rank, dims}, axes, own, SLOT_EXPECTED});
}

static void add_lora_slots(struct fitting_adapter *job, const struct wanted_module *module)
{
    bool embedding = module->layer == LAYER_EMBEDDING;
    int rank = job->base->weights.items[module->first].shape.rank;
    int outputs = embedding || module->layer == LAYER_TRANSPOSED, inputs = !outputs;
    add_lora_slot(job, module, embedding ? "lora_embedding_A" : "lora_A.weight", rank, IS_RANK, inputs, true);
    add_lora_slot(job, module, embedding ? "lora_embedding_B" : "lora_B.weight", rank, outputs, IS_RANK, false);
    if (is_set(job, "lora_bias"))
        add_lora_slot(job, module, "lora_B.bias", 1, outputs, 0, false);
    if (is_set(job, "use_dora")) {
        struct slot *lengths = rank > 2
                                   ? add_lora_slot(job, module, "lora_magnitude_vector", rank, IS_ONE, outputs, false)
                                   : add_lora_slot(job, module, "lora_magnitude_vector", 1, outputs, 0, false);
        table_put_name(job->ctx, &job->by_name, name_join(job->ctx, lengths->name, "weight"), lengths);
    }
}

/* The module's own weights, which its wrapper keeps under `inner`. */
static void add_wrapped_slots(struct fitting_adapter *job, const struct wanted_module *module, const char *inner,
                              enum slot_need need)
{
    for (size_t i = module->first; i < module->end; i++) {
        const struct wanted_weight *weight = &job->base->weights.items[i];
        const char *rest = name_inside(weight->name, module->name);
        if (rest && !weight->dropped)
            add_slot(job, (struct slot){name_join(job->ctx, name_join(job->ctx, module->name, inner), rest), weight,
                                        weight->shape, .need = need});
    }
}

/* With a `bias` of "all", PEFT also saves a copy's biases under their names in memory. It takes the adapter's name out
 * of those only before the last step. */
static void add_repeated_slots(struct fitting_adapter *job, const struct wanted_module *module)
{
    const char *bias = string_in(job->targets.config, "bias");
    for (size_t i = module->first; bias && !strcmp(bias, "all") && i < module->end; i++) {
        const struct wanted_weight *weight = &job->base->weights.items[i];
        const char *rest = name_inside(weight->name, module->name);
        if (rest && !weight->dropped && strstr(weight->name, "bias"))
            add_slot(job, (struct slot){formatted(job->ctx, "%s.modules_to_save.%s%s", module->name,
                                                  strchr(rest, '.') ? "default." : "", rest),
                                        weight, weight->shape, .need = SLOT_REPEATED});
    }
}

/* YES if PEFT can adapt it. It does adapt a few modules that are no layer but have weights of their own. */
static enum truth can_adapt(const struct fitting_adapter *job, const struct wanted_module *module)
{
    static const char *const state_space_types[] = {"falcon_h1", "falcon_mamba", "mamba", "mamba2"};
    const char *type = job->base->evaluator.architecture->name;
    for (size_t i = 0; type && i < COUNT(state_space_types); i++)
        if (!strcmp(type, state_space_types[i]) &&
            (name_ends_in(module->name, "out_proj") || name_ends_in(module->name, "conv1d")))
            return NO;
    if (module->layer)
        return truth_of(module->layer != LAYER_NORM && module->layer != LAYER_BATCHNORM &&
                        (module->layer != LAYER_EMBEDDING || !is_set(job, "lora_bias")));
    for (size_t i = module->first; i < module->end; i++) {
        const char *rest = name_inside(job->base->weights.items[i].name, module->name);
        if (rest && (!strchr(rest, '.') || starts_with(rest, "parametrizations.")))
            return UNKNOWN;
    }
    return NO;
}

static void adapt_module(struct fitting_adapter *job, const struct wanted_module *module)
{
    enum truth possible = can_adapt(job, module);
    table_put_name(job->ctx, &job->adapted, module->name, module);
    job->fit.modules++;
    if (possible == YES) {
        add_lora_slots(job, module);
        add_wrapped_slots(job, module, "base_layer", SLOT_FREE);
        return;
    }
    weight_groups_note(
        job->ctx, &job->groups, module->name,
        (struct finding){possible, "adapter-target",
                         .fix = "let target_modules name linear layers, embeddings and convolutions only"},
        possible == NO ? "named by target_modules, but not a layer that PEFT adapts"
                       : "named by target_modules, and of a kind that is not recorded");
}

static void add_all_slots(struct fitting_adapter *job)
{
    const struct blueprint *base = job->base;
    for (size_t i = 0; i < base->weights.count; i++) {
        const struct wanted_weight *weight = &base->weights.items[i];
        if (!weight->dropped)
            add_slot(job, (struct slot){weight->name, weight, weight->shape});
    }
    for (size_t i = 0; i < base->modules.count; i++) {
        const struct wanted_module *module = base->modules.items[i];
        if (adapter_adapts(&job->targets, base, module))
            adapt_module(job, module);
        enum truth replaced = adapter_replaces(&job->targets, module->name);
        if (replaced != NO) {
            add_wrapped_slots(job, module, "", replaced == YES ? SLOT_REQUIRED : SLOT_DISPUTED);
            add_repeated_slots(job, module);
            add_wrapped_slots(job, module, "original_module", SLOT_FREE);
        }
    }
}

/* ---- Tensors ---- */

/* The name up to the part that PEFT adds, or else up to its last step. */
static const char *module_of(struct context *ctx, const char *name)
{
    const char *end = strstr(name, ".lora_");
    end = end ? end : strstr(name, ".base_layer.");
    end = end ? end : strrchr(name, '.');
    return scratch_string(ctx, name, end ? (size_t)(end - name) : 0);
}

/* Such a module has its own finding, and the names within it are not known. */
static bool is_in_unusual_target(struct fitting_adapter *job, const char *name)
{
    for (const char *dot = name; (dot = strchr(dot, '.')) && dot - name <= MAX_NAME; dot++) {
        const struct wanted_module *adapted = table_get(job->ctx, &job->adapted, name, (size_t)(dot - name));
        if (adapted && can_adapt(job, adapted) != YES)
            return true;
    }
    return false;
}

static void note_dropped(struct fitting_adapter *job, const struct entry *tensor)
{
    struct finding found = {NO, "adapter-dropped", .fix = "use the adapter_config.json that it was saved with"};
    const char *difference = "adapter_config.json makes no tensor of that name";
    const char *name = starts_with(tensor->name, PREFIX) ? tensor->name + strlen(PREFIX) : NULL;
    const char *module = name ? module_of(job->ctx, name) : NULL;
    if (name && is_in_unusual_target(job, name))
        return;
    if (!module) {
        difference = "the name does not start with \"" PREFIX "\"";
        found.fix = "save it with the PeftModel's save_pretrained()";
    } else if (!blueprint_module(job->base, module)) {
        difference = "the base has no such module";
        found.fix = "use the base that it was trained on, and save it from outside torch.compile and other wrappers";
    } else if (!table_get_name(job->ctx, &job->adapted, module)) {
        difference = "adapter_config.json does not target that module";
    }
    weight_groups_note(job->ctx, &job->groups, tensor->name, found,
                       formatted(job->ctx, "silently dropped by PEFT, because %s", difference));
}

static void note_misfit(struct fitting_adapter *job, const struct entry *tensor, const struct slot *slot,
                        struct shape shape)
{
    struct context *ctx = job->ctx;
    int axis = first_other_size(slot->shape, shape), source = axis < 0 ? IS_ONE : slot->axes ? slot->axes[axis] : axis;
    struct finding found = {NO, source == IS_RANK ? "adapter-rank" : "adapter-shape",
                            .old = shape_text(ctx, slot->shape.dims, slot->shape.rank),
                            .new = shape_text(ctx, shape.dims, shape.rank),
                            .fix = "use the base that it was trained on"};
    const char *wanted = formatted(ctx, "%s is wanted", found.old);
    if (source == IS_RANK) {
        wanted = formatted(ctx, "%s is %" PRId64, slot->rank.key, slot->rank.rank);
        found.fix =
            formatted(ctx, "if the tensors are right, set %s to %" PRId64, slot->rank.key, shape.dims[axis].value);
    } else if (source >= 0) {
        const char *keys = keys_text(ctx, keys_behind_size(job->base, slot->weight, source));
        wanted = formatted(ctx, "the base has %s%s%s", dim_text(ctx, slot->shape.dims[axis]), keys ? ", because " : "",
                           keys ? keys : "");
    }
    if (shape.rank == 1 && dim_is(shape.dims[0], 0))
        found.fix = "it was saved while its parts were on other processes; gather them, and save again";
    /* A convolution's groups are not recorded, and they scale this axis. */
    if (axis >= 0 && (!dim_is_static(slot->shape.dims[axis]) || (slot->axes && axis == 1 && shape.rank > 2)))
        found.verdict = UNKNOWN;
    const char *phrase =
        source == IS_RANK ? formatted(ctx, "has rank %" PRId64, shape.dims[axis].value) : size_phrase(ctx, shape, axis);
    weight_groups_note(job->ctx, &job->groups, tensor->name, found, formatted(ctx, "%s, but %s", phrase, wanted));
}

static void place_tensor(struct fitting_adapter *job, const struct entry *tensor)
{
    const char *name = starts_with(tensor->name, PREFIX) ? tensor->name + strlen(PREFIX) : NULL;
    struct slot *slot = name ? table_get_name(job->ctx, &job->by_name, name) : NULL;
    struct shape shape = shape_of_tensor(tensor);
    if (slot && slot->name == slot->weight->name && table_get_name(job->ctx, &job->adapted, module_of(job->ctx, name)))
        slot = NULL;
    if (!slot) {
        note_dropped(job, tensor);
        return;
    }
    slot->filler = tensor;
    if (slot->need == SLOT_EXPECTED)
        table_put_name(job->ctx, &job->trained, slot->weight->name, slot);
    if (shape.rank < 0)
        weight_groups_note(job->ctx, &job->groups, tensor->name, (struct finding){UNKNOWN, "weight-unknown"},
                           "the file gives it no plain shape");
    else if (is_packed(tensor))
        weight_groups_note(job->ctx, &job->groups, tensor->name, (struct finding){UNKNOWN, "weight-unknown"},
                           PACKED_TROUBLE);
    else if (!shape_fits(slot->shape, shape))
        note_misfit(job, tensor, slot, shape);
    else
        job->fit.landed++;
}

static void note_empty_slots(struct fitting_adapter *job)
{
    bool fails = false, starts_random = json_is_false(json_object_get(job->targets.config, "init_lora_weights"));
    for (size_t i = 0; i < job->groups.list.count; i++)
        fails |= job->groups.list.items[i]->first.verdict == NO;
    for (size_t i = 0; i < job->slots.count; i++) {
        const struct slot *slot = job->slots.items[i];
        if (slot->filler || slot->need < SLOT_EXPECTED || table_get_name(job->ctx, &job->by_name, slot->name) != slot)
            continue;
        const char *name = formatted(job->ctx, PREFIX "%s", slot->name);
        bool required = slot->need == SLOT_REQUIRED;
        if (slot->need == SLOT_DISPUTED)
            weight_groups_note(
                job->ctx, &job->groups, name,
                (struct finding){UNKNOWN, "release-unknown",
                                 .fix = "if the release of PEFT that saved it also loads it, waive this"},
                "not in the adapter, which a later PEFT saved; PEFT 0.18 wants it, because it takes any "
                "ending of a name in modules_to_save");
        else if (required || (!fails && (starts_random || table_get_name(job->ctx, &job->trained, slot->weight->name))))
            weight_groups_note(
                job->ctx, &job->groups, name,
                (struct finding){NO, "adapter-missing", .old = shape_text(job->ctx, slot->shape.dims, slot->shape.rank),
                                 .fix = required ? "save the adapter again, or take the module out of modules_to_save"
                                                 : "use the adapter_config.json that it was saved with"},
                required ? "not in the adapter, but modules_to_save or task_type says that the module is saved whole"
                : starts_random
                    ? "not in the adapter, and init_lora_weights is false, so PEFT would add random values"
                    : "not in the adapter, which has other tensors of that module, so PEFT would make up values");
        else if (!fails)
            weight_groups_note(job->ctx, &job->groups, name, (struct finding){YES, "adapter-untrained"},
                               "not needed; target_modules names the module, and PEFT leaves it untrained");
    }
}

static size_t first_of_tied(size_t *others, size_t place)
{
    while (others[place] != place)
        place = others[place] = others[others[place]];
    return place;
}

/* Weights that the base ties are one tensor in memory, so the last to be loaded replaces the others. */
static void note_tied_slots(struct fitting_adapter *job)
{
    const struct blueprint *base = job->base;
    size_t *others = NEW(job->ctx, size_t, base->weights.count);
    const struct entry **fillers = NEW(job->ctx, const struct entry *, base->weights.count);
    for (size_t i = 0; i < base->weights.count; i++)
        others[i] = i;
    FOR_EACH (const struct weight_tie, tie, &base->ties) {
        size_t target = first_of_tied(others, tie->target), source = first_of_tied(others, tie->source);
        others[target] = source;
    }
    for (size_t i = 0; i < job->slots.count; i++) {
        const struct slot *slot = job->slots.items[i];
        if (!slot->filler || slot->need != SLOT_FREE)
            continue;
        const struct entry **first = &fillers[first_of_tied(others, (size_t)(slot->weight - base->weights.items))];
        if (!*first)
            *first = slot->filler;
        else
            weight_groups_note(job->ctx, &job->groups, slot->filler->name,
                               (struct finding){UNKNOWN, "adapter-tied",
                                                .fix = "if it was trained on a base that ties them too, waive this"},
                               formatted(job->ctx,
                                         "loaded into the same weight of the base as %.200s, so one is lost unless "
                                         "they are equal",
                                         (*first)->name));
    }
}

/* ---- The base's class ---- */

/* A template is held to this only if it says of some class that it generates. */
static bool tells_generating(const struct architecture *architecture)
{
    for (size_t i = 0; architecture->is_template && i < architecture->classes.count; i++)
        for (size_t k = 0; k < architecture->classes.items[i]->body.count; k++)
            if (architecture->classes.items[i]->body.items[k]->kind == STATEMENT_GENERATES)
                return true;
    return !architecture->is_template;
}

static void check_task(struct fitting_adapter *job, const struct design *base)
{
    if (is_for_generating(job->targets.config) && !job->base->generates && tells_generating(base->architecture))
        PUSH(job->ctx, &job->fit.findings,
             {NO, "adapter-task", .path = "/config/task_type",
              .reason = formatted(job->ctx, "task_type is %s, but %s does not generate text, so PEFT refuses it",
                                  string_in(job->targets.config, "task_type"), job->fit.class_name),
              .fix = "use the base that it was trained on, or set task_type to null"});
}

/* Loaded as another class than its own, the base may lack weights. Generating uses them all; other tasks may not. */
static void check_other_class(struct fitting_adapter *job, const struct design *base)
{
    struct context *ctx = job->ctx;
    bool generating = is_for_generating(job->targets.config);
    if (!base->tensors && generating && json_array_size(json_object_get(base->config, "architectures")))
        PUSH(ctx, &job->fit.findings,
             {UNKNOWN, "weight-unknown", .path = "/base", .fix = "give a base that has its weights",
              .reason =
                  formatted(ctx, "the base names another class, so it may lack weights of %s", job->fit.class_name)});
    const struct blueprint *drawn = base->tensors ? design_draw(ctx, base, NULL, DATUM_NONE) : NULL;
    if (!drawn || drawn->obstacle.verdict != YES)
        return;
    struct loading loading = load_tensors(drawn, base->tensors);
    struct table brought = {0};
    for (size_t i = 0; i < job->slots.count; i++)
        if (job->slots.items[i]->filler && job->slots.items[i]->need != SLOT_EXPECTED)
            table_put_name(ctx, &brought, job->slots.items[i]->weight->name, job);
    for (size_t i = 0; i < drawn->weights.count; i++) {
        const char *name = drawn->weights.items[i].name;
        if (loading.arrivals[i].kind == ARRIVAL_NONE && !table_get_name(ctx, &brought, name))
            weight_groups_note(
                ctx, &job->groups, name,
                (struct finding){generating ? NO : UNKNOWN, generating ? "weight-missing" : "weight-unknown",
                                 .fix = generating ? "use the base that it was trained on"
                                                   : "if the task does not use it, waive this"},
                formatted(ctx, "in neither the base nor the adapter, so %s makes up values", job->fit.class_name));
    }
}

/* ---- Adapters ---- */

static struct adapter_fit finish(struct fitting_adapter *job)
{
    if (job->targets.unreadable)
        PUSH(
            job->ctx, &job->fit.findings,
            {UNKNOWN, "config-unknown", .path = "/config",
             .reason = formatted(job->ctx, "adapter_config.json has the pattern \"%.120s\", which shaped does not read",
                                 job->targets.unreadable)});
    else
        weight_groups_report(job->ctx, &job->groups, &job->fit.findings);
    return job->fit;
}

static struct adapter_fit check_alone(struct context *ctx, json_t *config, const entry_vector *tensors)
{
    struct fitting_adapter job = {ctx, adapter_targets_of(ctx, config)};
    FOR_EACH (const struct entry, tensor, tensors) {
        struct shape shape = shape_of_tensor(tensor);
        int axis = ends_with(tensor->name, ".lora_B.weight");
        if (!starts_with(tensor->name, PREFIX)) {
            note_dropped(&job, tensor);
        } else if (axis || ends_with(tensor->name, ".lora_A.weight")) {
            struct adapter_rank rank = adapter_rank_of(&job.targets, module_of(ctx, tensor->name + strlen(PREFIX)));
            struct dim dims[] = {axis ? dim_unknown() : dim_of(rank.rank), axis ? dim_of(rank.rank) : dim_unknown()};
            struct slot slot = {.shape = {2, dims}, .axes = (int[]){IS_RANK, IS_RANK}, .rank = rank};
            if (shape.rank >= 0 && shape.rank <= 2 && !shape_fits(slot.shape, shape))
                note_misfit(&job, tensor, &slot, shape);
        }
    }
    return finish(&job);
}

static struct adapter_fit check_on(struct context *ctx, json_t *config, const entry_vector *tensors, struct design base,
                                   bool is_own_class)
{
    struct fitting_adapter job = {ctx, adapter_targets_of(ctx, config), design_plain(ctx, &base)};
    job.fit.class_name = base.model_class ? base.model_class->name : NULL;
    if (job.base->obstacle.verdict != YES) {
        PUSH(ctx, &job.fit.findings, job.base->obstacle);
        return job.fit;
    }
    add_all_slots(&job);
    if (!job.fit.modules && !job.targets.unreadable) {
        PUSH(ctx, &job.fit.findings,
             {NO, "adapter-target", .path = "/config/target_modules", .fix = "use the base that it was trained on",
              .reason = formatted(ctx, "target_modules is %s, which leaves no module of the base to adapt",
                                  datum_text(ctx, datum_of_json(ctx, json_object_get(config, "target_modules"))))});
        return job.fit;
    }
    for (size_t i = 0; i < tensors->count; i++)
        place_tensor(&job, &tensors->items[i]);
    note_empty_slots(&job);
    note_tied_slots(&job);
    check_task(&job, &base);
    if (!is_own_class)
        check_other_class(&job, &base);
    check_weightless_targets(&job.targets, job.base, &job.fit.findings);
    return finish(&job);
}

/* The class that PEFT's Auto classes would load the base as, or NULL. */
static const struct block *class_for_task(json_t *config, const struct architecture *architecture)
{
    static const char *const endings[][2] = {
        {"SEQ_CLS", "ForSequenceClassification"},
        {"TOKEN_CLS", "ForTokenClassification"},
        {"QUESTION_ANS", "ForQuestionAnswering"},
        {"CAUSAL_LM", "ForCausalLM"},
        {"CAUSAL_LM", "LMHeadModel"},
        {"SEQ_2_SEQ_LM", "ForConditionalGeneration"},
        {"FEATURE_EXTRACTION", ""},
    };
    const char *task = string_in(config, "task_type"),
               *named = json_string_value(config_value(config, "auto_mapping.base_model_class"));
    for (size_t row = 0; task && row < COUNT(endings); row++)
        for (size_t i = 0; !strcmp(task, endings[row][0]) && i < architecture->classes.count; i++)
            if (ends_with(architecture->classes.items[i]->name, endings[row][1]))
                return architecture->classes.items[i];
    return named ? architecture_class(architecture, named) : NULL;
}

/* A later release may have settings that change the tensors, and PEFT 0.18 passes over them. */
static void note_unfollowed_settings(struct context *ctx, json_t *config, finding_vector *findings)
{
    for (void *at = json_object_iter(config); at; at = json_object_iter_next(config, at)) {
        const char *key = json_object_iter_key(at);
        if (is_one_of(key, followed_settings) || datum_truth(datum_of_json(ctx, json_object_iter_value(at))) == NO)
            continue;
        PUSH(ctx, findings,
             {UNKNOWN, "config-unknown", .path = formatted(ctx, "/config/%.80s", key),
              .reason = formatted(ctx, "adapter_config.json sets %.80s, which PEFT 0.18 does not have", key),
              .fix = "if it has no say in the adapter's tensors, take it out"});
        return;
    }
}

struct adapter_fit adapter_check(struct context *ctx, json_t *config, const entry_vector *tensors,
                                 const struct design *base)
{
    struct adapter_fit fit = {.findings =
                                  settings_obstacles(ctx, architecture_shared(ctx), config, "lora", "PEFT's LoRA")};
    /* Each line of that part relies on those before it. */
    if (fit.findings.count > 1)
        fit.findings.count = 1;
    if (!fit.findings.count)
        note_unfollowed_settings(ctx, config, &fit.findings);
    if (!fit.findings.count && !tensors->count)
        PUSH(ctx, &fit.findings,
             {NO, "adapter-missing", .path = "/weights", .reason = "the adapter holds no tensors",
              .fix = "save it with the PeftModel's save_pretrained()"});
    if (fit.findings.count)
        return fit;
    if (!base)
        return check_alone(ctx, config, tensors);
    fit = check_on(ctx, config, tensors, *base, true);
    struct design other = *base;
    other.model_class = class_for_task(config, base->architecture);
    if (findings_verdict(&fit.findings) != NO || !other.model_class || other.model_class == base->model_class)
        return fit;
    struct adapter_fit second = check_on(ctx, config, tensors, other, false);
    if (second.landed < fit.landed || (second.landed == fit.landed && findings_verdict(&second.findings) == NO))
        return fit;
    PUSH(ctx, &second.findings,
         {YES, "class-assumed", .path = "/config/task_type",
          .reason = formatted(ctx, "the base is loaded as %s, as the adapter asks", second.class_name)});
    return second;
}
