/* server/cli/options.c: a command's arguments, read by its row in the table. */
#include "server/cli/command.h"

#include "base/suggest.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

const struct command_option *option_find(const struct command *command, const char *name, size_t size)
{
    for (const struct command_option *option = command->options; option && option->name; option++)
        if (strlen(option->name) == size && !memcmp(option->name, name, size))
            return option;
    return NULL;
}

static _Noreturn void fail_unknown(const struct invocation *call, const char *argument)
{
    struct context *ctx = call->ctx;
    const char *name = argument + strspn(argument, "-");
    struct suggestion nearest = suggest_start(name, strcspn(name, "="));
    for (const struct command_option *option = call->command->options; option && option->name; option++)
        suggest_offer(&nearest, option->name);
    fail(ctx, "unknown option \"%.80s\"%s", argument,
         nearest.best ? formatted(ctx, "; did you mean \"--%s\"?", nearest.best)
                      : formatted(ctx, "; see shaped %s --help", call->command->name));
}

/* Returns whether the option took `next`, which may be NULL, as its value. */
static bool read_option(struct invocation *call, const char *argument, const char *next)
{
    const char *name = argument + 2, *end = name + strcspn(name, "=");
    const struct command_option *option =
        argument[1] == '-' ? option_find(call->command, name, (size_t)(end - name)) : NULL;
    if (!option)
        fail_unknown(call, argument);
    if (!option->value && *end)
        fail(call->ctx, "--%s takes no value", option->name);
    if (option->value && !*end && !next)
        fail(call->ctx, "--%s needs a value: %s", option->name, option->value);
    call->given[call->given_count++] = (struct given_option){option->name, !option->value ? "1"
                                                                           : *end         ? end + 1
                                                                                          : next};
    return option->value && !*end;
}

bool read_arguments(struct invocation *call, char **arguments, size_t count)
{
    const struct command *command = call->command;
    bool only_operands = false;
    call->operands = arguments;
    for (size_t i = 0; i < count; i++) {
        char *argument = arguments[i];
        if (only_operands || argument[0] != '-' || !argument[1] || isdigit((unsigned char)argument[1]))
            call->operands[call->operand_count++] = argument;
        else if (!strcmp(argument, "--"))
            only_operands = true;
        else if (!strcmp(argument, "--help") || !strcmp(argument, "-h"))
            return false;
        else
            i += read_option(call, argument, i + 1 < count ? arguments[i + 1] : NULL);
    }
    if (call->operand_count < command->least_operands)
        fail(call->ctx, "%s needs %s; see shaped %s --help", command->name, command->operands, command->name);
    if (call->operand_count > command->most_operands)
        fail(call->ctx, "unexpected argument \"%.80s\"; see shaped %s --help", call->operands[command->most_operands],
             command->name);
    return true;
}

const char *option_variable(struct context *ctx, const char *name)
{
    char *variable = formatted(ctx, "SHAPED_%s", name);
    for (char *at = variable; *at; at++)
        *at = (char)(*at == '-' ? '_' : toupper((unsigned char)*at));
    return variable;
}

/* An option's value, and where it came from, for messages. */
struct setting {
    const char *value, *source;
};

static struct setting setting_of(const struct invocation *call, const char *name)
{
    const struct command_option *option = option_find(call->command, name, strlen(name));
    if (!option)
        return (struct setting){0};
    const char *flag = formatted(call->ctx, "--%s", name);
    for (size_t i = call->given_count; i-- > 0;)
        if (call->given[i].name == option->name)
            return (struct setting){call->given[i].value, flag};
    if (call->command->reads_environment) {
        const char *variable = option_variable(call->ctx, name), *value = getenv(variable);
        if (value && *value)
            return (struct setting){value, variable};
    }
    return (struct setting){option->fallback, flag};
}

const char *option_value(const struct invocation *call, const char *name)
{
    return setting_of(call, name).value;
}

const char *const *option_values(const struct invocation *call, const char *name)
{
    const char **values = NEW(call->ctx, const char *, call->given_count + 1), **next = values;
    for (size_t i = 0; i < call->given_count; i++)
        if (!strcmp(call->given[i].name, name))
            *next++ = call->given[i].value;
    return values;
}

static int position_among(struct context *ctx, struct setting setting, const char *choices)
{
    const char *choice = choices;
    for (int position = 0; setting.value && *choice; position++) {
        size_t size = strcspn(choice, "|");
        if (strlen(setting.value) == size && !strncasecmp(choice, setting.value, size))
            return position;
        choice += size + (choice[size] == '|');
    }
    fail(ctx, "%s must be one of %s, not \"%.80s\"", setting.source, choices, setting.value ? setting.value : "");
}

bool option_given(const struct invocation *call, const char *name)
{
    struct setting setting = setting_of(call, name);
    return setting.value && position_among(call->ctx, setting, "0|1|false|true|no|yes|off|on") % 2;
}

int option_choice(const struct invocation *call, const char *name)
{
    const struct command_option *option = option_find(call->command, name, strlen(name));
    return position_among(call->ctx, setting_of(call, name), option ? option->value : "");
}

int64_t option_number(const struct invocation *call, const char *name, int64_t least, int64_t most)
{
    static const char units[] = "KMG";
    struct setting setting = setting_of(call, name);
    const char *text = setting.value ? setting.value : "";
    char *end;
    errno = 0;
    int64_t number = strtoll(text, &end, 10);
    bool wrong = errno || end == text;
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        wrong |= __builtin_mul_overflow(number, (int64_t)1024 << (10 * (unit - units)), &number);
        /* 4M is also written 4Mi, 4MB and 4MiB. */
        end += 1 + (end[1] == 'i');
        end += toupper((unsigned char)*end) == 'B';
    }
    if (wrong || *end || number < least || number > most)
        fail(call->ctx, "%s must be a whole number from %" PRId64 " to %" PRId64 ", not \"%.80s\"", setting.source,
             least, most, text);
    return number;
}
