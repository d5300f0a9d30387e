/* call/accept.c: implicit conversions of arguments. Nesting is bounded by that of the types. */
#include "call/accept.h"

#include "types/map.h"
#include "types/relation.h"

typedef VECTOR(const struct type *) alternative_vector;

static void add_alternatives(struct context *ctx, const struct type *type, alternative_vector *found)
{
    if (type->kind == KIND_NUMBER) {
        for (enum kind kind = KIND_INT; kind <= KIND_COMPLEX; kind++)
            PUSH(ctx, found, type_plain(kind));
    } else if (type->kind == KIND_UNION || type->kind == KIND_OPTIONAL) {
        for (size_t i = 0; i < type->count; i++)
            add_alternatives(ctx, type->parts[i], found);
        if (type->kind == KIND_OPTIONAL)
            PUSH(ctx, found, type_plain(KIND_NONE));
    } else {
        PUSH(ctx, found, type);
    }
}

struct alternatives type_alternatives(struct context *ctx, const struct type *type)
{
    alternative_vector found = {0};
    add_alternatives(ctx, type, &found);
    return (struct alternatives){found.count, found.items};
}

/* A container of the same kind with other parts. */
static const struct type *rebuilt(struct context *ctx, const struct type *type, const struct type *const *parts)
{
    switch (type->kind) {
    case KIND_LIST:
        return type_list(ctx, parts[0], LENGTH_UNKNOWN);
    case KIND_DICT:
        return type_dict(ctx, parts[0], parts[1]);
    case KIND_UNION:
        return type_union(ctx, parts, type->count);
    case KIND_TUPLE:
        if (type->name)
            return type_named_tuple(ctx, type->name, type->labels, parts, type->count);
        return type->open ? type_open_tuple(ctx, parts[0]) : type_tuple(ctx, parts, type->count);
    default:
        return type_wrap(ctx, type->kind, parts[0]);
    }
}

const struct type *type_as_script(struct context *ctx, const struct type *type, bool enumerations)
{
    switch (type->kind) {
    case KIND_SYMINT:
        return type_plain(KIND_INT);
    case KIND_SYMFLOAT:
        return type_plain(KIND_FLOAT);
    case KIND_SYMBOOL:
        return type_plain(KIND_BOOL);
    case KIND_LITERAL:
        return type_plain(type->literal.kind);
    case KIND_SCALAR_TYPE:
    case KIND_LAYOUT:
    case KIND_MEMORY_FORMAT:
        return enumerations ? type_plain(KIND_INT) : type;
    default:
        if (type->kind < KIND_OPTIONAL || type->kind > KIND_UNION)
            return type;
    }
    spend(ctx, (int64_t)type->count);
    const struct type **parts = NEW(ctx, const struct type *, type->count);
    bool changed = type->kind == KIND_LIST && type->length != LENGTH_UNKNOWN;
    for (size_t i = 0; i < type->count; i++) {
        parts[i] = type_as_script(ctx, type->parts[i], enumerations);
        changed |= parts[i] != type->parts[i];
    }
    return changed ? rebuilt(ctx, type, parts) : type;
}

/* The place in Python's numeric tower, from 1 for bool; 0 for what is no number. */
static int tower_level(const struct type *type)
{
    static const int levels[KIND_COUNT] = {
        [KIND_BOOL] = 1,  [KIND_SYMBOOL] = 1,  [KIND_INT] = 2,     [KIND_SYMINT] = 2,
        [KIND_FLOAT] = 3, [KIND_SYMFLOAT] = 3, [KIND_COMPLEX] = 4, [KIND_NUMBER] = 4,
    };
    return levels[type->kind == KIND_LITERAL ? type->literal.kind : type->kind];
}

static bool is_choice(const struct type *type)
{
    return type->kind == KIND_UNION || type->kind == KIND_OPTIONAL;
}

static const struct type *each_alternative_as_passed(struct context *ctx, const struct type *actual,
                                                     const struct type *formal, enum dialect dialect)
{
    struct alternatives given = type_alternatives(ctx, actual);
    const struct type **passed = NEW(ctx, const struct type *, given.count);
    for (size_t i = 0; i < given.count; i++)
        passed[i] = type_as_passed(ctx, given.items[i], formal, dialect);
    return type_union(ctx, passed, given.count);
}

/* The conversion to the first of the parameter's alternatives that needs one and may then fit. */
static const struct type *as_some_alternative(struct context *ctx, const struct type *actual, const struct type *formal,
                                              enum dialect dialect)
{
    for (size_t i = 0; i < formal->count && actual->kind != KIND_NONE; i++) {
        const struct type *passed = type_as_passed(ctx, actual, formal->parts[i], dialect);
        if (passed != actual &&
            (type_is_generic(formal->parts[i]) || type_subtype(ctx, passed, formal->parts[i], NULL)))
            return passed;
    }
    return actual;
}

/* Lists are invariant, so a part changes only where the parameter asks less than the argument says. */
static const struct type *invariant_part(struct context *ctx, const struct type *actual, const struct type *formal,
                                         enum dialect dialect)
{
    if (formal->kind == KIND_ANY && dialect == DIALECT_PYTHON)
        return formal;
    if (formal->kind == actual->kind && (formal->kind == KIND_LIST || formal->kind == KIND_DICT))
        return type_as_passed(ctx, actual, formal, dialect);
    return formal->traits & (HAS_SHAPES | HAS_VARIABLES) ? actual : type_unshaped(ctx, actual);
}

static const struct type *parts_as_passed(struct context *ctx, const struct type *actual, const struct type *formal,
                                          enum dialect dialect)
{
    const struct type **parts = NEW(ctx, const struct type *, actual->count);
    bool changed = false;
    for (size_t i = 0; i < actual->count; i++) {
        const struct type *wanted = formal->parts[formal->open ? 0 : i];
        parts[i] = actual->kind == KIND_TUPLE ? type_as_passed(ctx, actual->parts[i], wanted, dialect)
                                              : invariant_part(ctx, actual->parts[i], wanted, dialect);
        changed |= parts[i] != actual->parts[i];
    }
    return changed ? rebuilt(ctx, actual, parts) : actual;
}

static const struct type *tuple_as_list(struct context *ctx, const struct type *tuple, const struct type *list)
{
    for (size_t i = 0; i < tuple->count; i++)
        if (!type_subtype(ctx, tuple->parts[i], list->parts[0], NULL))
            return tuple;
    return list;
}

const struct type *type_as_passed(struct context *ctx, const struct type *actual, const struct type *formal,
                                  enum dialect dialect)
{
    spend(ctx, 1);
    if (actual == formal || (!type_is_generic(formal) && type_subtype(ctx, actual, formal, NULL)))
        return actual;
    if (is_choice(actual) || actual->kind == KIND_NUMBER)
        return each_alternative_as_passed(ctx, actual, formal, dialect);
    if (is_choice(formal))
        return as_some_alternative(ctx, actual, formal, dialect);
    if (formal->kind == KIND_VAR)
        return actual->kind == KIND_LITERAL ? type_plain(actual->literal.kind) : actual;
    if (dialect == DIALECT_PYTHON && formal->kind != KIND_LITERAL && tower_level(actual))
        return tower_level(actual) <= tower_level(formal) ? formal : actual;
    if (dialect == DIALECT_SCHEMA && actual->kind == KIND_TUPLE && formal->kind == KIND_LIST)
        return tuple_as_list(ctx, actual, formal);
    bool container = actual->kind == KIND_LIST || actual->kind == KIND_DICT || actual->kind == KIND_TUPLE;
    if (container && actual->kind == formal->kind &&
        (formal->open || (!actual->open && actual->count == formal->count)))
        return parts_as_passed(ctx, actual, formal, dialect);
    return actual;
}
