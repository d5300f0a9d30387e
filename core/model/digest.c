/* model/digest.c: a hash of all in a graph that can decide whether it runs and what shapes come out.
 *
 * That is its operators, attributes and wiring, the types of its weights, its integer constants and its guards. Names
 * within it do not count, nor declared types. Floats count only where they reach an operator that makes sizes of them,
 * or for a buffer where integers are made of it without data, so a model that is trained again keeps its digest. Saved
 * interfaces hold digests: to change the recipe is to lose only their shortcut. */
#include "model/behaviour.h"

#include "base/text.h"
#include "graph/stored.h"
#include "types/map.h"
#include "types/print.h"

#include <inttypes.h>
#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Some of the job's `unread`, from `first` to before `end`. */
struct span {
    size_t first, end;
};

/* What is known of a variable, or of all that a node reads. */
struct trace {
    int64_t ordinal;
    uint64_t numbers;   /* a hash of the constants that went into it and are not yet in the digest */
    bool is_data;       /* so it decides no size */
    bool has_data;      /* data surely went into its elements */
    struct span unread; /* it covers the weights that went into it */
};

struct digesting {
    struct context *ctx;
    const struct operator_set *operators;
    const variable_vector *states;
    struct text bytes;
    struct table traces;
    struct table records; /* those of values that are in the digest; many may have the whole file for theirs */
    VECTOR(const struct unread_elements *) unread; /* each is NULL once it is in the digest */
    bool floats_decide;
    bool is_fitted; /* the node being added has weights for attributes */
};

static void add_number(struct digesting *job, int64_t number)
{
    text_int(&job->bytes, number);
    text_char(&job->bytes, ' ');
}

static void add_text(struct digesting *job, const char *text)
{
    text_add(&job->bytes, text ? text : "", text ? strlen(text) + 1 : 1);
}

static uint64_t mixed(uint64_t hash, uint64_t more)
{
    return more ? XXH3_64bits_withSeed(&more, sizeof more, hash) : hash;
}

static uint64_t bits_of(double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

static uint64_t hash_of(struct context *ctx, const struct source *source)
{
    enum { PIECE = 1 << 16 };
    char *piece = scratch(ctx, source->size < PIECE ? (size_t)source->size : PIECE);
    uint64_t hash = 0;
    for (uint64_t at = 0; at < source->size; at += PIECE) {
        size_t size = source->size - at < PIECE ? (size_t)(source->size - at) : PIECE;
        source_fill(ctx, source, at, piece, size);
        hash = XXH3_64bits_withSeed(piece, size, hash);
    }
    return hash;
}

static bool counts_always(const struct value *value)
{
    enum dtype dtype = value->tensor.dtype;
    return dtype == DTYPE_INT64 || dtype == DTYPE_INT32 || dtype == DTYPE_BOOL;
}

static struct trace add_tensor(struct digesting *job, const struct value *value)
{
    struct trace trace = {.is_data = !value_is_followed(value)};
    add_text(job, tensor_text(job->ctx, &value->tensor));
    const struct dim *integers = value->integers;
    const struct real *reals = value->reals;
    for (int i = 0; (integers || reals) && i < contents_count(&value->tensor); i++) {
        if (integers && counts_always(value))
            add_number(job, integers[i].value);
        else
            trace.numbers = mixed(trace.numbers + 1, reals ? bits_of(reals[i].factor) : (uint64_t)integers[i].value);
    }
    if (value->record && !table_put(job->ctx, &job->records, &value->record, sizeof value->record, value))
        add_number(job, (int64_t)hash_of(job->ctx, value->record));
    if (value->positions) {
        add_number(job, value->positions->least.value);
        add_number(job, value->positions->most.value);
        add_number(job, value->positions->stride);
        add_number(job, (int64_t)value->positions->fingerprint);
    }
    return trace;
}

/* Of floats, it counts only which are NaN, since those part the sets of a tree ensemble. */
static void add_stored(struct digesting *job, const struct stored_list *list, bool with_items)
{
    struct scratch_mark mark = scratch_mark(job->ctx);
    struct stored_cursor *cursor = with_items ? list->open(job->ctx, list) : NULL;
    uint64_t hash = list->kind;
    for (struct stored_item item; cursor && cursor->next(cursor, &item);) {
        int64_t number = list->kind == VALUE_FLOAT ? isnan(item.real) != 0 : item.integer;
        hash = list->kind == VALUE_STRING ? XXH3_64bits_withSeed(item.string.bytes, item.string.size, hash)
                                          : XXH3_64bits_withSeed(&number, sizeof number, hash);
    }
    scratch_rewind(job->ctx, mark);
    add_number(job, (int64_t)list->count);
    add_number(job, (int64_t)hash);
}

static struct span covering(struct span a, struct span b)
{
    if (!a.end || !b.end)
        return a.end ? a : b;
    return (struct span){a.first < b.first ? a.first : b.first, a.end > b.end ? a.end : b.end};
}

static void add_unread(struct digesting *job, struct span span)
{
    spend(job->ctx, (int64_t)(span.end - span.first) / 8);
    for (size_t i = span.first; i < span.end; i++) {
        const struct unread_elements *elements = job->unread.items[i];
        if (!elements)
            continue;
        add_text(job, elements->place);
        add_number(job, (int64_t)hash_of(job->ctx, elements->record));
        job->unread.items[i] = NULL;
    }
}

static void add_graph(struct digesting *job, const struct graph *graph);

static struct trace add_value(struct digesting *job, const struct value *value)
{
    add_number(job, value->kind == VALUE_LIST ? -(int64_t)value->count : (int64_t)(value->kind == VALUE_GRAPH));
    if (value->stored && value->kind != VALUE_LIST)
        add_stored(job, value->stored, value->kind == VALUE_TENSOR || value->stored->kind != VALUE_FLOAT);
    if (value->kind == VALUE_TENSOR)
        return add_tensor(job, value);
    if (value->kind == VALUE_SEQUENCE && value->stored)
        return (struct trace){0};
    if (value->kind == VALUE_GRAPH)
        add_graph(job, value->graph);
    else if (value->kind == VALUE_LIST)
        for (size_t i = 0; i < value->count; i++)
            add_value(job, value->items[i]);
    else if (value->kind == VALUE_FLOAT)
        add_number(job, job->is_fitted ? 0 : (int64_t)bits_of(value->real.factor));
    else if (value->kind == VALUE_INT)
        add_number(job, value->integer.value);
    else if (value->kind == VALUE_MEMORY_FORMAT)
        add_number(job, value->memory_format);
    else
        add_text(job, value->kind == VALUE_STRING ? value->string : value_text(job->ctx, value));
    return (struct trace){0};
}

static struct trace *define(struct digesting *job, struct variable *const *variable, struct trace trace)
{
    trace.ordinal = job->traces.count;
    struct trace *kept = scratch_copy(job->ctx, &trace, sizeof trace);
    table_put(job->ctx, &job->traces, variable, sizeof *variable, kept);
    return kept;
}

/* A weight gets its number where it is first read, so the order in which a file stores them does not count. */
static struct trace add_variable(struct digesting *job, struct variable *const *variable)
{
    const struct trace *trace = table_get(job->ctx, &job->traces, variable, sizeof *variable);
    const struct value *stored = (*variable)->stored ? (*variable)->stored : &value_unknown;
    if (!trace) {
        struct trace first = add_value(job, stored);
        first.has_data = stored->kind == VALUE_TENSOR && first.is_data && !stored->computed;
        if ((*variable)->unread) {
            PUSH(job->ctx, &job->unread, (*variable)->unread);
            first.unread = (struct span){job->unread.count - 1, job->unread.count};
        }
        if (stored->kind == VALUE_TENSOR && dtype_category(stored->tensor.dtype) < CATEGORY_FLOAT)
            add_unread(job, first.unread);
        trace = define(job, variable, first);
    }
    add_number(job, trace->ordinal);
    return *trace;
}

static void add_arguments(struct digesting *job, const struct argument *arguments, size_t count, bool sizing,
                          struct trace *all)
{
    add_number(job, (int64_t)count);
    spend(job->ctx, (int64_t)count);
    for (size_t i = 0; i < count; i++) {
        const struct argument *argument = &arguments[i];
        struct trace trace = {0};
        add_text(job, argument->name);
        text_char(&job->bytes, (char)(argument->variable ? 'v' : argument->constant ? 'c' : 'l'));
        if (argument->variable)
            trace = add_variable(job, &argument->variable);
        else if (argument->constant)
            trace = add_value(job, argument->constant);
        else
            add_arguments(job, argument->items, argument->count, sizing, all);
        if (sizing && trace.numbers) {
            add_number(job, (int64_t)trace.numbers);
            job->floats_decide = true;
        }
        all->numbers = mixed(all->numbers, trace.numbers);
        all->is_data |= trace.is_data;
        all->has_data |= trace.has_data;
        all->unread = covering(all->unread, trace.unread);
    }
}

/* Whether all that it makes is floats, and new: what is written in place shows under other names too. */
static bool makes_only_floats(const struct node *node)
{
    bool floats = !strstr(node->op, "_.");
    for (size_t i = 0; i < node->named_count + node->argument_count; i++)
        floats &= !argument_graph(i < node->named_count ? &node->named[i] : &node->arguments[i - node->named_count]);
    for (size_t i = 0; i < node->output_count; i++) {
        const struct type *type = node->outputs[i] ? node->outputs[i]->declared : NULL;
        floats &= type && type->kind == KIND_TENSOR && dtype_category(type->tensor.dtype) >= CATEGORY_FLOAT;
    }
    return floats;
}

static void add_node(struct digesting *job, const struct node *node)
{
    enum element_use use = job->operators->element_use ? job->operators->element_use(node) : USES_AS_DATA;
    for (size_t i = 0; i < node->named_count; i++)
        use = argument_graph(&node->named[i]) ? USES_AS_SIZES : use;
    struct trace read = {0};
    add_text(job, node->domain);
    add_text(job, node->op);
    add_text(job, node->flaw);
    add_number(job, node->version);
    add_arguments(job, node->arguments, node->argument_count, use == USES_AS_SIZES, &read);
    job->is_fitted = use == USES_AS_FITTED;
    add_arguments(job, node->named, node->named_count, use == USES_AS_SIZES, &read);
    job->is_fitted = false;
    read.has_data &= !(job->operators->may_ignore_data && job->operators->may_ignore_data(node));
    if (read.has_data)
        read.unread = (struct span){0};
    if (read.unread.end && !makes_only_floats(node))
        add_unread(job, read.unread);
    if (use == USES_SHAPES_ONLY || read.is_data) {
        read.numbers = 0;
        read.is_data = use != USES_SHAPES_ONLY;
    }
    for (size_t i = 0; i < node->output_count; i++)
        add_number(job, node->outputs[i] ? define(job, &node->outputs[i], read)->ordinal : -1);
}

/* A subgraph's inputs may well be sizes, and its outputs may become some. */
static void add_graph(struct digesting *job, const struct graph *graph)
{
    bool outermost = !job->traces.count;
    descend(job->ctx);
    for (size_t i = 0; i < graph->weights.count; i++)
        if (!graph->weights.items[i]->stored)
            graph->weights.items[i]->stored = graph->weights.items[i]->value;
    add_number(job, (int64_t)graph->inputs.count);
    for (size_t i = 0; i < graph->inputs.count; i++) {
        const struct type *type = graph->inputs.items[i]->declared;
        bool is_scalar = type && type->kind == KIND_TENSOR && contents_count(&type->tensor) == 1;
        bool is_data = outermost && !is_scalar;
        define(job, &graph->inputs.items[i],
               (struct trace){.is_data = is_data, .has_data = is_data && type && type->kind == KIND_TENSOR});
    }
    for (size_t i = 0; outermost && i < job->states->count; i++)
        define(job, &job->states->items[i], (struct trace){.is_data = true});
    for (size_t i = 0; i < graph->nodes.count; i++)
        add_node(job, &graph->nodes.items[i]);
    add_number(job, (int64_t)graph->outputs.count);
    for (size_t i = 0; i < graph->outputs.count; i++) {
        uint64_t numbers = add_variable(job, &graph->outputs.items[i]).numbers;
        add_number(job, outermost ? 0 : (int64_t)numbers);
    }
    ascend(job->ctx);
}

/* A dim_lookup that calls each open name by its place. */
static struct dim by_place(struct context *ctx, struct dim symbol, void *opening)
{
    const struct open_name *name = opening_named(ctx, opening, dim_name(symbol));
    const char *place = name ? formatted(ctx, "_%zu_%d", name->input, name->axis + 1) : NULL;
    return place ? dim_symbol(ctx, place, strlen(place), RANGE_DEFAULT) : symbol;
}

/* A guard's names mean what the inputs' types make of them. */
static void add_guards(struct digesting *job, const struct program *program, const struct opening *opening)
{
    for (size_t i = 0; i < program->guards.count; i++)
        add_text(job, guard_renamed(job->ctx, program->guards.items[i], by_place, (void *)opening));
    for (size_t i = 0; program->guards.count && i < opening->inputs.count; i++) {
        const struct type *type = type_substitute(job->ctx, opening->inputs.items[i].type, by_place, (void *)opening);
        add_text(job, type ? brief_text(job->ctx, type) : NULL);
    }
}

const char *model_digest(struct context *ctx, struct model *model)
{
    const struct program *program = model->digest ? NULL : model_program(ctx, model);
    if (!program)
        return model->digest;
    struct digesting job = {ctx, program->operators, &program->states, {.ctx = ctx}};
    for (size_t i = 0; i < program->defaults.count; i++)
        program->defaults.items[i].variable->stored = program->defaults.items[i].value;
    add_graph(&job, &program->graph);
    for (size_t i = 0; i < program->states.count; i++)
        add_text(&job, type_text(ctx, program->states.items[i]->declared));
    if (program->beyond)
        add_number(&job, (int64_t)hash_of(ctx, program->beyond));
    add_guards(&job, program, model_opening(ctx, model));
    for (size_t i = 0; i < program->flaws.count; i++)
        add_text(&job, program->flaws.items[i]);
    for (size_t i = 0; i < program->defaults.count; i++) {
        const struct value *fallback = program->defaults.items[i].value;
        add_variable(&job, &program->defaults.items[i].variable);
        model->interface.overridable.items[i].decides_sizes =
            value_is_followed(fallback) && (counts_always(fallback) || job.floats_decide);
    }
    XXH128_hash_t hash = XXH3_128bits(text_end(&job.bytes), job.bytes.size);
    return model->digest = formatted(ctx, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}
