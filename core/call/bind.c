/* call/bind.c: the binder. */
#include "call/bind.h"

#include "base/suggest.h"

/* Up to this many parameters, comparing names is quicker than hashing them. */
enum { FEW_PARAMETERS = 24 };

size_t positional_count(const struct signature *signature)
{
    size_t count = 0;
    while (count < signature->parameter_count && takes_position(&signature->parameters[count]))
        count++;
    return count;
}

int parameter_passed(const struct signature *signature, enum passing passing)
{
    for (size_t i = 0; i < signature->parameter_count; i++)
        if (signature->parameters[i].passing == passing)
            return (int)i;
    return UNBOUND;
}

int find_parameter(struct context *ctx, struct parameter_finder *finder, const char *name)
{
    const struct parameter *parameters = finder->signature->parameters;
    size_t count = finder->signature->parameter_count;
    if (count <= FEW_PARAMETERS) {
        for (size_t i = 0; i < count; i++)
            if (parameters[i].name[0] == name[0] && !strcmp(parameters[i].name, name))
                return (int)i;
        return UNBOUND;
    }
    if (!finder->by_name.count)
        for (size_t i = count; i-- > 0;)
            table_put_name(ctx, &finder->by_name, parameters[i].name, &parameters[i]);
    const struct parameter *found = table_get_name(ctx, &finder->by_name, name);
    return found ? (int)(found - parameters) : UNBOUND;
}

const char *argument_path(struct context *ctx, struct call_form form, size_t argument)
{
    if (argument < form.positional_count)
        return formatted(ctx, "/args/%zu", argument);
    return formatted(ctx, "/kwargs%s", pointer_step(ctx, form.keywords[argument - form.positional_count]));
}

static bool too_many(struct context *ctx, const struct signature *signature, struct call_form form, struct why *why)
{
    if (!why)
        return false;
    size_t most = positional_count(signature);
    *why = (struct why){
        .path = argument_path(ctx, form, most),
        .expected = formatted(ctx, "at most %zu positional argument%s", most, most == 1 ? "" : "s"),
        .found = formatted(ctx, "%zu", form.positional_count),
        .fix = "drop the extra arguments",
    };
    int keyword_only = parameter_passed(signature, PASS_KEYWORD);
    if (keyword_only != UNBOUND)
        why->fix = formatted(ctx, "drop the extra arguments, or name them: \"%s\" is keyword-only",
                             signature->parameters[keyword_only].name);
    return false;
}

static bool bind_positions(struct context *ctx, const struct signature *signature, struct call_form form,
                           struct bound_call *bound, struct why *why)
{
    size_t i = 0;
    for (; i < form.positional_count && i < signature->parameter_count && takes_position(&signature->parameters[i]);
         i++)
        bound->argument_of[i] = bound->parameter_of[i] = (int)i;
    if (i == form.positional_count)
        return true;
    int rest = parameter_passed(signature, PASS_REST);
    if (rest == UNBOUND && !signature->open_parameters)
        return too_many(ctx, signature, form, why);
    for (; i < form.positional_count; i++)
        bound->parameter_of[i] = rest;
    return true;
}

/* `parameter` is the one with the keyword's name, or UNBOUND. */
static bool bad_keyword(struct context *ctx, const struct signature *signature, struct call_form form, size_t argument,
                        int parameter, struct why *why)
{
    if (!why)
        return false;
    const char *name = form.keywords[argument - form.positional_count];
    *why = (struct why){.path = argument_path(ctx, form, argument)};
    if (parameter != UNBOUND && takes_keyword(&signature->parameters[parameter])) {
        why->detail = formatted(ctx, "\"%s\" is given twice: at position %d and by keyword", name, parameter);
        why->fix = "drop one of the two";
    } else if (parameter != UNBOUND && takes_position(&signature->parameters[parameter])) {
        why->detail = formatted(ctx, "\"%s\" is positional-only, but is given by keyword", name);
        why->fix = formatted(ctx, "pass it at position %d", parameter);
    } else {
        struct suggestion nearest = suggest_start(name, strlen(name));
        for (size_t i = 0; i < signature->parameter_count; i++)
            if (takes_keyword(&signature->parameters[i]))
                suggest_offer(&nearest, signature->parameters[i].name);
        why->detail = formatted(ctx, "no parameter takes the keyword \"%s\"%s", name, suggest_phrase(ctx, &nearest));
    }
    return false;
}

static bool bind_keywords(struct context *ctx, const struct signature *signature, struct call_form form,
                          struct bound_call *bound, struct why *why)
{
    struct parameter_finder finder = {signature};
    int rest = parameter_passed(signature, PASS_REST_KEYWORDS);
    for (size_t i = 0; i < form.keyword_count; i++) {
        size_t argument = form.positional_count + i;
        int parameter = find_parameter(ctx, &finder, form.keywords[i]);
        bool named = parameter != UNBOUND && takes_keyword(&signature->parameters[parameter]);
        if (named ? bound->argument_of[parameter] != UNBOUND : rest == UNBOUND)
            return bad_keyword(ctx, signature, form, argument, parameter, why);
        bound->parameter_of[argument] = named ? parameter : rest;
        if (named)
            bound->argument_of[parameter] = (int)argument;
    }
    return true;
}

static bool missing(struct context *ctx, const struct parameter *parameter, size_t position, struct why *why)
{
    if (!why)
        return false;
    *why = (struct why){.detail = formatted(ctx, "no argument for \"%s\", which has no default", parameter->name)};
    if (takes_position(parameter)) {
        why->path = formatted(ctx, "/args/%zu", position);
        why->fix =
            formatted(ctx, "pass it at position %zu%s", position, takes_keyword(parameter) ? " or by keyword" : "");
    } else {
        why->path = formatted(ctx, "/kwargs%s", pointer_step(ctx, parameter->name));
        why->fix = "pass it by keyword";
    }
    return false;
}

bool bind_call(struct context *ctx, const struct signature *signature, struct call_form form, struct bound_call *bound,
               struct why *why)
{
    size_t count = signature->parameter_count;
    bound->argument_of = scratch(ctx, (count + form.positional_count + form.keyword_count) * sizeof(int));
    bound->parameter_of = bound->argument_of + count;
    for (size_t i = 0; i < count; i++)
        bound->argument_of[i] = UNBOUND;
    if (!bind_positions(ctx, signature, form, bound, why))
        return false;
    if (form.keyword_count && !bind_keywords(ctx, signature, form, bound, why))
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct parameter *parameter = &signature->parameters[i];
        if (bound->argument_of[i] == UNBOUND && !parameter->fallback && !is_variadic(parameter))
            return missing(ctx, parameter, i, why);
    }
    return true;
}
