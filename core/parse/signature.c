/* parse/signature.c: what the two dialects of signatures share. */
#include "parse/grammar.h"

enum { LONGEST_SEARCHED = 16 };

static bool name_is_taken(struct context *ctx, struct parameter_list *list, const char *name)
{
    const struct parameter *all = list->all.items;
    if (list->all.count > LONGEST_SEARCHED) {
        for (size_t i = list->names.count; i < list->all.count; i++)
            table_put_name(ctx, &list->names, all[i].name, all[i].name);
        return table_get_name(ctx, &list->names, name);
    }
    for (size_t i = 0; i < list->all.count; i++)
        if (*all[i].name == *name && !strcmp(all[i].name, name))
            return true;
    return false;
}

void add_parameter(struct scanner *in, struct parameter_list *list, const struct parameter *parameter, const char *at)
{
    if (name_is_taken(in->ctx, list, parameter->name))
        scan_fail(in, at, "two parameters are named \"%.80s\"", parameter->name);
    PUSH(in->ctx, &list->all, *parameter);
}

const struct signature *take_signature(struct scanner *in)
{
    if (!def_follows(in)) {
        in->setting = SETTING_SCHEMA;
        return take_schema(in);
    }
    in->setting = SETTING_PYTHON;
    scan_to(in, in->at);
    return take_def(in);
}
