/* types/union.c: unions as sets of members, none of which covers another. */
#include "types/cover.h"
#include "types/intern.h"
#include "types/kind.h"
#include "types/print.h"
#include "types/relation.h"

#include <stdlib.h>

void type_add_members(struct context *ctx, const struct type *type, type_vector *members)
{
    if (!type_is_union(type)) {
        PUSH(ctx, members, type);
        return;
    }
    for (size_t i = 0; i < type->count; i++)
        type_add_members(ctx, type->parts[i], members);
    if (type->kind == KIND_OPTIONAL)
        PUSH(ctx, members, type_plain(KIND_NONE));
}

/* TorchScript's order, by kind and then by schema text; the full text settles what that leaves open. */
static int member_order(struct context *ctx, const struct type *a, const struct type *b)
{
    if (a == b || a->kind != b->kind)
        return kind_rows[a->kind].position - kind_rows[b->kind].position;
    if (a->kind == KIND_LITERAL && a->literal.kind == KIND_INT && b->literal.kind == KIND_INT)
        return a->literal.number < b->literal.number ? -1 : 1;
    int order = strcmp(type_schema_text(ctx, a), type_schema_text(ctx, b));
    return order ? order : strcmp(type_text(ctx, a), type_text(ctx, b));
}

/* qsort() passes no context of its own. */
struct sorted_member {
    struct context *ctx;
    const struct type *type;
};

static int sorting_order(const void *left, const void *right)
{
    const struct sorted_member *a = left, *b = right;
    return member_order(a->ctx, a->type, b->type);
}

static void sort_members(struct context *ctx, type_vector *members)
{
    /* Texts are made first, since a fault must not unwind through qsort(). */
    size_t of_kind[KIND_COUNT] = {0};
    struct sorted_member *sorted = NEW(ctx, struct sorted_member, members->count);
    for (size_t i = 0; i < members->count; i++)
        of_kind[members->items[i]->kind]++;
    for (size_t i = 0; i < members->count; i++) {
        sorted[i] = (struct sorted_member){ctx, members->items[i]};
        if (of_kind[members->items[i]->kind] > 1) {
            type_schema_text(ctx, members->items[i]);
            type_text(ctx, members->items[i]);
        }
    }
    qsort(sorted, members->count, sizeof *sorted, sorting_order);

    size_t kept = 0;
    for (size_t i = 0; i < members->count; i++)
        if (!i || sorted[i].type != sorted[i - 1].type)
            members->items[kept++] = sorted[i].type;
    members->count = kept;
}

/* Adds `number` or `bool` where members make it up between them, and takes None out. Returns whether it was there. */
static bool fold_members(struct context *ctx, type_vector *members)
{
    bool present[KIND_COUNT] = {0}, truths[2] = {0};
    size_t kept = 0;
    for (size_t i = 0; i < members->count; i++) {
        const struct type *member = members->items[i];
        present[member->kind] = true;
        if (member->kind == KIND_LITERAL && member->literal.kind == KIND_BOOL)
            truths[member->literal.number] = true;
        if (member->kind != KIND_NONE)
            members->items[kept++] = member;
    }
    members->count = kept;
    if (present[KIND_INT] && present[KIND_FLOAT] && present[KIND_COMPLEX])
        PUSH(ctx, members, type_plain(KIND_NUMBER));
    if (truths[0] && truths[1])
        PUSH(ctx, members, type_plain(KIND_BOOL));
    return present[KIND_NONE];
}

/* Of members that cover each other, the first stays. */
static bool is_made_needless_by(struct context *ctx, const struct type *type, const struct type *member)
{
    return type != member && type_subtype(ctx, type, member, NULL) &&
           (!type_subtype(ctx, member, type, NULL) || member_order(ctx, member, type) < 0);
}

/* The types for which `test` holds with none of `others`. */
static type_vector uncovered(struct context *ctx, const type_vector *types, const type_vector *others, cover_test *test)
{
    struct cover cover = {others->items, others->count};
    type_vector kept = {0};
    for (size_t i = 0; i < types->count; i++)
        if (!cover_holds(ctx, &cover, types->items[i], test))
            PUSH(ctx, &kept, types->items[i]);
    return kept;
}

static type_vector members_of(struct context *ctx, const struct type *const *types, size_t count)
{
    type_vector members = {0};
    for (size_t i = 0; i < count; i++) {
        spend(ctx, types[i]->size);
        type_add_members(ctx, types[i], &members);
    }
    return members;
}

const struct type *type_union(struct context *ctx, const struct type *const *members, size_t count)
{
    if (!count)
        fail(ctx, "a union needs at least one member");
    type_vector flat = members_of(ctx, members, count);
    bool optional = fold_members(ctx, &flat);
    if (!flat.count)
        return type_plain(KIND_NONE);
    if (flat.count > 1)
        sort_members(ctx, &flat);
    if (flat.count > MAX_UNION)
        fail_limit(ctx, LIMIT_UNION);

    type_vector kept = uncovered(ctx, &flat, &flat, is_made_needless_by);
    if (!kept.count)
        fail(ctx, "the members of this union give one name to classes that differ; give each class its own");
    const struct type *rest =
        kept.count == 1
            ? kept.items[0]
            : type_intern(ctx, &(struct type){.kind = KIND_UNION, .count = kept.count, .parts = kept.items});
    return optional ? type_wrap(ctx, KIND_OPTIONAL, rest) : rest;
}

const struct type *type_subtract(struct context *ctx, const struct type *type, const struct type *const *remove,
                                 size_t count)
{
    type_vector members = members_of(ctx, &type, 1), removed = members_of(ctx, remove, count);
    for (size_t i = 0; i < members.count; i++) {
        if (members.items[i]->kind == KIND_NUMBER) {
            members.items[i] = type_plain(KIND_INT);
            PUSH(ctx, &members, type_plain(KIND_FLOAT));
            PUSH(ctx, &members, type_plain(KIND_COMPLEX));
        } else if (members.items[i]->kind == KIND_BOOL) {
            members.items[i] = type_literal(ctx, (struct literal){KIND_BOOL, true});
            PUSH(ctx, &members, type_literal(ctx, (struct literal){KIND_BOOL, false}));
        }
    }
    type_vector kept = uncovered(ctx, &members, &removed, is_covered_by);
    return kept.count ? type_union(ctx, kept.items, kept.count) : NULL;
}
