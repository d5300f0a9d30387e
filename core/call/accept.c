/* call/accept.c: implicit conversions of arguments. Nesting is bounded by that of the types. */
#include "call/accept.h"

#include "types/map.h"
#include "types/structure.h"

type_vector type_alternatives(struct context *ctx, const struct type *type)
{
    type_vector members = {0};
    type_add_members(ctx, type, &members);
    for (size_t i = 0; i < members.count; i++)
        if (members.items[i]->kind == KIND_NUMBER) {
            members.items[i] = type_plain(KIND_INT);
            PUSH(ctx, &members, type_plain(KIND_FLOAT));
            PUSH(ctx, &members, type_plain(KIND_COMPLEX));
        }
    return members;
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
    case KIND_LIST:
        return type_list(ctx, type_as_script(ctx, type->parts[0], enumerations), LENGTH_UNKNOWN);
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
    bool changed = false;
    for (size_t i = 0; i < type->count; i++) {
        parts[i] = type_as_script(ctx, type->parts[i], enumerations);
        changed |= parts[i] != type->parts[i];
    }
    return changed ? type_with_parts(ctx, type, parts) : type;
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

static const struct type *each_alternative_as_passed(struct context *ctx, const struct type *actual,
                                                     const struct type *formal, enum dialect dialect)
{
    type_vector given = type_alternatives(ctx, actual);
    const struct type **passed = NEW(ctx, const struct type *, given.count);
    for (size_t i = 0; i < given.count; i++) {
        passed[i] = type_as_passed(ctx, given.items[i], formal, dialect);
        /* One member that cannot fit settles it, however many follow. */
        if (!type_is_generic(formal) && !(passed[i]->traits & HAS_SHAPES) && passed[i]->kind != KIND_TENSOR &&
            !type_subtype(ctx, passed[i], formal, NULL))
            return actual;
    }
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

bool parts_line_up(const struct type *actual, const struct type *formal)
{
    if (formal->kind == KIND_SEQUENCE || (formal->kind == KIND_ITERABLE && actual->kind != KIND_ITERABLE))
        return type_is_sequence(actual);
    if (type_is_protocol(formal))
        return actual->kind == formal->kind && actual->count == formal->count && actual->open == formal->open;
    bool container = actual->kind == KIND_LIST || actual->kind == KIND_DICT || actual->kind == KIND_TUPLE;
    return container && actual->kind == formal->kind &&
           (formal->open || (!actual->open && actual->count == formal->count));
}

/* A callable's parameter fits if it takes what the callable will be given. */
static const struct type *parameter_part(struct context *ctx, const struct type *actual, const struct type *formal)
{
    if (formal->kind == KIND_ANY)
        return formal;
    const struct type *given = type_is_generic(formal) ? NULL : type_as_passed(ctx, formal, actual, DIALECT_PYTHON);
    return given && type_subtype(ctx, given, actual, NULL) ? formal : actual;
}

static const struct type *parts_as_passed(struct context *ctx, const struct type *actual, const struct type *formal,
                                          enum dialect dialect)
{
    const struct type **parts = NEW(ctx, const struct type *, actual->count);
    bool changed = false;
    for (size_t i = 0; i < actual->count; i++) {
        const struct type *wanted = part_for(formal, i);
        if (is_parameter_part(formal, i))
            parts[i] = parameter_part(ctx, actual->parts[i], wanted);
        else if (variance_within(formal, i, COVARIANT) == COVARIANT)
            parts[i] = type_as_passed(ctx, actual->parts[i], wanted, dialect);
        else
            parts[i] = invariant_part(ctx, actual->parts[i], wanted, dialect);
        changed |= parts[i] != actual->parts[i];
    }
    return changed ? type_with_parts(ctx, actual, parts) : actual;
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
    if (dialect == DIALECT_PYTHON && formal->kind == KIND_PYOBJECT)
        return formal;
    if (type_is_union(actual) || actual->kind == KIND_NUMBER)
        return each_alternative_as_passed(ctx, actual, formal, dialect);
    if (type_is_union(formal))
        return as_some_alternative(ctx, actual, formal, dialect);
    if (formal->kind == KIND_VAR)
        return actual->kind == KIND_LITERAL ? type_plain(actual->literal.kind) : actual;
    if (dialect == DIALECT_PYTHON && formal->kind != KIND_LITERAL && tower_level(actual))
        return tower_level(actual) <= tower_level(formal) ? formal : actual;
    if ((actual->kind == KIND_FUNCTION || actual->kind == KIND_CALLABLE) && formal->kind == KIND_CLASS &&
        !strcmp(formal->name, CALLABLE_CLASS))
        return formal;
    if (dialect == DIALECT_SCHEMA && actual->kind == KIND_TUPLE && type_is_sequence(actual) &&
        formal->kind == KIND_LIST)
        return tuple_as_list(ctx, actual, formal);
    const struct type *seen = type_seen_as(ctx, actual, formal, true);
    return parts_line_up(seen, formal) ? parts_as_passed(ctx, seen, formal, dialect) : actual;
}

const struct type *type_with_any_assumed(struct context *ctx, const struct type *actual, const struct type *formal)
{
    if (actual->kind == KIND_ANY)
        return formal->kind == KIND_VAR ? actual : formal;
    if (!(actual->traits & HAS_ANY))
        return actual;
    for (size_t i = 0; type_is_union(formal) && i < formal->count; i++)
        if (parts_line_up(actual, formal->parts[i]))
            return type_with_any_assumed(ctx, actual, formal->parts[i]);
    bool each = type_is_union(actual);
    if (!each && !parts_line_up(actual, formal))
        return actual;
    spend(ctx, (int64_t)(actual->count + formal->count));
    const struct type **parts = NEW(ctx, const struct type *, actual->count);
    for (size_t i = 0; i < actual->count; i++)
        parts[i] = type_with_any_assumed(ctx, actual->parts[i], each ? formal : part_for(formal, i));
    return type_with_parts(ctx, actual, parts);
}

bool has_tuple_for_list(struct context *ctx, const struct type *actual, const struct type *formal)
{
    type_vector given = type_alternatives(ctx, actual);
    for (size_t i = 0; i < given.count; i++) {
        const struct type *tuple = given.items[i];
        if (tuple->kind != KIND_TUPLE)
            continue;
        type_vector wanted = type_alternatives(ctx, formal);
        spend(ctx, (int64_t)wanted.count);
        bool listed = false, taken = false;
        for (size_t j = 0; j < wanted.count; j++) {
            const struct type *other = wanted.items[j];
            bool aligned = parts_line_up(tuple, other), inside = false;
            for (size_t k = 0; aligned && k < tuple->count && !inside; k++)
                inside = has_tuple_for_list(ctx, tuple->parts[k], part_for(other, k));
            listed |= inside || other->kind == KIND_LIST;
            taken |= (aligned && !inside) || other->kind == KIND_VAR || other->kind == KIND_ANY_TUPLE;
        }
        if (listed && !taken)
            return true;
    }
    return false;
}
