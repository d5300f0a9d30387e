/* server/cli/help.c: laying out --help. */
#include "server/cli/help.h"

#include "server/cli/output.h"

#include <stdio.h>

const char *command_usage(struct context *ctx, const struct command *command)
{
    return formatted(ctx, "shaped %s%s%s%s", command->name, command->options ? " [OPTIONS]" : "",
                     command->operands ? " " : "", command->operands ? command->operands : "");
}

const char *option_usage(struct context *ctx, const struct command_option *option)
{
    return option->value ? formatted(ctx, "--%s %s", option->name, option->value)
                         : formatted(ctx, "--%s", option->name);
}

const char *option_description(struct context *ctx, const struct command_option *option)
{
    return option->fallback ? formatted(ctx, "%s (default: %s)", option->help, option->fallback) : option->help;
}

static void heading(struct context *ctx, const char *title)
{
    putchar('\n');
    print_line(ctx, STYLE_BOLD, formatted(ctx, "%s:", title));
}

static void list_queries(struct context *ctx)
{
    heading(ctx, "Queries");
    for (size_t i = 0; i < query_count(); i++)
        printf("  %-11s %s\n", query_at(i)->name, query_at(i)->summary);
}

static void list_options(struct context *ctx, const struct command_option *options)
{
    size_t width = 0;
    for (const struct command_option *option = options; option->name; option++) {
        size_t size = strlen(option_usage(ctx, option));
        width = size > width ? size : width;
    }
    heading(ctx, "Options");
    for (const struct command_option *option = options; option->name; option++)
        printf("  %-*s  %s\n", (int)width, option_usage(ctx, option), option_description(ctx, option));
}

static void list_commands(struct context *ctx, const char *title, bool about_types)
{
    const struct command *command;
    heading(ctx, title);
    for (size_t i = 0; (command = command_at(i)); i++)
        if (command->is_about_types == about_types)
            printf("  %-11s %s\n", command->name, command->summary);
}

void help_overview(struct context *ctx)
{
    const struct command *command;
    puts("shaped: " TAGLINE "\n\nUsage: shaped COMMAND [ARGUMENTS]\n       shaped FILE            " WITHOUT_COMMAND
         "\n       shaped COMMAND --help\n       shaped --version");
    list_commands(ctx, "Commands", false);
    list_commands(ctx, "Commands about types", true);
    heading(ctx, "Examples");
    for (size_t i = 0; (command = command_at(i)); i++)
        if (command->examples && !command->is_about_types)
            printf("  %s\n", command->examples[0]);
    for (const char *const *name = FIELDS("unify", "promote", "infer"); *name; name++)
        printf("  %s\n", command_find(*name)->examples[0]);
    puts("\nExit codes: " EXIT_CODES ".");
}

void help_command(struct context *ctx, const struct command *command)
{
    printf("%s.\n\nUsage: %s\n", command->summary, command_usage(ctx, command));
    if (command->details)
        printf("\n%s%s", command->details, command->details[strlen(command->details) - 1] == '\n' ? "" : "\n");
    if (command->options)
        list_options(ctx, command->options);
    if (!strcmp(command->name, "query"))
        list_queries(ctx);
    if (command->examples)
        heading(ctx, "Examples");
    for (const char *const *example = command->examples; example && *example; example++)
        printf("  %s\n", *example);
}
