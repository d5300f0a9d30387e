/* types/protocol.c: making Python's protocols, and seeing other types as them. */
#include "types/protocol.h"

#include "tensor/layout.h"
#include "types/intern.h"
#include "types/match.h"
#include "types/signature.h"

const struct type *type_mapping(struct context *ctx, const struct type *key, const struct type *value)
{
    const struct type *parts[] = {key, value};
    return type_intern(ctx, &(struct type){.kind = KIND_MAPPING, .count = 2, .parts = parts});
}

const struct type *type_callable(struct context *ctx, const struct type *const *parts, size_t count, bool open)
{
    if (open && parts[0]->kind == KIND_ANY)
        return type_class(ctx, KIND_CLASS, CALLABLE_CLASS, &(struct class_body){0});
    return type_intern(ctx, &(struct type){.kind = KIND_CALLABLE, .count = count, .parts = parts, .open = open});
}

static bool is_any_callable(const struct type *type)
{
    return type->kind == KIND_CLASS && !strcmp(type->name, CALLABLE_CLASS);
}

bool type_holds_callable(struct context *ctx, const struct type *type, bool open)
{
    spend(ctx, 1);
    if (type->kind == KIND_CALLABLE ? type->open == open : open && is_any_callable(type))
        return true;
    for (size_t i = 0; i < type->count; i++)
        if (type_holds_callable(ctx, type->parts[i], open))
            return true;
    return false;
}

/* What a loop over a tensor gives; NULL for a scalar. */
static const struct type *row_of(struct context *ctx, const struct tensor *tensor)
{
    struct tensor row = {tensor->dtype, RANK_UNKNOWN, .device = tensor->device};
    if (tensor->rank > 0 && !dim_is_run(tensor->shape[0])) {
        row.rank = tensor->rank - 1;
        row.shape = tensor->shape + 1;
    }
    return tensor->rank ? type_tensor(ctx, &row) : NULL;
}

/* NULL if it cannot be iterated, and for a sequence, whose elements line up as they are. */
static const struct type *element_of(struct context *ctx, const struct type *type, bool passed)
{
    switch (type_widened(type)->kind) {
    case KIND_STR:
        return type_plain(KIND_STR);
    case KIND_ANY_LIST:
    case KIND_ANY_TUPLE:
        return type_plain(KIND_ANY);
    case KIND_DICT:
    case KIND_MAPPING:
        return type->parts[0];
    case KIND_TENSOR:
        return passed ? row_of(ctx, &type->tensor) : NULL;
    default:
        return NULL;
    }
}

static const struct type *result_of(struct context *ctx, const struct signature *signature)
{
    const struct type **results = NEW(ctx, const struct type *, signature->return_count);
    for (size_t i = 0; i < signature->return_count; i++)
        results[i] = signature->returns[i].type;
    if (signature->open_returns)
        return type_plain(KIND_ANY);
    if (signature->return_count > 1)
        return type_tuple(ctx, results, signature->return_count);
    return signature->return_count ? results[0] : type_plain(KIND_NONE);
}

/* Writes the types of the parameters that `count` arguments by position go to. Returns false if they are no call. */
static bool take_positions(const struct signature *signature, const struct type **parts, size_t count)
{
    size_t taken = 0;
    for (const struct parameter *parameter = signature->parameters;
         parameter < signature->parameters + signature->parameter_count; parameter++) {
        if (parameter->passing == PASS_REST) {
            while (taken < count)
                parts[taken++] = parameter->type;
        } else if (taken < count && (parameter->passing == PASS_EITHER || parameter->passing == PASS_POSITIONAL)) {
            parts[taken++] = parameter->type;
        } else if (parameter->passing != PASS_REST_KEYWORDS && !parameter->fallback) {
            return false;
        }
    }
    return taken == count || signature->open_parameters;
}

/* A function's own variables and names are solved anew at each call, here from what `expected` will give it. Parameters
 * that take that become Any. The others stay as they are, for the comparison to find fault with. */
static void solve_own_names(struct context *ctx, const struct type **parts, const struct type *expected)
{
    const struct type **taken = NEW(ctx, const struct type *, expected->count),
                      **given = NEW(ctx, const struct type *, expected->count), *any = type_plain(KIND_ANY);
    size_t last = expected->count - 1, count = 0;
    bool settled = true;
    for (size_t i = 0; i < last; i++) {
        if (!type_is_generic(parts[i]) || expected->parts[i] == any)
            continue;
        taken[count] = parts[i];
        given[count] = expected->parts[i];
        settled &= !type_is_generic(given[count++]);
    }
    struct match match;
    bool solved = match_types(ctx, taken, given, count, &match, NULL) == YES;
    for (size_t i = 0; solved && i < last; i++)
        parts[i] = type_is_generic(parts[i]) ? any : parts[i];
    if (type_is_generic(parts[last])) {
        const struct type *result = solved && settled ? match_fill(ctx, &match, parts[last]) : NULL;
        parts[last] = result ? result : any;
    }
}

static const struct type *as_callable(struct context *ctx, const struct type *found, const struct type *expected,
                                      bool passed)
{
    size_t count = expected->count;
    const struct type **parts = NEW(ctx, const struct type *, count);
    spend(ctx, (int64_t)count);
    for (size_t i = 0; i < count; i++)
        parts[i] = type_plain(KIND_ANY);
    if (found->kind == KIND_CALLABLE && ((found->open && passed) || expected->open)) {
        parts[count - 1] = found->parts[found->count - 1];
    } else if (found->kind == KIND_FUNCTION &&
               (expected->open || take_positions(found->methods[0], parts, count - 1))) {
        parts[count - 1] = result_of(ctx, found->methods[0]);
        solve_own_names(ctx, parts, expected);
    } else if (!passed || !is_any_callable(found)) {
        return found;
    }
    return type_intern(ctx, &(struct type){KIND_CALLABLE, .count = count, .parts = parts, .open = expected->open});
}

const struct type *type_seen_as(struct context *ctx, const struct type *found, const struct type *expected, bool passed)
{
    if (expected->kind == KIND_CALLABLE)
        return as_callable(ctx, found, expected, passed);
    if (expected->kind == KIND_MAPPING && found->kind == KIND_DICT)
        return type_mapping(ctx, found->parts[0], found->parts[1]);
    const struct type *element = expected->kind == KIND_ITERABLE ? element_of(ctx, found, passed) : NULL;
    return element ? type_wrap(ctx, KIND_ITERABLE, element) : found;
}
