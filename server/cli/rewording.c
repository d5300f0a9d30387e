/* server/cli/rewording.c: whole phrases are replaced, so that a user's own names are left alone. */
#include "server/cli/rewording.h"

#include "api/json/pointer.h"

static const char *const phrases[][2] = {
    {"set default_to_union", "pass --default-to-union"},
    {"implement as the hint", "implement as --hint"},
    {"enable x64", "pass --x64"},
    {"use the match query", "use shaped match"},
    {"or give \"rules\"", "or pass --rules"},
    {"\"rules\" is missing", "--rules is missing"},
    {"give a budget too", "pass --budget too"},
    {"\"dim\" is only for", "--dim is only for"},
    {"\"operators\" is only for", "--operators is only for"},
    {"\"runtime\" is only for", "--runtime is only for"},
    {"\"base\" is only for", "--base is only for"},
    {"\"template\" is only for", "--template is only for"},
    {"\"tensor_parallel\" is only for", "--tensor-parallel is only for"},
};

const char *with_option_names(struct context *ctx, const char *message)
{
    for (size_t i = 0; i < COUNT(phrases); i++) {
        const char *found = strstr(message, phrases[i][0]);
        if (found)
            message = formatted(ctx, "%.*s%s%s", (int)(found - message), message, phrases[i][1],
                                found + strlen(phrases[i][0]));
    }
    return message;
}

const char *problem_at_prompt(struct context *ctx, const struct reply *problem, json_t *request)
{
    json_t *fields = json_parse(ctx, problem->body, problem->size, "the problem");
    if (!request)
        return string_in(fields, "detail");
    const char *detail = with_option_names(ctx, string_in(fields, "detail")), *pointer = string_in(fields, "pointer");
    const char *operand = json_string_value(json_at(ctx, request, pointer));
    /* What --operators puts in the request is a file's text. */
    if (!operand || problem->in_file || starts_with(pointer, "/operators/"))
        return detail;
    const char *quoted = formatted(ctx, "\"%.80s\"", operand);
    return strstr(detail, quoted) ? detail : formatted(ctx, "in %s: %s", quoted, detail);
}
