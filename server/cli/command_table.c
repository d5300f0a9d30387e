/* server/cli/command_table.c: the commands. Each row is defined in server/commands. */
#include "server/cli/command.h"

#include "base/suggest.h"

#define COMMANDS(X)                                                                                                    \
    X(query)                                                                                                           \
    X(batch) X(model) X(verify) X(compat) X(fits) X(cost) X(check) X(ops) X(serve) X(health) X(manual) X(completion)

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

const struct command *command_named(struct context *ctx, const char *name)
{
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)); i++)
        if (!strcmp(command->name, name))
            return command;
    if (query_find(name, strlen(name)))
        fail(ctx, "\"%s\" is a query, not a command; run: shaped query %s", name, name);
    struct suggestion nearest = suggest_start(name, strlen(name));
    for (size_t i = 0; (command = command_at(i)); i++)
        suggest_offer(&nearest, command->name);
    fail(ctx, "unknown command \"%.80s\"%s", name,
         nearest.best ? suggest_phrase(ctx, &nearest) : "; shaped --help lists the commands");
}
