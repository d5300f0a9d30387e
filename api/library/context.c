/* api/library/context.c: contexts, errors, and the checks on what a caller gives. */
#include "api/library/library.h"

#include "types/print.h"

#include <assert.h>
#include <stdlib.h>

static_assert((int)SHAPED_ERROR_INVALID == FAULT_INVALID && (int)SHAPED_ERROR_LIMIT == FAULT_LIMIT &&
                  (int)SHAPED_ERROR_MEMORY == FAULT_MEMORY,
              "error codes are fault kinds");

const char *shaped_version(void)
{
    return SHAPED_VERSION;
}

long shaped_version_number(void)
{
    return SHAPED_VERSION_NUMBER;
}

shaped_context *shaped_context_new(void)
{
    shaped_context *context = calloc(1, sizeof *context);
    if (!context || !(context->engine = context_new())) {
        free(context);
        return NULL;
    }
    context->engine->guard = &context->guard;
    return context;
}

void shaped_context_free(shaped_context *context)
{
    if (!context)
        return;
    context_free(context->engine);
    context_free(context->queries);
    arena_free(&context->kept);
    free(context);
}

void shaped_context_clear(shaped_context *context)
{
    if (!context)
        return;
    context_forget(context->engine);
    context->engine->fault = (struct fault){0};
    context_free(context->queries);
    context->queries = NULL;
    context->asked = (struct asked){0};
    arena_free(&context->kept);
}

shaped_error_info shaped_error(const shaped_context *context)
{
    if (!context)
        return (shaped_error_info){SHAPED_ERROR_MEMORY, "there is no context"};
    const struct fault *fault = &context->engine->fault;
    return (shaped_error_info){(shaped_error_code)fault->kind, fault->detail, fault->column};
}

void keep_scratch(shaped_context *context)
{
    struct arena older = context->kept;
    context->kept = context->engine->scratch;
    context->engine->scratch = older;
}

void fail_on_null(struct context *ctx)
{
    if (ctx->fault.kind)
        fail_again(ctx);
    fail(ctx, "a type or a signature is NULL");
}

const void *given_pointer(struct context *ctx, const void *pointer, const char *what)
{
    if (!pointer)
        fail(ctx, "%s is NULL", what);
    return pointer;
}

void read_sized(struct context *ctx, void *into, size_t known_size, const void *given, const char *what)
{
    enum { LARGEST = 4096 };
    memset(into, 0, known_size);
    if (!given)
        return;
    size_t given_size = *(const size_t *)given;
    if (given_size < sizeof(size_t) || given_size > LARGEST || given_size % sizeof(size_t))
        fail(ctx, "the size of a %s is given as %zu; set it to the struct's sizeof", what, given_size);
    for (size_t i = known_size; i < given_size; i++)
        if (((const char *)given)[i])
            fail(ctx, "a %s sets a member that libshaped " SHAPED_VERSION " does not have; upgrade the library", what);
    memcpy(into, given, given_size < known_size ? given_size : known_size);
}

const struct type *const *given_types(struct context *ctx, const shaped_type *const *types, size_t count)
{
    if (count > MAX_TYPE)
        fail_limit(ctx, LIMIT_TYPE);
    if (count && !types)
        fail(ctx, "an array of types is NULL");
    const struct type **inner = scratch(ctx, count * sizeof *inner);
    for (size_t i = 0; i < count; i++)
        inner[i] = given_type(ctx, types[i]);
    return inner;
}

const char *const *given_names(struct context *ctx, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        given_pointer(ctx, names ? names[i] : NULL, "a name");
    return names;
}

const struct tensor *given_tensor(struct context *ctx, const shaped_type *type)
{
    const struct type *inner = given_type(ctx, type);
    if (inner->kind != KIND_TENSOR)
        fail(ctx, "expected a tensor type, found %s", type_brief(ctx, inner));
    return &inner->tensor;
}

const char *lasting_text(struct context *ctx, const char *text)
{
    struct table *texts = &ctx->caches[CACHE_NAMES];
    const char *copy = table_get_name(ctx, texts, text);
    if (!copy) {
        copy = lasting_copy(ctx, text, strlen(text) + 1);
        table_put_name(ctx, texts, copy, copy);
    }
    return copy;
}
