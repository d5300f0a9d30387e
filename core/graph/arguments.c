/* graph/arguments.c: from a node's arguments to the values of a signature's parameters. */
#include "graph/arguments.h"

#include "call/bind.h"
#include "graph/convert.h"
#include "graph/stored.h"
#include "graph/walker.h"
#include "types/print.h"

/* One try of one overload. */
struct trial {
    struct step *step;
    const struct signature *signature;
    struct call_form form;
    const struct value *const *keyword_values;
    const struct value **values; /* the result */
    struct conversion conversion;
    struct why *why; /* NULL unless the words are wanted */
    size_t argument; /* being read; afterwards, how far it got */
    bool bound;
};

static const struct value *value_of_argument(const struct trial *trial, size_t index)
{
    size_t positional = trial->form.positional_count;
    return index < positional ? trial->step->arguments[index] : trial->keyword_values[index - positional];
}

static void try_signature(struct context *ctx, void *argument)
{
    struct trial *trial = argument;
    const struct signature *signature = trial->signature;
    struct bound_call bound;
    trial->argument = 0;
    spend(ctx, 4 + (int64_t)signature->parameter_count);
    if (!bind_call(ctx, signature, trial->form, &bound, trial->why))
        return;
    trial->values = NEW(ctx, const struct value *, signature->parameter_count);
    for (; trial->argument < trial->form.positional_count + trial->form.keyword_count; trial->argument++) {
        int at = bound.parameter_of[trial->argument];
        if (at == UNBOUND || is_variadic(&signature->parameters[at]))
            continue;
        const struct parameter *parameter = &signature->parameters[at];
        const struct value *value = value_of_argument(trial, trial->argument);
        if ((trial->values[at] = convert(&trial->conversion, value, parameter->type)))
            continue;
        if (trial->why) {
            struct text expected = {.ctx = ctx};
            type_write_schema(&expected, parameter->type);
            *trial->why =
                (struct why){parameter->name, .expected = text_end(&expected), .found = value_text(ctx, value)};
        }
        trial->argument++;
        return;
    }
    for (size_t i = 0; i < signature->parameter_count; i++)
        if (!trial->values[i])
            trial->values[i] = convert_default(&trial->conversion, &signature->parameters[i]);
    trial->bound = true;
}

static struct trial start_trial(struct step *step)
{
    const struct node *node = step->node;
    struct trial trial = {.step = step, .form = {step->count}};
    trial.conversion = (struct conversion){step, step->walk->program->operators->strided};
    if (!node->named_count)
        return trial;
    const char **keywords = NEW(step->ctx, const char *, node->named_count);
    const struct value **values = NEW(step->ctx, const struct value *, node->named_count);
    struct parameter_finder finder = {step->operation->signature};
    for (size_t i = 0; i < node->named_count; i++) {
        const char *name = node->named[i].name;
        if (step->walk->program->operators->optional_outputs && find_parameter(step->ctx, &finder, name) == UNBOUND)
            continue;
        keywords[trial.form.keyword_count] = name;
        values[trial.form.keyword_count++] = stored_unpacked(step->ctx, step->named[i]);
    }
    trial.form.keywords = keywords;
    trial.keyword_values = values;
    return trial;
}

/* Arguments are numbered as in call/bind.h. NULL past the last. */
static const struct argument *source_at(const struct node *node, size_t index)
{
    if (index < node->argument_count)
        return &node->arguments[index];
    return index - node->argument_count < node->named_count ? &node->named[index - node->argument_count] : NULL;
}

static _Noreturn void refuse_call(struct trial trial, const struct operation *nearest)
{
    struct step *step = trial.step;
    struct why why = {0};
    trial.signature = nearest->signature;
    trial.why = &why;
    try_signature(step->ctx, &trial);
    step->walk->culprit = source_at(step->node, trial.argument - 1);
    if (step->operation->next)
        refuse(step, "no overload takes these arguments; the nearest is %s: %s", nearest->name,
               why_reason(step->ctx, &why));
    refuse(step, "%s", why_reason(step->ctx, &why));
}

static _Noreturn void fail_to_read(struct step *step, size_t argument, const struct fault *fault)
{
    step->walk->options->faulty_node = step->node;
    step->walk->options->faulty_argument = source_at(step->node, argument);
    step->walk->outcome = NODE_UNREADABLE;
    step->ctx->fault = *fault;
    fail_again(step->ctx);
}

/* The overload that took the most arguments before it failed. */
struct nearest {
    const struct operation *operation;
    size_t arguments;
    const struct fault *fault; /* if text that could not be read stopped it */
};

static bool bind_first(struct trial *trial, struct nearest *nearest)
{
    struct step *step = trial->step;
    struct context *ctx = step->ctx;
    *nearest = (struct nearest){step->operation};
    for (const struct operation *operation = step->operation; operation; operation = operation->next) {
        trial->signature = operation->signature;
        bool finished = attempt(ctx, try_signature, trial);
        if (trial->bound) {
            step->operation = operation;
            step->arguments = trial->values;
            step->count = operation->signature->parameter_count;
            return true;
        }
        if (!finished && ctx->fault.kind != FAULT_INVALID)
            fail_to_read(step, trial->argument, &ctx->fault);
        if (trial->argument + !finished > nearest->arguments)
            *nearest = (struct nearest){operation, trial->argument + !finished,
                                        finished ? NULL : scratch_copy(ctx, &ctx->fault, sizeof ctx->fault)};
    }
    return false;
}

void bind_step(struct step *step)
{
    struct trial trial = start_trial(step);
    struct nearest nearest;
    /* An overload that takes the arguments as they are comes first: max(x, 1) reduces along axis 1. */
    if (step->operation->next && bind_first(&trial, &nearest))
        return;
    trial.conversion.lenient = true;
    if (bind_first(&trial, &nearest))
        return;
    if (nearest.fault)
        fail_to_read(step, nearest.arguments - 1, nearest.fault);
    refuse_call(trial, nearest.operation);
}
