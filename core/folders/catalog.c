/* folders/catalog.c: the built-in architectures are one text, in the order of their names, which folders.mk joins and
 * the assembler includes. It is searched where it lies, so only the pages of the one that is wanted are read. */
#include "base/portable.h"
#include "folders/architecture.h"

#define HEADING "\ntype "

EMBED_FILE(catalog, CATALOG_FILE);

/* The first heading from there on, or the end. */
static const char *next_heading(const char *at)
{
    const char *heading = strstr(at, HEADING);
    return heading ? heading : catalog_end;
}

static const char *name_under(struct context *ctx, const char *heading)
{
    const char *name = heading + strlen(HEADING);
    return scratch_string(ctx, name, strcspn(name, "\n"));
}

/* What comes before the first heading is for all of them. */
const struct architecture *architecture_shared(struct context *ctx)
{
    return architecture_parse(ctx, (struct file){catalog, (size_t)(next_heading(catalog) - catalog)});
}

static struct architecture *with_shared(struct context *ctx, struct file text)
{
    struct architecture *architecture = architecture_parse(ctx, text);
    architecture->shared = architecture_shared(ctx);
    return architecture;
}

const struct architecture *architecture_read(struct context *ctx, struct file text)
{
    struct architecture *architecture = with_shared(ctx, text);
    architecture->is_template = true;
    return architecture;
}

const struct architecture *architecture_named(struct context *ctx, const char *model_type)
{
    for (const char *low = catalog, *high = catalog_end; low < high;) {
        const char *middle = low + (high - low) / 2, *heading = next_heading(middle);
        int order = heading < high ? strcmp(model_type, name_under(ctx, heading)) : -1;
        if (order == 0)
            return with_shared(ctx, (struct file){heading, (size_t)(next_heading(heading + 1) - heading)});
        low = order > 0 ? heading + 1 : low;
        high = order < 0 ? middle : high;
    }
    return NULL;
}

name_vector architecture_names(struct context *ctx)
{
    name_vector names = {0};
    for (const char *at = next_heading(catalog); at < catalog_end; at = next_heading(at + 1))
        PUSH(ctx, &names, name_under(ctx, at));
    return names;
}
