/* base/context.h: one thread's engine: its memory, its interned values, its budget and how it fails.
 *
 * Work is done in jobs. Within a job no function returns an error for bad input, a passed limit or lack of
 * memory: it calls fail(), which unwinds to the nearest attempt(). That is safe because all memory belongs to the
 * context; anything else that needs releasing is registered with defer(). A "no" is an answer, not a fault.
 *
 * Scratch memory lives until the job ends. Lasting memory holds what is interned or cached, and lives until
 * context_forget(). Nothing lasting may point into scratch. A job that asks many questions may give back the part of
 * scratch that its walks took between them: see with_brief_scratch(). */
#ifndef SHAPED_BASE_CONTEXT_H
#define SHAPED_BASE_CONTEXT_H

#include "base/arena.h"
#include "base/limit.h"
#include "base/table.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT(array) (sizeof(array) / sizeof(array)[0])
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

/* A verdict, or any fact that may be unknown. Always compare it; NO is not zero. */
enum truth { UNKNOWN, NO, YES };

static inline enum truth truth_of(bool fact)
{
    return fact ? YES : NO;
}

static inline enum truth truth_not(enum truth fact)
{
    return fact == UNKNOWN ? UNKNOWN : truth_of(fact == NO);
}

static inline enum truth truth_and(enum truth a, enum truth b)
{
    return a == NO || b == YES ? a : b;
}

static inline enum truth truth_or(enum truth a, enum truth b)
{
    return a == YES || b == NO ? a : b;
}

enum fault_kind {
    FAULT_INVALID = 1, /* the input is wrong */
    FAULT_LIMIT,       /* the input passes a limit */
    FAULT_MEMORY,      /* the system refused memory */
};

struct fault {
    enum fault_kind kind;
    enum limit limit; /* for FAULT_LIMIT */
    bool in_file;     /* a file is at fault, and not the request that names it */
    size_t column;    /* in the text being parsed, from 1; 0 if there is none */
    char detail[512]; /* valid UTF-8 is not promised: it may quote the input */
};

/* The lasting tables. Each belongs to one module, which decides its keys. */
enum cache {
    CACHE_NAMES,
    CACHE_ATOMS,
    CACHE_PRODUCTS,
    CACHE_SUMS,
    CACHE_SHARDINGS,
    CACHE_TYPES,
    CACHE_SIGNATURES,
    CACHE_PARSED_TYPES,
    CACHE_PARSED_SIGNATURES,
    CACHE_OPERATORS,
    CACHE_SCHEMAS,
    CACHE_KERNELS,
    CACHE_COUNT
};

struct context {
    struct arena scratch, lasting;
    struct arena aside; /* the brief part of scratch; or, while that is in use, the rest */
    bool is_brief;
    uint64_t question; /* rises each time that brief memory is given back */
    struct table caches[CACHE_COUNT];
    uint64_t seed;
    int64_t work_allowed; /* each job's budget; MAX_WORK unless the owner lowers it */

    /* The state of the job. */
    uint64_t job; /* its number, from 1 */
    int64_t work_left;
    bool overworked; /* it ran out of work, even if that fault was caught */
    int depth;
    size_t lasting_before; /* what earlier jobs left, which this one is not charged for */
    struct guard *guard;
    struct deferred *deferred;
    struct dim_scopes *scopes; /* see tensor/scope.h */
    struct table covers;       /* see types/cover.h */
    int64_t fresh_names;       /* how many dim_fresh() has made */
    struct fault fault;        /* the last one */

    /* Set by a program that gave jansson an allocator which it empties itself, to skip freeing trees. */
    bool json_pooled;

    /* Set by a program that rations memory. It is called before an arena grows for `size` bytes, and may fail. */
    void (*growing)(size_t size);
};

/* Returns NULL if memory is short. */
struct context *context_new(void);
void context_free(struct context *ctx);

/* Ends the current job, if any, and starts one with a full budget of work. */
void context_restart(struct context *ctx);

/* As context_restart(), and also drops everything interned or cached. */
void context_forget(struct context *ctx);

/* ---- Faults ---- */

/* Runs `work(ctx, argument)`. Returns false if it failed, with the cause in `ctx->fault`. Attempts nest. */
bool attempt(struct context *ctx, void (*work)(struct context *, void *), void *argument);

/* The input is wrong. The message is lower case, has no final stop, and says how to put things right. */
_Noreturn void fail(struct context *ctx, const char *format, ...) PRINTF_LIKE(2);
_Noreturn void fail_at_column(struct context *ctx, size_t column, const char *format, ...) PRINTF_LIKE(3);
_Noreturn void fail_in_file(struct context *ctx, const char *format, ...) PRINTF_LIKE(2);
_Noreturn void fail_limit(struct context *ctx, enum limit limit);
_Noreturn void fail_memory(struct context *ctx);

/* Passes on the fault that an inner attempt() caught. */
_Noreturn void fail_again(struct context *ctx);

/* Calls `release(resource)` when the job ends, newest first; or at once, if this call fails. */
void defer(struct context *ctx, void (*release)(void *), void *resource);

/* ---- Budget ---- */

/* Charges for work whose amount the input's size does not bound. A step is about ten nanoseconds.
 * Work that a lasting cache saves is charged all the same, so that no answer depends on earlier jobs. */
static inline void spend(struct context *ctx, int64_t steps)
{
    if ((ctx->work_left -= steps) < 0)
        fail_limit(ctx, LIMIT_WORK);
}

/* Raises the budget in proportion to an input's size, so that only work beyond linear is ever refused. */
static inline void earn(struct context *ctx, size_t input_bytes)
{
    ctx->work_left += (int64_t)input_bytes * 16;
}

/* Brackets each level of a recursion that the input drives. A fault unwinds the count too. */
static inline void descend(struct context *ctx)
{
    if (++ctx->depth > MAX_NESTING)
        fail_limit(ctx, LIMIT_NESTING);
}

static inline void ascend(struct context *ctx)
{
    ctx->depth--;
}

/* ---- Memory. None of these returns NULL. ---- */

void *context_take(struct context *ctx, struct arena *arena, size_t size) __attribute__((returns_nonnull));

/* Uninitialised bytes that live until the job ends. */
static inline void *scratch(struct context *ctx, size_t size)
{
    void *piece = arena_try(&ctx->scratch, size);
    return piece ? piece : context_take(ctx, &ctx->scratch, size);
}

/* Uninitialised bytes that live until context_forget(). */
static inline void *lasting(struct context *ctx, size_t size)
{
    void *piece = arena_try(&ctx->lasting, size);
    return piece ? piece : context_take(ctx, &ctx->lasting, size);
}

/* `count` zeroed items in scratch. */
static inline void *scratch_zeroed(struct context *ctx, size_t count, size_t item_size)
{
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size))
        fail_limit(ctx, LIMIT_MEMORY);
    return memset(scratch(ctx, size), 0, size);
}

#define NEW(ctx, type, count) ((type *)scratch_zeroed(ctx, count, sizeof(type)))

void *scratch_copy(struct context *ctx, const void *bytes, size_t size) __attribute__((returns_nonnull));
void *lasting_copy(struct context *ctx, const void *bytes, size_t size) __attribute__((returns_nonnull));

/* Work that keeps nothing may give back its scratch memory: take a mark before it, and rewind to that after. */
struct scratch_mark {
    struct arena arena;
    const struct deferred *deferred;
};

static inline struct scratch_mark scratch_mark(const struct context *ctx)
{
    return (struct scratch_mark){ctx->scratch, ctx->deferred};
}

/* What was deferred meanwhile lives in scratch, so then nothing is given back. */
static inline void scratch_rewind(struct context *ctx, struct scratch_mark mark)
{
    if (ctx->deferred == mark.deferred)
        arena_rewind(&ctx->scratch, mark.arena);
}

/* Runs `work` with scratch memory that lives only until context_next_question(), or else until the job ends. */
void with_brief_scratch(struct context *ctx, void (*work)(struct context *, void *), void *argument);
void context_next_question(struct context *ctx);

/* What the job holds in all its arenas. */
static inline size_t context_held(const struct context *ctx)
{
    return ctx->scratch.held + ctx->aside.held + ctx->lasting.held - ctx->lasting_before;
}

/* A NUL-terminated copy of `size` bytes, in scratch. */
char *scratch_string(struct context *ctx, const char *bytes, size_t size) __attribute__((returns_nonnull));

/* Returns the context's one NUL-terminated copy of these bytes. Fails past LIMIT_NAME. */
const char *intern_name(struct context *ctx, const char *bytes, size_t size) __attribute__((returns_nonnull));

/* A growing array in scratch: `VECTOR(int) sizes = {0}; PUSH(ctx, &sizes, 3);`. PUSH may move the items, and
 * evaluates `vector` more than once. */
#define VECTOR(type)                                                                                                   \
    struct {                                                                                                           \
        __typeof__(type) *items;                                                                                       \
        size_t count, capacity;                                                                                        \
    }

#define PUSH(ctx, vector, ...)                                                                                         \
    do {                                                                                                               \
        __typeof__(*(vector)->items) pushed_ = __VA_ARGS__;                                                            \
        if ((vector)->count == (vector)->capacity)                                                                     \
            (vector)->items = scratch_grow(ctx, (vector)->items, &(vector)->capacity, sizeof pushed_);                 \
        (vector)->items[(vector)->count++] = pushed_;                                                                  \
    } while (0)

/* Points `item` at each of a vector's items in turn. The vector must not grow meanwhile. */
// NOLINTBEGIN(bugprone-macro-parentheses): `type` and `item` make a declaration
#define FOR_EACH(type, item, vector)                                                                                   \
    for (type *item = (vector)->items; item && item < (vector)->items + (vector)->count; item++)
// NOLINTEND(bugprone-macro-parentheses)

typedef VECTOR(const char *) name_vector;

/* Doubles `*capacity` and returns where the items now are. */
void *scratch_grow(struct context *ctx, void *items, size_t *capacity, size_t item_size)
    __attribute__((returns_nonnull));

#endif
