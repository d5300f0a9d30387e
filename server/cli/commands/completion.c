/* server/cli/commands/completion.c: `shaped completion`, shell completion from the tables of commands and queries. */
#include "server/cli/command.h"

#include <stdio.h>

/* Each list is of words with a space before each. */
static const char *command_names(struct context *ctx)
{
    struct text words = {.ctx = ctx};
    for (size_t i = 0; command_at(i); i++)
        text_printf(&words, " %s", command_at(i)->name);
    return text_end(&words);
}

static const char *option_names(struct context *ctx, const struct command *command)
{
    struct text words = {.ctx = ctx};
    for (const struct command_option *option = command->options; option && option->name; option++)
        text_printf(&words, " --%s", option->name);
    text_put(&words, " --help");
    return text_end(&words);
}

/* The words of "text|json", or NULL if `usage` is not such a list. */
static const char *choices_of(struct context *ctx, const char *usage)
{
    if (!usage || !strchr(usage, '|') || usage[strspn(usage, "abcdefghijklmnopqrstuvwxyz|")])
        return NULL;
    char *words = formatted(ctx, " %s", usage);
    for (char *bar; (bar = strchr(words, '|'));)
        *bar = ' ';
    return words;
}

static const char *first_operands(struct context *ctx, const struct command *command)
{
    if (strcmp(command->name, "query") != 0)
        return choices_of(ctx, command->operands);
    struct text words = {.ctx = ctx};
    for (size_t i = 0; i < query_count(); i++)
        text_printf(&words, " %s", query_at(i)->name);
    return text_end(&words);
}

static void write_case(const char *pattern, const char *words)
{
    if (words)
        printf("    %s) echo '%s' ;;\n", pattern, words + 1);
}

/* Both shells run this function. It takes the command, the previous word and the current one, joined by slashes,
 * and prints the candidates, or nothing where a file is wanted. */
static void write_candidates(struct context *ctx)
{
    const struct command *command;
    puts("_shaped_words() {\n    case $1 in");
    write_case("/*/-*", " --help --version");
    write_case("/*|help/help/*", command_names(ctx));
    for (size_t i = 0; (command = command_at(i)); i++) {
        for (const struct command_option *option = command->options; option && option->name; option++)
            write_case(formatted(ctx, "%s/--%s/*", command->name, option->name), choices_of(ctx, option->value));
        write_case(formatted(ctx, "%s/*/-*", command->name), option_names(ctx, command));
        write_case(formatted(ctx, "%s/%s/*", command->name, command->name), first_operands(ctx, command));
    }
    puts("    esac\n}");
}

static const struct {
    const char *name, *opening, *closing;
} shells[] = {
    {"bash", "# bash completion for shaped",
     "_shaped() {\n"
     "    local command=${COMP_WORDS[1]}\n"
     "    ((COMP_CWORD > 1)) || command=\n"
     "    mapfile -t COMPREPLY < <(compgen -W \"$(_shaped_words \"$command/$3/$2\")\" -- \"$2\")\n"
     "}\n"
     "complete -o default -F _shaped shaped"},
    {"zsh", "#compdef shaped",
     "local command=$words[2]\n"
     "((CURRENT > 2)) || command=\n"
     "compadd -- $(_shaped_words \"$command/$words[CURRENT-1]/$words[CURRENT]\") || _files"},
};

static int run(struct invocation *call)
{
    for (size_t i = 0; i < COUNT(shells); i++) {
        if (!strcmp(shells[i].name, call->operands[0])) {
            puts(shells[i].opening);
            write_candidates(call->ctx);
            puts(shells[i].closing);
            return EXIT_YES;
        }
    }
    fail(call->ctx, "the shell must be one of %s, not \"%.80s\"", call->command->operands, call->operands[0]);
}

const struct command command_completion = {
    .name = "completion",
    .summary = "Print a shell's completion script",
    .operands = "bash|zsh",
    .least_operands = 1,
    .most_operands = 1,
    .details = "For bash, source it. For zsh, save it as _shaped in a folder on $fpath.",
    .run = run,
};
