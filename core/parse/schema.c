/* parse/schema.c: ATen schemas. */
#include "parse/grammar.h"

/* parameter := type name ("=" default)? */
static void take_parameter(struct scanner *in, struct parameter_list *list, enum passing passing)
{
    struct parameter parameter = {.passing = passing};
    take_parameter_type(in, &parameter);
    struct word name = scan_word(in, "the parameter's name");
    parameter.name = word_string(in, name);
    if (scan_char(in, '='))
        parameter.fallback = take_schema_default(in, parameter.type);
    add_parameter(in, list, &parameter, name.start);
}

/* parameters := "(" (parameter | "*"), ... "..."? ")" */
static void take_parameters(struct scanner *in, struct signature *draft)
{
    struct parameter_list list = {0};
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
            const struct parameter *last = &list.all.items[list.all.count - 1];
            /* PyTorch excuses lists, whose defaults old files left out. */
            if (defaults_began && !last->fallback && passing == PASS_EITHER && last->type->kind != KIND_LIST)
                scan_fail(in, start, "\"%.80s\" follows a default, so it needs one too, or a \"*\" before it",
                          last->name);
            defaults_began |= last->fallback != NULL;
        }
    }
    draft->parameters = list.all.items;
    draft->parameter_count = list.all.count;
}

/* result := "..." | type name? */
static void take_result(struct scanner *in, struct signature *draft, struct parameter_list *list)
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
    PUSH(in->ctx, &list->all, result);
}

/* results := result | "(" result, ... ")" */
static void take_results(struct scanner *in, struct signature *draft)
{
    struct parameter_list list = {0};
    if (!scan_char(in, '('))
        take_result(in, draft, &list);
    else
        for (bool more = scan_first(in, ')'); more; more = scan_next(in, ')'))
            take_result(in, draft, &list);
    draft->returns = list.all.items;
    draft->return_count = list.all.count;
}

/* schema := (namespace "::")? name ("." overload)? parameters "->" results */
const struct signature *take_schema(struct scanner *in)
{
    char *name = word_string(in, scan_path(in, "an ATen schema or a Python \"def\""));
    struct signature draft = {.dialect = DIALECT_SCHEMA, .name = name, .overload = ""};
    char *dot = strchr(name, '.');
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
