/* graph/declared.c: operators that a user declares by a signature with named dimensions. */
#include "graph/walker.h"
#include "types/match.h"

/* ---- Applying ---- */

/* Formal types and what they are held against. */
struct pairs {
    VECTOR(const struct type *) formals, actuals;
    VECTOR(int) parameters;
};

static void add_pair(struct context *ctx, struct pairs *pairs, const struct type *formal, const struct type *actual,
                     size_t parameter)
{
    PUSH(ctx, &pairs->formals, formal);
    PUSH(ctx, &pairs->actuals, actual);
    PUSH(ctx, &pairs->parameters, (int)parameter);
}

static const struct type *vector_type(struct context *ctx, struct dim length)
{
    return type_tensor(ctx, &(struct tensor){.rank = 1, .shape = &length});
}

/* A tensor keeps its fresh sizes, so that the result stays tied to them. Each item of a list fits by itself. */
static void pair_value(struct context *ctx, struct pairs *pairs, const struct type *formal, const struct value *value,
                       size_t parameter)
{
    const struct tensor *tensor = &value->tensor;
    if (value->kind == VALUE_TENSOR) {
        struct tensor bare = {tensor->dtype, tensor->rank, tensor->shape, tensor->strides, .device = tensor->device};
        add_pair(ctx, pairs, formal, type_tensor(ctx, &bare), parameter);
    } else if (value->kind == VALUE_LIST && formal->kind == KIND_LIST && formal->parts[0]->kind == KIND_TENSOR) {
        for (size_t i = 0; i < value->count; i++)
            pair_value(ctx, pairs, formal->parts[0], value->items[i], parameter);
    } else {
        add_pair(ctx, pairs, formal, value_type(ctx, value), parameter);
    }
}

static struct pairs pair_arguments(struct step *step)
{
    struct context *ctx = step->ctx;
    const dim_vector *names = step->operation->row;
    struct pairs pairs = {0};
    for (size_t i = 0; i < step->count; i++) {
        const struct parameter *parameter = &step->operation->signature->parameters[i];
        const struct value *value = step->arguments[i];
        if (value->kind == VALUE_NONE)
            continue;
        if (parameter->type->traits & (HAS_SHAPES | HAS_VARIABLES))
            pair_value(ctx, &pairs, parameter->type, value, i);
        spend(ctx, (int64_t)names->count);
        for (size_t j = 0; value->kind == VALUE_INT && j < names->count; j++) {
            if (strcmp(dim_name(names->items[j]), parameter->name) != 0)
                continue;
            need_that(step, value->integer, AT_LEAST, dim_of(0), "%A is a size, but is %D", (int)i, value->integer);
            add_pair(ctx, &pairs, vector_type(ctx, names->items[j]), vector_type(ctx, value->integer), i);
        }
    }
    return pairs;
}

static void emit_result(struct step *step, const struct value *value, const char *device)
{
    if (value->kind == VALUE_LIST) {
        for (size_t i = 0; i < value->count; i++)
            emit_result(step, value->items[i], device);
    } else if (value->kind == VALUE_TENSOR) {
        struct tensor tensor =
            (step->walk->program->operators->strided ? value_laid_out(step->ctx, value) : value)->tensor;
        tensor.device = tensor.device ? tensor.device : device;
        emit_tensor(step, tensor);
    } else if (value->kind == VALUE_SEQUENCE && step->walk->program->operators->strided && step->node->output_count) {
        cannot_tell(step, "its declaration does not say how many tensors it returns");
    } else if (value->kind != VALUE_NONE) {
        emit(step, value);
    }
}

static void apply_declared(struct step *step)
{
    struct context *ctx = step->ctx;
    const struct signature *signature = step->operation->signature;
    struct pairs pairs = pair_arguments(step);
    count_products(step, &(struct tensor){0}, dim_unknown());
    struct match match;
    struct why why = {0};
    enum truth fit = match_types(ctx, pairs.formals.items, pairs.actuals.items, pairs.formals.count, &match, &why);
    if (fit == NO && match.culprit < pairs.parameters.count)
        refuse(step, "%A does not fit the declaration: %s", pairs.parameters.items[match.culprit],
               why_reason(ctx, &why));
    for (size_t i = 0; i < match.requirements.list.count; i++) {
        const struct condition *condition = &match.requirements.list.items[i].condition;
        need(step, *condition, "the declaration needs %s", condition_text(ctx, condition));
    }
    if (match.requirements.assumed)
        assume(step, "what is not known of the arguments fits the declaration");

    const char *device =
        step->count && step->arguments[0]->kind == VALUE_TENSOR ? step->arguments[0]->tensor.device : NULL;
    for (size_t i = 0; i < signature->return_count; i++) {
        const struct type *result = match_fill(ctx, &match, signature->returns[i].type);
        if (!result || result->kind == KIND_ANY)
            cannot_tell(step, "its declaration leaves the type of a result open");
        emit_result(step, value_of_type(ctx, result), device);
    }
}

/* ---- Finding ---- */

/* "mylib::fused" and "torch.ops.mylib.fused" are both "mylib.fused". */
static char *dotted(struct context *ctx, const char *name)
{
    struct text out = {.ctx = ctx};
    for (name += strncmp(name, "torch.ops.", 10) ? 0 : 10; *name; name++) {
        bool colons = name[0] == ':' && name[1] == ':';
        text_add(&out, colons ? "." : name, 1);
        name += colons;
    }
    return text_end(&out);
}

/* A dim_lookup that changes nothing. */
static struct dim collect_names(struct context *ctx, struct dim dim, void *names)
{
    spend(ctx, (int64_t)((dim_vector *)names)->count);
    if (!dim_has_fresh(dim))
        dim_collect_symbols(ctx, dim, names);
    return dim;
}

/* The names of dimensions in a signature, to which integer parameters of the same name give sizes. */
static const dim_vector *names_in(struct context *ctx, const struct signature *signature)
{
    dim_vector *names = NEW(ctx, dim_vector, 1);
    for (size_t i = 0; i < signature->parameter_count + signature->return_count; i++) {
        size_t count = signature->parameter_count;
        const struct type *type = (i < count ? &signature->parameters[i] : &signature->returns[i - count])->type;
        if (type->kind == KIND_TENSOR)
            for (int axis = 0; axis < type->tensor.rank; axis++)
                collect_names(ctx, dim_is_run(type->tensor.shape[axis]) ? dim_of(0) : type->tensor.shape[axis], names);
        else
            value_change_dims(ctx, value_of_type(ctx, type), collect_names, names);
    }
    return names;
}

static void enter(struct walk *walk, const char *name, struct operation operation)
{
    operation.next = table_get_name(walk->ctx, &walk->declared, name);
    table_put_name(walk->ctx, &walk->declared, name, scratch_copy(walk->ctx, &operation, sizeof operation));
}

void declared_start(struct walk *walk)
{
    struct context *ctx = walk->ctx;
    /* Backwards, so that each chain of overloads is in the order of their declaration. */
    for (size_t i = walk->options->declared.count; i-- > 0;) {
        const struct signature *signature = walk->options->declared.items[i];
        const char *name = dotted(ctx, signature->name);
        const char *full = formatted(ctx, "%s.%s", name, *signature->overload ? signature->overload : "default");
        struct operation operation = {full, signature, apply_declared, names_in(ctx, signature)};
        enter(walk, name, operation);
        enter(walk, full, operation);
    }
}

const struct operation *declared_find(struct walk *walk, const struct node *node)
{
    struct context *ctx = walk->ctx;
    if (!walk->declared.count)
        return NULL;
    const char *name =
        node->domain && *node->domain ? formatted(ctx, "%s.%s", node->domain, node->op) : dotted(ctx, node->op);
    /* A declaration may leave out the namespace, as a `def` line must. */
    for (const char *rest = name; rest; rest = strchr(rest, '.') ? strchr(rest, '.') + 1 : NULL) {
        const struct operation *operation = table_get_name(ctx, &walk->declared, rest);
        spend(ctx, 1 + (int64_t)strlen(rest) / 16);
        if (operation)
            return operation;
    }
    return NULL;
}
