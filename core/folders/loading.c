/* folders/loading.c: every renaming is applied to a name in turn, then the first conversion that fits it, and then the
 * base model's prefix is put on or taken off. */
#include "folders/loading.h"

#include "folders/conversion.h"
#include "folders/names.h"
#include "tensor/layout.h"

struct loader {
    struct context *ctx;
    const struct blueprint *blueprint;
    struct loading loading;
    VECTOR(struct gathering *) gatherings;
    struct table gathering_by_name;
};

static struct arrival *arrival_of(const struct loader *job, const struct wanted_weight *weight)
{
    return &job->loading.arrivals[weight - job->blueprint->weights.items];
}

/* ---- Names ---- */

/* The text with `put` in place of the bytes from `start` to `end`. */
static const char *spliced(struct context *ctx, const char *text, size_t start, size_t end, const char *put)
{
    struct text out = {.ctx = ctx};
    text_add(&out, text, start);
    text_put(&out, put);
    text_put(&out, text + end);
    return text_end(&out);
}

static const char *replaced(struct context *ctx, const char *text, const char *old, const char *new)
{
    const char *at = strstr(text, old);
    return at ? spliced(ctx, text, (size_t)(at - text), (size_t)(at - text) + strlen(old), new) : text;
}

/* NULL if the conversion does not concern the name. Otherwise it sets which source matched. */
static const char *converted_name(struct loader *job, struct scoped_conversion rule, const char *name, size_t *source)
{
    const char *rest = name;
    if (rule.scope) {
        const char *unprefixed = name_inside(name, job->blueprint->prefix);
        rest = name_inside(unprefixed ? unprefixed : name, rule.scope);
        rest = rest ? rest : name_inside(name, rule.scope);
    }
    struct pattern_match first = {SIZE_MAX}, match;
    for (size_t i = 0; rest && i < rule.conversion->sources.count; i++) {
        if (pattern_find(job->ctx, rule.conversion->sources.items[i], rest, PATTERN_ANYWHERE, &match) &&
            match.start < first.start) {
            first = match;
            *source = i;
        }
    }
    if (first.start == SIZE_MAX)
        return NULL;
    const char *target = rule.conversion->targets.items[0];
    if (strstr(target, "\\1") && first.group_end >= first.group_start)
        target = replaced(job->ctx, target, "\\1",
                          scratch_string(job->ctx, rest + first.group_start, first.group_end - first.group_start));
    /* It is the first place with the matched text that changes, even if the match lies further on. */
    size_t size = first.end - first.start, start = 0, skipped = (size_t)(rest - name);
    while (strncmp(rest + start, rest + first.start, size) != 0)
        start++;
    return spliced(job->ctx, name, skipped + start, skipped + start + size, target);
}

static struct wanted_weight *weight_for(struct loader *job, const char *name)
{
    const char *prefix = job->blueprint->prefix;
    size_t size = strlen(prefix);
    struct wanted_weight *weight =
        starts_with(name, prefix) && name[size] ? blueprint_weight(job->blueprint, name + size + 1) : NULL;
    if (!weight && size && size + strlen(name) < MAX_NAME) {
        char prefixed[MAX_NAME + 2];
        stpcpy(stpcpy(stpcpy(prefixed, prefix), "."), name);
        weight = blueprint_weight(job->blueprint, prefixed);
    }
    return weight ? weight : blueprint_weight(job->blueprint, name);
}

/* ---- Tensors ---- */

struct shape shape_of_tensor(const struct entry *tensor)
{
    bool known = tensor->type->kind == KIND_TENSOR && tensor_is_static(&tensor->type->tensor);
    return known ? (struct shape){tensor->type->tensor.rank, tensor->type->tensor.shape} : (struct shape){-1};
}

bool is_packed(const struct entry *tensor)
{
    return dtype_bits(tensor->type->tensor.dtype) % 8;
}

int first_other_size(struct shape wanted, struct shape found)
{
    for (int axis = 0; axis < found.rank && wanted.rank == found.rank && found.dims; axis++)
        if (!dim_same(wanted.dims[axis], found.dims[axis]) && !dim_is_unknown(wanted.dims[axis]))
            return axis;
    return -1;
}

static void gather(struct loader *job, struct wanted_weight *weight, const struct weight_conversion *conversion,
                   size_t source, const struct entry *tensor)
{
    struct gathering *gathering = table_get_name(job->ctx, &job->gathering_by_name, weight->name);
    if (!gathering) {
        gathering = NEW(job->ctx, struct gathering, 1);
        *gathering = (struct gathering){conversion, weight, NEW(job->ctx, entry_list, conversion->sources.count)};
        table_put_name(job->ctx, &job->gathering_by_name, weight->name, gathering);
        PUSH(job->ctx, &job->gatherings, gathering);
    }
    if (gathering->conversion == conversion)
        PUSH(job->ctx, &gathering->sources[source], tensor);
}

static void place_tensor(struct loader *job, const struct entry *tensor)
{
    const struct weight_conversion *merging = NULL;
    const char *name = tensor->name;
    size_t source = 0;
    for (int with_steps = 0; with_steps < 2; with_steps++) {
        for (size_t i = 0; i < job->blueprint->conversions.count && !merging; i++) {
            struct scoped_conversion rule = job->blueprint->conversions.items[i];
            const char *next =
                !rule.conversion->steps.count == !with_steps ? converted_name(job, rule, name, &source) : NULL;
            merging = next && with_steps ? rule.conversion : NULL;
            name = next ? next : name;
        }
    }
    struct wanted_weight *weight = weight_for(job, name);
    if (!weight && blueprint_weight(job->blueprint, tensor->name)) {
        weight = weight_for(job, tensor->name);
        merging = NULL;
    }
    struct arrival *arrival = weight ? arrival_of(job, weight) : NULL;
    if (!weight) {
        if (!patterns_find(job->ctx, &job->blueprint->ignored, name))
            PUSH(job->ctx, &job->loading.unused, tensor);
    } else if (shape_of_tensor(tensor).rank < 0) {
        *arrival = (struct arrival){ARRIVAL_UNKNOWN, .source = tensor, .trouble = "the file gives it no plain shape"};
    } else if (is_packed(tensor) && !job->blueprint->evaluator.architecture->is_template) {
        *arrival = (struct arrival){ARRIVAL_UNKNOWN, .source = tensor, .trouble = PACKED_TROUBLE};
    } else if (merging) {
        gather(job, weight, merging, source, tensor);
    } else if (arrival->kind == ARRIVAL_NONE) {
        *arrival = (struct arrival){ARRIVAL_LOADED, shape_of_tensor(tensor), tensor, 1};
    } else if (arrival->kind == ARRIVAL_LOADED && !shape_fits(arrival->shape, shape_of_tensor(tensor))) {
        arrival->kind = ARRIVAL_UNKNOWN;
        arrival->trouble = formatted(job->ctx, "%s has another shape, and loads into the same weight", tensor->name);
    }
}

/* ---- Tensors that are merged or cut ---- */

static void finish_gathering(struct loader *job, const struct gathering *gathering)
{
    const struct weight_conversion *conversion = gathering->conversion;
    const entry_list *first = gathering->sources;
    while (!first->count)
        first++;
    bool followed = true;
    for (size_t i = 0; i < conversion->steps.count; i++)
        followed &= conversion->steps.items[i].kind != STEP_UNKNOWN;
    made_vector pieces = {0};
    const char *trouble =
        followed ? convert_shapes(job->ctx, gathering, &pieces) : "it is converted in a way that is not recorded";
    for (size_t i = 0; i < conversion->targets.count && (trouble || i < pieces.count); i++) {
        const struct wanted_weight *weight =
            blueprint_weight(job->blueprint, replaced(job->ctx, gathering->weight->name, conversion->targets.items[0],
                                                      conversion->targets.items[i]));
        if (!weight)
            continue;
        struct arrival *arrival = arrival_of(job, weight);
        if (arrival->kind != ARRIVAL_NONE)
            *arrival = (struct arrival){
                ARRIVAL_UNKNOWN, .source = arrival->source,
                .trouble = formatted(job->ctx, "%s loads into the same weight", first->items[0]->name)};
        else if (trouble)
            *arrival = (struct arrival){followed ? ARRIVAL_FAILED : ARRIVAL_UNKNOWN, .source = first->items[0],
                                        .trouble = trouble};
        else
            *arrival = (struct arrival){ARRIVAL_LOADED, pieces.items[i].shape, pieces.items[i].first,
                                        pieces.items[i].count, true};
    }
}

/* ---- Weights that get no tensor of their own ---- */

static bool has_tensor(const struct arrival *arrival)
{
    return arrival->source;
}

/* Either end of a tie serves for the other, so a source may get its tensor from one target and pass it to another. */
static void share_tied(struct loader *job)
{
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < job->blueprint->ties.count; i++) {
            struct arrival *a = &job->loading.arrivals[job->blueprint->ties.items[i].target],
                           *b = &job->loading.arrivals[job->blueprint->ties.items[i].source];
            if (has_tensor(a) == has_tensor(b))
                continue;
            struct arrival *lacking = has_tensor(a) ? b : a;
            *lacking = has_tensor(a) ? *a : *b;
            lacking->kind = ARRIVAL_TIED;
        }
    }
}

struct loading load_tensors(const struct blueprint *blueprint, const entry_vector *tensors)
{
    struct context *ctx = blueprint->evaluator.ctx;
    struct loader job = {ctx, blueprint, {NEW(ctx, struct arrival, blueprint->weights.count)}};
    for (size_t i = 0; i < tensors->count; i++)
        place_tensor(&job, &tensors->items[i]);
    for (size_t i = 0; i < job.gatherings.count; i++)
        finish_gathering(&job, job.gatherings.items[i]);
    share_tied(&job);
    for (size_t i = 0; i < blueprint->weights.count; i++) {
        const struct wanted_weight *weight = &blueprint->weights.items[i];
        if (weight->dropped ||
            (!job.loading.arrivals[i].kind && patterns_find(ctx, &blueprint->optional, weight->name)))
            job.loading.arrivals[i].kind = ARRIVAL_EXCUSED;
    }
    return job.loading;
}
