/* server/cli/commands/query.c: `shaped query`, one request with no daemon. */
#include "server/cli/asking.h"
#include "server/cli/files.h"

#include <stdio.h>
#include <unistd.h>

/* query_run() starts a new job, so the request is held by a context of its own. */
struct asking {
    struct invocation *call;
    const struct query *query;
    int exit_code;
};

static void ask(struct context *holder, void *argument)
{
    struct asking *asking = argument;
    const struct invocation *call = asking->call;
    VECTOR(struct url_parameter) parameters = {0};
    for (const char *const *pair = option_values(call, "parameter"); *pair; pair++) {
        const char *equals = strchr(*pair, '=');
        if (!equals)
            fail(holder, "--parameter needs KEY=VALUE, not \"%.80s\"", *pair);
        PUSH(holder, &parameters, {scratch_string(holder, *pair, (size_t)(equals - *pair)), equals + 1});
    }
    if (call->operand_count == 1 && asking->query->example && isatty(STDIN_FILENO))
        fprintf(stderr, "Type a request such as %s, then Ctrl-D.\n", asking->query->example);
    struct store *store = command_store(holder);
    const struct source *source = store->open(holder, store, call->operand_count > 1 ? call->operands[1] : "-");
    struct file body = asking->query->input == INPUT_FILE ? (struct file){0} : source_whole(holder, source);
    struct reply reply =
        asking->query->input == INPUT_FILE
            ? query_run_source(call->ctx, asking->query, source, parameters.items, parameters.count)
            : query_run(call->ctx, asking->query, body.bytes, body.size, parameters.items, parameters.count);
    lent_store_settle(holder, store);
    asking->exit_code = print_reply(&reply);
}

static int run(struct invocation *call)
{
    struct context *ctx = call->ctx;
    if (!strcmp(call->operands[0], "batch"))
        fail(ctx, "batch is a command of its own; run: shaped batch");
    if (call->operand_count > 1 && call->operands[1][0] == '{' && access(call->operands[1], F_OK) != 0)
        fail(ctx, "the request goes in a file or on standard input; run: echo '{...}' | shaped query NAME");
    struct asking asking = {call, query_named(ctx, call->operands[0], strlen(call->operands[0]))};
    if (asking.query->binary && isatty(STDOUT_FILENO))
        fail(ctx, "%s answers with a file; send it somewhere with > FILE", asking.query->name);
    with_holder(ctx, ask, &asking);
    return asking.exit_code;
}

const struct command command_query = {
    .name = "query",
    .summary = "Answer one query",
    .operands = "NAME [FILE]",
    .least_operands = 1,
    .most_operands = 2,
    .options = OPTIONS({"parameter", "KEY=VALUE", "a URL parameter, for a query that reads a model file"}),
    .details = "Reads the request from FILE or standard input, and prints the bytes that POST /v1/NAME answers.",
    .examples = FIELDS("echo '{\"types\":[\"f32[2,3]\",\"f32[4,3]\"]}' | shaped query unify",
                       "shaped query subtype request.json", "shaped query verify model.onnx --parameter dim=batch:8"),
    .run = run,
};
