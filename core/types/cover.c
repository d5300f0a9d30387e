/* types/cover.c: an index of types by the facts that their subtypes must share.
 *
 * A fact is a hash of a place in a type and of what stands there, such as "element 1, dimension 0 is 3". A subtype has
 * every fact that its supertype demands. Each member is filed under the rarest of its demands, so looking up a type's
 * own facts finds all of its supertypes and few others. Hashes only choose whom to try, so collisions are harmless. */
#include "types/cover.h"

#include "types/relation.h"
#include "types/signature.h"

enum { FEW_MEMBERS = 16 };

/* Places that are not a position among parts or dimensions. */
enum { AT_KIND = -1, AT_NAME = -2, AT_LENGTH = -3, AT_DTYPE = -4, AT_DEVICE = -5, AT_METHOD = -6, AT_STRIDES = -7 };

struct facts {
    struct context *ctx;
    bool demanded; /* list what every subtype has, rather than what any supertype may ask for */
    VECTOR(uint64_t) list;
};

struct group {
    uint64_t fact;
    size_t demand; /* how many members demand the fact */
    type_vector members;
};

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return (hash ^ hash >> 29) + 1;
}

static void add_fact(struct facts *facts, uint64_t place, int64_t within, uint64_t value)
{
    PUSH(facts->ctx, &facts->list, mix(mix(place, within), value));
}

/* A `?` is no fact, and dimensions after a run count from the end. */
static void add_dims(struct facts *facts, uint64_t place, const struct dim *dims, int rank)
{
    for (int from_end = 0; from_end < 2; from_end++) {
        for (int i = 0; i < rank; i++) {
            struct dim dim = dims[from_end ? rank - 1 - i : i];
            if (dim_is_untied_run(dim))
                break;
            if (!dim_is_unknown(dim))
                add_fact(facts, mix(place, from_end), i, mix(dim.value, (uintptr_t)dim.sum));
        }
    }
}

static void add_tensor(struct facts *facts, uint64_t place, const struct tensor *tensor)
{
    if (tensor->dtype)
        add_fact(facts, place, AT_DTYPE, tensor->dtype);
    if (tensor->device)
        add_fact(facts, place, AT_DEVICE, (uintptr_t)tensor->device);
    add_dims(facts, place, tensor->shape, tensor->rank);
    if (tensor->strides)
        add_dims(facts, mix(place, AT_STRIDES), tensor->strides, tensor->rank);
}

static void add_methods(struct facts *facts, uint64_t place, const struct type *type)
{
    for (size_t i = 0; i < type->method_count; i++) {
        const char *name = type->methods[i]->name;
        add_fact(facts, place, AT_METHOD, (uintptr_t)intern_name(facts->ctx, name, strlen(name)));
    }
}

static void add_facts(struct facts *facts, uint64_t place, const struct type *type)
{
    switch (type->kind) {
    case KIND_OPTIONAL:
    case KIND_UNION:
        /* What all members have, the first has. */
        if (!facts->demanded)
            add_facts(facts, place, type->parts[0]);
        return;
    case KIND_INTERFACE:
        add_methods(facts, place, type);
        return;
    case KIND_CLASS:
    case KIND_ENUM:
        add_fact(facts, place, AT_NAME, (uintptr_t)type->name);
        if (!facts->demanded)
            add_methods(facts, place, type);
        return;
    case KIND_VAR:
    case KIND_LITERAL:
    case KIND_FUNCTION:
        add_fact(facts, place, AT_NAME, (uintptr_t)type);
        add_fact(facts, place, AT_KIND, type_widened(type)->kind);
        return;
    case KIND_TENSOR:
        add_tensor(facts, place, &type->tensor);
        break;
    case KIND_LIST:
        if (type->length != LENGTH_UNKNOWN)
            add_fact(facts, place, AT_LENGTH, type->length);
        break;
    case KIND_TUPLE:
        if (type->open)
            return;
        add_fact(facts, place, AT_LENGTH, type->count);
        for (size_t i = 0; i < type->label_count; i++)
            add_fact(facts, mix(place, AT_NAME), (int64_t)i, (uintptr_t)type->labels[i]);
        break;
    case KIND_ANY:
    case KIND_NUMBER:
    case KIND_ANY_LIST:
    case KIND_ANY_TUPLE:
    case KIND_ANY_ENUM:
    case KIND_ANY_CLASS:
        return;
    default:
        break;
    }
    add_fact(facts, place, AT_KIND, type->kind);

    /* Under an invariant type even a union has no subtypes but its equals, so it may demand what it has. */
    bool covariant = type->kind == KIND_TUPLE || type->kind == KIND_FUTURE || type->kind == KIND_AWAIT;
    for (size_t i = 0; i < type->count; i++) {
        const struct type *part = type->parts[i];
        add_facts(facts, mix(place, i), part);
        if (!covariant && type_is_union(part) && !(part->traits & HAS_TWINS))
            add_fact(facts, mix(place, i), AT_NAME, (uintptr_t)part);
    }
}

/* Every type has the fact 0, which serves a member that demands nothing else. */
static void list_facts(struct facts *facts, const struct type *type)
{
    facts->list.count = 0;
    add_facts(facts, 1, type);
    PUSH(facts->ctx, &facts->list, 0);
}

static struct group *group_for(struct context *ctx, struct cover *cover, uint64_t fact)
{
    struct group *group = table_get(ctx, &cover->groups, &fact, sizeof fact);
    if (!group) {
        group = NEW(ctx, struct group, 1);
        group->fact = fact;
        table_put(ctx, &cover->groups, &group->fact, sizeof fact, group);
    }
    return group;
}

struct cover cover_of(struct context *ctx, const struct type *const *members, size_t count)
{
    struct cover cover = {.members = members, .count = count};
    if (count <= FEW_MEMBERS)
        return cover;
    struct facts facts = {.ctx = ctx, .demanded = true};
    for (size_t i = 0; i < count; i++) {
        list_facts(&facts, members[i]);
        spend(ctx, (int64_t)facts.list.count);
        for (size_t j = 0; j < facts.list.count; j++)
            group_for(ctx, &cover, facts.list.items[j])->demand++;
    }
    for (size_t i = 0; i < count; i++) {
        list_facts(&facts, members[i]);
        struct group *rarest = group_for(ctx, &cover, 0);
        for (size_t j = 0; j < facts.list.count; j++) {
            struct group *group = group_for(ctx, &cover, facts.list.items[j]);
            rarest = group->demand < rarest->demand ? group : rarest;
        }
        PUSH(ctx, &rarest->members, members[i]);
    }
    return cover;
}

static bool holds_among(struct context *ctx, const struct type *const *members, size_t count, const struct type *type,
                        cover_test *test)
{
    for (size_t i = 0; i < count; i++) {
        spend(ctx, type->size < members[i]->size ? type->size : members[i]->size);
        if (test(ctx, type, members[i]))
            return true;
    }
    return false;
}

bool cover_holds(struct context *ctx, const struct cover *cover, const struct type *type, cover_test *test)
{
    if (!cover->groups.count)
        return holds_among(ctx, cover->members, cover->count, type, test);
    struct facts facts = {.ctx = ctx};
    list_facts(&facts, type);
    for (size_t i = 0; i < facts.list.count; i++) {
        const struct group *group = table_get(ctx, &cover->groups, &facts.list.items[i], sizeof *facts.list.items);
        if (group && holds_among(ctx, group->members.items, group->members.count, type, test))
            return true;
    }
    return false;
}

bool is_covered_by(struct context *ctx, const struct type *type, const struct type *member)
{
    return type_subtype(ctx, type, member, NULL);
}
