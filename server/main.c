/* server/main.c: choosing a command, running it, and turning its faults into messages. */
#include "api/problem.h"
#include "server/cli/asking.h"
#include "server/cli/help.h"
#include "server/runtime/engine.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

struct process {
    struct invocation call;
    char **arguments; /* after the program's name */
    size_t count;
    int exit_code;
};

static void dispatch(struct context *ctx, void *argument)
{
    struct process *process = argument;
    struct invocation *call = &process->call;
    const char *first = process->count ? process->arguments[0] : "help";
    if (!strcmp(first, "--version") || !strcmp(first, "version")) {
        puts("shaped " SHAPED_VERSION);
    } else if (!strcmp(first, "--help") || !strcmp(first, "-h") || !strcmp(first, "help")) {
        if (process->count > 1)
            help_command(ctx, command_named(ctx, process->arguments[1]));
        else
            help_overview(ctx);
        process->exit_code = process->count ? EXIT_YES : EXIT_PROBLEM;
    } else {
        const struct command *implied = command_find(first) ? NULL : command_for_path(ctx, first);
        size_t skipped = implied ? 0 : 1;
        call->command = implied ? implied : command_named(ctx, first);
        if (read_arguments(call, process->arguments + skipped, process->count - skipped))
            process->exit_code = call->command->run(call);
        else
            help_command(ctx, call->command);
    }
}

static void report_fault(struct context *ctx, void *argument)
{
    struct invocation *call = argument;
    context_restart(ctx);
    struct reply problem = problem_from_fault(&(struct request){.ctx = ctx}, NULL);
    if (call->command && option_given(call, "json"))
        print_reply(&problem);
    else if (call->command && option_value(call, "format"))
        print_report(call, &problem, NULL, call->operand_count ? call->operands[0] : call->command->name);
    else
        print_error(ctx, report_of(ctx, &problem, NULL)->findings.items[0].reason);
}

int main(int argc, char **argv)
{
    engine_set_up();
    struct context *ctx = engine_open();
    struct process process = {
        .call = {.ctx = ctx, .given = required(calloc((size_t)argc, sizeof(struct given_option)))},
        .arguments = argv + 1,
        .count = (size_t)argc - 1,
    };
    if (!attempt(ctx, dispatch, &process)) {
        process.exit_code = EXIT_PROBLEM;
        bool told = attempt(ctx, report_fault, &process.call);
        /* The option that says how to tell of a fault may be wrong itself. */
        process.call.command = NULL;
        if (!told && !attempt(ctx, report_fault, &process.call))
            fprintf(stderr, "shaped: %s\n", ctx->fault.detail);
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "shaped: cannot write the output: %s\n", strerror(errno));
        process.exit_code = EXIT_PROBLEM;
    }
    engine_close();
    free(process.call.given);
    return process.exit_code;
}
