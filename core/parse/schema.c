/* parse/schema.c: ATen schemas. */
#include "parse/grammar.h"

/* parameter := type name ("=" default)?. Two may share a name, as in one of PyTorch's own schemas. */
static void take_parameter(struct scanner *in, parameter_vector *list, enum passing passing)
{
    struct parameter parameter = {.passing = passing};
    take_parameter_type(in, &parameter);
    parameter.name = word_string(in, scan_word(in, "the parameter's name"));
    if (scan_char(in, '='))
        parameter.fallback = take_schema_default(in, parameter.type);
    PUSH(in->ctx, list, parameter);
}

/* parameters := "(" (parameter | "*"), ... "..."? ")" */
static void take_parameters(struct scanner *in, struct signature *draft)
{
    parameter_vector list = {0};
    enum passing passing = PASS_EITHER;
    bool defaults_began = false;
    scan_expect(in, '(');
    for (bool more = scan_first(in, ')'); more; more = scan_next(in, ')')) {
        const char *start = in->at;
        if (draft->open_parameters)
            scan_fail(in, start, "nothing may follow \"...\"");
        if (scan_char(in, '*')) {
            passing = PASS_KEYWORD;
        } else if (scan_symbol(in, "...")) {
            draft->open_parameters = true;
        } else {
            take_parameter(in, &list, passing);
            const struct parameter *last = &list.items[list.count - 1];
            /* PyTorch excuses lists, whose defaults old files left out. */
            if (defaults_began && !last->fallback && passing == PASS_EITHER && last->type->kind != KIND_LIST)
                scan_fail(in, start, "\"%.80s\" follows a default, so it needs one too, or a \"*\" before it",
                          last->name);
            defaults_began |= last->fallback != NULL;
        }
    }
    draft->parameters = list.items;
    draft->parameter_count = list.count;
}

/* result := "..." | type name? */
static void take_result(struct scanner *in, struct signature *draft, parameter_vector *list)
{
    if (draft->open_returns)
        scan_fail(in, in->at, "nothing may follow \"...\"");
    if (scan_symbol(in, "...")) {
        draft->open_returns = true;
        return;
    }
    struct parameter result = {0};
    take_parameter_type(in, &result);
    if (starts_word(*in->at))
        result.name = word_string(in, scan_word(in, "a name"));
    PUSH(in->ctx, list, result);
}

/* results := result | "(" result, ... ")" */
static void take_results(struct scanner *in, struct signature *draft)
{
    parameter_vector list = {0};
    if (!scan_char(in, '('))
        take_result(in, draft, &list);
    else
        for (bool more = scan_first(in, ')'); more; more = scan_next(in, ')'))
            take_result(in, draft, &list);
    draft->returns = list.items;
    draft->return_count = list.count;
}

/* schema := (namespace "::")? name ("." overload)? parameters "->" results */
const struct signature *take_schema(struct scanner *in)
{
    char *name = word_string(in, scan_path(in, "an ATen schema or a Python \"def\""));
    struct signature draft = {.dialect = DIALECT_SCHEMA, .name = name, .overload = ""};
    char *dot = strchr(strrchr(name, ':') ? strrchr(name, ':') : name, '.');
    if (dot) {
        *dot = '\0';
        draft.overload = dot + 1;
    }
    take_parameters(in, &draft);
    if (!scan_symbol(in, "->"))
        scan_mismatch(in, "\"->\" and the results");
    take_results(in, &draft);
    return signature_intern(in->ctx, &draft);
}
