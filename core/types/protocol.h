/* types/protocol.h: Python's Iterable, Mapping and Callable, which values of other kinds are too.
 *
 * An iterable wraps its element. A mapping's parts are its key, which is invariant, and its value. A callable's are its
 * parameters, which are contravariant, and then its result; an `open` one takes any arguments. */
#ifndef SHAPED_TYPES_PROTOCOL_H
#define SHAPED_TYPES_PROTOCOL_H

#include "types/type.h"

static inline bool type_is_protocol(const struct type *type)
{
    return type->kind == KIND_ITERABLE || type->kind == KIND_MAPPING || type->kind == KIND_CALLABLE;
}

static inline bool is_parameter_part(const struct type *container, size_t index)
{
    return container->kind == KIND_CALLABLE && index + 1 < container->count;
}

const struct type *type_mapping(struct context *ctx, const struct type *key, const struct type *value);

/* `parts` are the parameters and then the result, which is all that an open one has. `Callable[..., Any]` asks nothing,
 * and is the class CALLABLE_CLASS. */
const struct type *type_callable(struct context *ctx, const struct type *const *parts, size_t count, bool open);

/* Whether it is, or has inside it, a callable that is `open`, or else one that lists its parameters. */
bool type_holds_callable(struct context *ctx, const struct type *type, bool open);

/* What `found` is to code that expects `expected`, with parts that line up: a dict is an iterable of its keys, and a
 * function the callable that a call by position makes of it. Any other is returned as it is.
 *
 * An argument, which is `passed`, may also be a tensor for an iterable, or a callable that does not say what it takes.
 * Subtyping would not be transitive with those. */
const struct type *type_seen_as(struct context *ctx, const struct type *found, const struct type *expected,
                                bool passed);

#endif
