/* api/library/library.h: what the entry points of libshaped share.
 *
 * Each call is one job of the context's engine. ENTER() starts it and is where a fault lands, so that a fault becomes
 * a return value and never unwinds through the caller. An entry point must not call another that has ENTER(). */
#ifndef SHAPED_API_LIBRARY_LIBRARY_H
#define SHAPED_API_LIBRARY_LIBRARY_H

#include "base/guard.h"
#include "shaped/shaped.h"
#include "types/signature.h"

/* What the latest query left, in the memory of `queries`. */
struct asked {
    shaped_report report;
    struct json_t *answer; /* parsed when it is first needed */
};

struct shaped_context {
    struct context *engine;
    struct context *queries; /* made on first use; a query may drop its engine's types, so it has its own */
    struct arena kept;       /* see keep_scratch() */
    struct guard guard;
    struct asked asked;
};

/* Declares `ctx`, and makes the function return `failure` on a fault or if `context` is NULL. */
#define ENTER(context, failure)                                                                                        \
    if (!(context))                                                                                                    \
        return failure;                                                                                                \
    if (_setjmp((context)->guard.landing))                                                                             \
        return failure;                                                                                                \
    struct context *ctx = (context)->engine;                                                                           \
    context_restart(ctx)

/* Nothing is read after a fault lands, so no register can be stale. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wclobbered"
#endif

/* Makes this call's scratch memory last until the next call that does the same. */
void keep_scratch(shaped_context *context);

/* Fails for a type or signature that is NULL, keeping the error of the call that gave it if there was one. */
_Noreturn void fail_on_null(struct context *ctx);

/* ---- Between public and inner values. Those that take `ctx` fail on NULL. ---- */

static inline const shaped_type *public_type(const struct type *type)
{
    return (const shaped_type *)type;
}

static inline const struct type *inner_type(const shaped_type *type)
{
    return (const struct type *)type;
}

static inline const struct type *given_type(struct context *ctx, const shaped_type *type)
{
    if (!type)
        fail_on_null(ctx);
    return inner_type(type);
}

static inline const struct signature *given_signature(struct context *ctx, const shaped_signature *signature)
{
    if (!signature)
        fail_on_null(ctx);
    return (const struct signature *)signature;
}

/* Returns `pointer`. `what` names the argument. */
const void *given_pointer(struct context *ctx, const void *pointer, const char *what) __attribute__((returns_nonnull));

/* Copies a caller's struct, which starts with its size, into ours. It may be NULL or of another release: what it lacks
 * is zero. Fails if it sets what ours lacks. */
#define READ_SIZED(ctx, type, into, given) read_sized(ctx, into, sizeof(type), given, #type)
void read_sized(struct context *ctx, void *into, size_t known_size, const void *given, const char *what);

/* Arrays of `count` items, which may be NULL if that is 0. */
const struct type *const *given_types(struct context *ctx, const shaped_type *const *types, size_t count);
const char *const *given_names(struct context *ctx, const char *const *names, size_t count);

/* Also fails on a type that is no tensor. */
const struct tensor *given_tensor(struct context *ctx, const shaped_type *type);

static inline shaped_verdict public_verdict(enum truth truth)
{
    return truth == YES ? SHAPED_YES : truth == NO ? SHAPED_NO : SHAPED_UNKNOWN;
}

/* A copy that lives as long as the types do. Equal texts share one. */
const char *lasting_text(struct context *ctx, const char *text);

#endif
