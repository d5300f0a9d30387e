/* api/query_table.c: the queries. Each row is defined beside its handler in api/queries. */
#include "api/query.h"

#include "base/suggest.h"

// clang-format off
#define QUERIES(X) \
    X(type) X(equal) X(subtype) X(unify) X(subtract) X(match) X(tensor) \
    X(dtype) X(promote) X(asarray) X(broadcast) X(array) \
    X(signature) X(call) X(bind) X(donate) \
    X(infer) X(graph) X(model) X(verify) X(compat) X(fits) X(cost) X(check)
// clang-format on

#define X(name) extern const struct query query_##name;
QUERIES(X)
#undef X

#define X(name) &query_##name,
static const struct query *const queries[] = {QUERIES(X)};
#undef X

const struct query *query_at(size_t index)
{
    return index < COUNT(queries) ? queries[index] : NULL;
}

size_t query_count(void)
{
    return COUNT(queries);
}

const struct query *query_find(const char *name, size_t size)
{
    for (size_t i = 0; i < COUNT(queries); i++)
        if (size && queries[i]->name[0] == name[0] && strlen(queries[i]->name) == size &&
            !memcmp(queries[i]->name, name, size))
            return queries[i];
    return NULL;
}

const struct query *query_named(struct context *ctx, const char *name, size_t size)
{
    const struct query *query = query_find(name, size);
    if (query)
        return query;
    struct suggestion nearest = suggest_start(name, size);
    for (size_t i = 0; i < query_count(); i++)
        suggest_offer(&nearest, query_at(i)->name);
    fail(ctx, "unknown query \"%.*s\"%s", size < 80 ? (int)size : 80, name, suggest_phrase(ctx, &nearest));
}
