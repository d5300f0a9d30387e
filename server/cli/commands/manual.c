/* server/cli/commands/manual.c: `shaped manual`, the manual page in roff, from the tables of commands and queries. */
#include "server/cli/help.h"

#include <stdio.h>

/* Text as it stands, whatever roff would make of its characters. */
static void literal(const char *text)
{
    static const char *const escapes[128] = {
        ['\\'] = "\\e", ['-'] = "\\-", ['\''] = "\\(aq", ['`'] = "\\(ga", ['"'] = "\\(dq"};
    for (const char *at = text; *at; at++) {
        unsigned char byte = (unsigned char)*at;
        if (byte == '.' && (at == text || at[-1] == '\n'))
            fputs("\\&", stdout);
        if (byte < COUNT(escapes) && escapes[byte])
            fputs(escapes[byte], stdout);
        else
            putchar(byte);
    }
    if (text[strlen(text) - 1] != '\n')
        putchar('\n');
}

static void tagged(const char *tag, const char *text)
{
    fputs(".TP\n.B ", stdout);
    literal(tag);
    literal(text);
}

static void write_command(struct context *ctx, const struct command *command)
{
    fputs(".SS ", stdout);
    literal(command_usage(ctx, command));
    literal(formatted(ctx, "%s.", command->summary));
    if (command->details) {
        puts(".PP\n.nf");
        literal(command->details);
        puts(".fi");
    }
    for (const struct command_option *option = command->options; option && option->name; option++)
        tagged(option_usage(ctx, option), option_description(ctx, option));
    if (command->examples) {
        puts(".PP\n.EX");
        for (const char *const *example = command->examples; *example; example++)
            literal(formatted(ctx, "$ %s", *example));
        puts(".EE");
    }
}

static void write_environment(struct context *ctx)
{
    const struct command *command;
    tagged("NO_COLOR", "turns colour off");
    for (size_t i = 0; (command = command_at(i)); i++)
        for (const struct command_option *option = command->options; command->reads_environment && option->name;
             option++)
            tagged(option_variable(ctx, option->name), formatted(ctx, "shaped %s --%s", command->name, option->name));
}

static int run(struct invocation *call)
{
    const struct command *command;
    puts(".TH SHAPED 1 \"\" \"shaped " SHAPED_VERSION "\"\n.SH NAME\nshaped \\- " TAGLINE);
    puts(".SH SYNOPSIS\n.B shaped\n.I COMMAND\n.RI [ ARGUMENTS ]\n.br\n.B shaped\n.I FILE\n"
         "(" WITHOUT_COMMAND ")\n.SH COMMANDS");
    for (size_t i = 0; (command = command_at(i)); i++)
        write_command(call->ctx, command);
    puts(".SH QUERIES");
    for (size_t i = 0; i < query_count(); i++)
        tagged(query_at(i)->name, query_at(i)->summary);
    puts(".SH ENVIRONMENT");
    write_environment(call->ctx);
    puts(".SH EXIT STATUS\n" EXIT_CODES ".");
    return EXIT_YES;
}

const struct command command_manual = {
    .name = "manual",
    .summary = "Print the manual page, for man -l -",
    .run = run,
};
