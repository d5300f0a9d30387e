/* server/cli/command_table.c: the commands. Each row is defined in server/cli/commands. */
#include "server/cli/command.h"

#include "base/suggest.h"

// clang-format off
#define COMMANDS(X) \
    X(model) X(verify) X(compat) X(fits) X(cost) X(check) X(ops) \
    X(query) X(batch) X(serve) X(health) X(manual) X(completion) \
    X(type) X(equal) X(subtype) X(unify) X(subtract) X(match) X(tensor) \
    X(dtype) X(promote) X(asarray) X(broadcast) X(signature) X(call) X(infer)
// clang-format on

#define X(name) extern const struct command command_##name;
COMMANDS(X)
#undef X

#define X(name) &command_##name,
static const struct command *const commands[] = {COMMANDS(X)};
#undef X

const struct command *command_at(size_t index)
{
    return index < COUNT(commands) ? commands[index] : NULL;
}

const struct command *command_find(const char *name)
{
    for (size_t i = 0; i < COUNT(commands); i++)
        if (!strcmp(commands[i]->name, name))
            return commands[i];
    return NULL;
}

const struct command *command_named(struct context *ctx, const char *name)
{
    const struct command *command = command_find(name);
    if (command)
        return command;
    if (query_find(name, strlen(name)))
        fail(ctx, "\"%s\" is a query, not a command; run: shaped query %s", name, name);
    struct suggestion nearest = suggest_start(name, strlen(name));
    for (size_t i = 0; (command = command_at(i)); i++)
        suggest_offer(&nearest, command->name);
    fail(ctx, "unknown command \"%.80s\"%s", name,
         nearest.best ? suggest_phrase(ctx, &nearest) : "; shaped --help lists the commands");
}
