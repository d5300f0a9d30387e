/* ops/torch/functionalized.c: auto_functionalized, which calls an operator on copies of the tensors that it writes to.
 *
 * Its results are the operator's own, or one None, and then the copies. The call is checked as a small subgraph. */
#include "ops/torch/torch.h"

struct call {
    struct step *step;
    struct graph graph;                  /* its inputs are the copies */
    VECTOR(const struct value *) copies; /* a None among them stays None */
    VECTOR(struct argument) keywords;    /* of the operator */
};

static const char *operator_argument(struct step *step)
{
    const struct value *op = argument(step, 0);
    EXPECT(step, op->kind == VALUE_STRING, "%A must name an operator, but is %V", 0, op);
    return op->string + (strncmp(op->string, "torch.ops.", 10) ? 0 : 10);
}

/* Makes a copy an input of the subgraph, under the name of its source. */
static struct argument add_copy(struct call *call, const struct argument *source, const struct value *value)
{
    struct step *step = call->step;
    EXPECT(step, value->kind == VALUE_TENSOR || value->kind == VALUE_NONE,
           "only a tensor can be written to, and not %V", value);
    struct variable *input = variable_unlisted(step->ctx, source->variable ? source->variable->name : "copy");
    PUSH(step->ctx, &call->graph.inputs, input);
    PUSH(step->ctx, &call->copies, value->kind == VALUE_TENSOR ? emit_tensor(step, value->tensor) : value);
    step->outputs.count = 0;
    return (struct argument){.variable = input};
}

/* The same for the keyword at `index`, which may be a list. */
static struct argument add_copies(struct call *call, size_t index)
{
    const struct argument *source = &call->step->node->named[index];
    const struct value *value = call->step->named[index];
    if (value->kind != VALUE_LIST)
        return add_copy(call, source, value);
    struct argument *items = NEW(call->step->ctx, struct argument, value->count);
    for (size_t i = 0; i < value->count; i++)
        items[i] = add_copy(call, i < source->count ? &source->items[i] : source, value->items[i]);
    return (struct argument){.count = value->count, .items = items};
}

static void add_keyword(struct call *call, const char *name, struct argument argument)
{
    argument.name = name;
    PUSH(call->step->ctx, &call->keywords, argument);
}

static void run(struct call *call)
{
    struct step *step = call->step;
    const struct node *outer = step->node;
    EXPECT(step, outer->output_count > call->copies.count, "it gives at least %zu outputs, but the node names %zu",
           call->copies.count + 1, outer->output_count);
    size_t count = outer->output_count - call->copies.count;
    struct variable **results = NEW(step->ctx, struct variable *, count);
    for (size_t i = 0; i < count; i++)
        if (outer->outputs[i])
            PUSH(step->ctx, &call->graph.outputs, results[i] = variable_unlisted(step->ctx, outer->outputs[i]->name));
    PUSH(step->ctx, &call->graph.nodes,
         {.op = operator_argument(step),
          .label = node_name(outer),
          .named_count = call->keywords.count,
          .named = call->keywords.items,
          .output_count = count,
          .outputs = results});
    const struct graph *graph = scratch_copy(step->ctx, &call->graph, sizeof call->graph);
    const struct value *const *values = walk_subgraph(step, graph, call->copies.items, call->copies.count, RUNS);
    for (size_t i = 0; i < count; i++)
        emit(step, results[i] ? *values++ : &value_none);
    for (size_t i = 0; i < call->copies.count; i++)
        emit(step, call->copies.items[i]);
}

/* ---- The first version: the operator's signature says what is written to ---- */

static size_t keyword_position(const struct step *step, const char *name)
{
    size_t index = 0;
    spend(step->ctx, (int64_t)step->node->named_count);
    while (index < step->node->named_count && strcmp(step->node->named[index].name, name) != 0)
        index++;
    return index;
}

void torch_functionalized(struct step *step)
{
    struct call call = {step};
    const struct node *node = step->node;
    const char *op = operator_argument(step);
    const struct operation *operation = operation_of(step, &(struct node){.op = op});
    const struct signature *signature = operation ? operation->signature : NULL;
    call.keywords.items = scratch_copy(step->ctx, node->named, node->named_count * sizeof *node->named);
    call.keywords.count = call.keywords.capacity = node->named_count;
    bool writes = false;
    for (size_t i = 0; signature && i < signature->parameter_count; i++) {
        const struct parameter *parameter = &signature->parameters[i];
        size_t index = keyword_position(step, parameter->name);
        writes |= parameter->writes;
        if (!parameter->writes || index == node->named_count)
            continue;
        call.keywords.items[index] = add_copies(&call, index);
        call.keywords.items[index].name = parameter->name;
    }
    if (operation && !writes)
        cannot_tell(step, "the declaration of %s does not say what it writes to; put (a!) after the type of each", op);
    run(&call);
}

/* ---- The second: keywords such as `_cache_slice_dim` say how to view a copy of one of `_all_bases` ---- */

/* A view applies if its last key is among the keywords. The last row is for an `out` argument, which has no base. */
static const struct view {
    const char *op;
    bool has_base;
    const char *keys[4];
} views[] = {
    {"aten.slice.Tensor", true, {"slice_dim", "slice_start", "slice_end"}},
    {"aten.as_strided.default", true, {"size", "stride", "storage_offset"}},
    {"aten.empty_strided.default", false, {"size", "stride", "dtype", "device"}},
};

/* The keyword `_PREFIX_KEY`, or NULL. */
static const struct argument *described(const struct step *step, const char *prefix, const char *key)
{
    size_t index = keyword_position(step, formatted(step->ctx, "_%s_%s", prefix, key));
    return index < step->node->named_count ? &step->node->named[index] : NULL;
}

/* Refuses a keyword that is no number below `limit`. */
static size_t described_count(struct step *step, const struct argument *keyword, size_t limit)
{
    const struct value *value = step->named[keyword - step->node->named];
    EXPECT(step, value->kind == VALUE_INT && dim_is_static(value->integer) && (uint64_t)value->integer.value < limit,
           "%s must be a number below %zu, but is %V", keyword->name, limit, value);
    return (size_t)value->integer.value;
}

static bool is_none(const struct argument *keyword)
{
    return keyword->constant && keyword->constant->kind == VALUE_NONE;
}

static struct argument add_view(struct call *call, const struct view *view, const char *prefix, struct argument base)
{
    struct context *ctx = call->step->ctx;
    VECTOR(struct argument) arguments = {0};
    if (view->has_base)
        PUSH(ctx, &arguments, base);
    for (size_t i = 0; i < COUNT(view->keys) && view->keys[i]; i++) {
        const struct argument *keyword = described(call->step, prefix, view->keys[i]);
        EXPECT(call->step, keyword, "_%s_%s is missing", prefix, view->keys[i]);
        PUSH(ctx, &arguments, *keyword);
        arguments.items[arguments.count - 1].name = view->has_base || i < 2 ? NULL : view->keys[i];
    }
    size_t positional = view->has_base ? arguments.count : 2;
    struct variable *result = variable_unlisted(ctx, formatted(ctx, "%s.%s", node_name(call->step->node), prefix));
    PUSH(ctx, &call->graph.nodes,
         {.op = view->op,
          .argument_count = positional,
          .named_count = arguments.count - positional,
          .arguments = arguments.items,
          .named = arguments.items + positional,
          .output_count = 1,
          .outputs = scratch_copy(ctx, &result, sizeof result)});
    return (struct argument){.variable = result};
}

/* The tensor that the keywords with this prefix describe. */
static struct argument written_tensor(struct call *call, const char *prefix)
{
    struct step *step = call->step;
    const struct argument *index = described(step, prefix, "base_index");
    if (!index)
        return add_view(call, &views[2], prefix, (struct argument){0});
    if (is_none(index))
        return *index;
    struct argument base = {.variable =
                                call->graph.inputs.items[described_count(step, index, call->graph.inputs.count)]};
    for (const struct view *view = views; view->has_base; view++)
        if (described(step, prefix, view->keys[2]))
            return add_view(call, view, prefix, base);
    return base;
}

static struct argument written_list(struct call *call, const char *name, const struct argument *length)
{
    struct step *step = call->step;
    if (is_none(length))
        return *length;
    size_t count = described_count(step, length, step->node->named_count);
    struct argument *items = NEW(step->ctx, struct argument, count);
    for (size_t i = 0; i < count; i++) {
        items[i] = written_tensor(call, formatted(step->ctx, "%s_%zu", name, i));
        items[i].name = NULL;
    }
    return (struct argument){.count = count, .items = items};
}

/* "cache" for the keyword `_cache_SUFFIX`; NULL for any other. */
static const char *prefix_before(struct context *ctx, const char *keyword, const char *suffix)
{
    size_t size = strlen(keyword), tail = strlen(suffix);
    return keyword[0] == '_' && size > tail + 1 && !strcmp(keyword + size - tail, suffix)
               ? scratch_string(ctx, keyword + 1, size - tail - 1)
               : NULL;
}

/* Whether a prefix such as "totals_1" is that of an item in a list. */
static bool is_item(const struct step *step, const char *prefix)
{
    const char *last = strrchr(prefix, '_');
    return last && last[1] && !last[1 + strspn(last + 1, "0123456789")] &&
           described(step, scratch_string(step->ctx, prefix, (size_t)(last - prefix)), "length");
}

void torch_functionalized_views(struct step *step)
{
    struct context *ctx = step->ctx;
    struct call call = {step};
    const struct node *node = step->node;
    size_t bases = keyword_position(step, "_all_bases");
    if (bases < node->named_count)
        add_copies(&call, bases);
    for (const struct argument *keyword = node->named; keyword < node->named + node->named_count; keyword++) {
        const char *list = prefix_before(ctx, keyword->name, "_length"),
                   *tensor = prefix_before(ctx, keyword->name, "_base_index");
        tensor = tensor ? tensor : prefix_before(ctx, keyword->name, "_dtype");
        if (list)
            add_keyword(&call, list, written_list(&call, list, keyword));
        else if (tensor && !is_item(step, tensor))
            add_keyword(&call, tensor, written_tensor(&call, tensor));
        else if (keyword->name[0] != '_')
            add_keyword(&call, keyword->name, *keyword);
    }
    run(&call);
}
