/* types/cover.c: an index of types by the facts that their subtypes must share.
 *
 * A fact is a hash of a place in a type and of what stands there, such as "element 1, dimension 0 is 3". A subtype has
 * every fact that its supertype demands. Each member is filed under the rarest of its demands, or under one for each
 * alternative of a union inside it, so looking up a type's own facts finds all of its supertypes and few others. Hashes
 * only choose whom to try, so collisions are harmless. */
#include "types/cover.h"

#include "types/relation.h"
#include "types/signature.h"

enum { FEW_MEMBERS = 16, FEW_LOOKUPS = 8 };

/* The place of the whole type. */
enum { ROOT = 1 };

/* Places that are not a position among parts or dimensions. */
enum { AT_KIND = -1, AT_NAME = -2, AT_LENGTH = -3, AT_DTYPE = -4, AT_DEVICE = -5, AT_METHOD = -6, AT_STRIDES = -7 };

/* Every type has this fact, which serves a member that demands nothing else. */
enum { ANYTHING };

struct group {
    uint64_t fact;
    size_t demand; /* how many members demand the fact */
    type_vector members;
};

enum purpose {
    COUNT_DEMANDS, /* of a member */
    PICK_RAREST,   /* of a member's demands */
    LIST_OFFERED,  /* all that a supertype could demand of a type */
};

struct facts {
    struct context *ctx;
    struct table *groups;
    enum purpose purpose;
    VECTOR(uint64_t) list; /* those offered; or those picked, of which every subtype has at least one */
    size_t rarity;         /* the demand for what is picked */
};

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return (hash ^ hash >> 29) + 1;
}

static struct group *group_for(struct facts *facts, uint64_t fact)
{
    struct group *group = table_get(facts->ctx, facts->groups, &fact, sizeof fact);
    if (!group) {
        group = NEW(facts->ctx, struct group, 1);
        group->fact = fact;
        table_put(facts->ctx, facts->groups, &group->fact, sizeof fact, group);
    }
    return group;
}

static uint64_t fact_of(uint64_t place, int64_t within, uint64_t value)
{
    return mix(mix(place, within), value);
}

static void add_fact(struct facts *facts, uint64_t place, int64_t within, uint64_t value)
{
    uint64_t fact = fact_of(place, within, value);
    spend(facts->ctx, 1);
    if (facts->purpose == COUNT_DEMANDS) {
        group_for(facts, fact)->demand++;
    } else if (facts->purpose == LIST_OFFERED) {
        PUSH(facts->ctx, &facts->list, fact);
    } else if (group_for(facts, fact)->demand < facts->rarity) {
        facts->rarity = group_for(facts, fact)->demand;
        facts->list.count = 0;
        PUSH(facts->ctx, &facts->list, fact);
    }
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

static uint64_t mix_name(uint64_t hash, const char *name)
{
    for (; name && *name; name++)
        hash = mix(hash, (unsigned char)*name);
    return mix(hash, 0);
}

/* A method must keep its own name and those of its parameters. */
static void add_methods(struct facts *facts, uint64_t place, const struct type *type)
{
    for (size_t i = 0; i < type->method_count; i++) {
        const struct signature *method = type->methods[i];
        uint64_t names = mix_name(0, method->name);
        for (size_t j = 0; j < method->parameter_count; j++)
            names = mix_name(names, method->parameters[j].name);
        add_fact(facts, place, AT_METHOD, names);
    }
}

static void add_facts(struct facts *facts, uint64_t place, const struct type *type);

static struct facts facts_of(struct context *ctx, struct table *groups, enum purpose purpose, uint64_t place,
                             const struct type *type)
{
    struct facts facts = {ctx, groups, purpose, .rarity = SIZE_MAX};
    if (purpose != COUNT_DEMANDS)
        PUSH(ctx, &facts.list, ANYTHING);
    add_facts(&facts, place, type);
    return facts;
}

/* A subtype fits one of the parts of `type` at `place`, or else has the fact `otherwise`, if that is not ANYTHING.
 * What all the parts have, the first has, so only its facts are offered. */
static void add_alternatives(struct facts *facts, uint64_t place, const struct type *type, uint64_t otherwise)
{
    if (facts->purpose != PICK_RAREST) {
        for (size_t i = 0; i < (facts->purpose == LIST_OFFERED ? 1 : type->count); i++)
            add_facts(facts, place, type->parts[i]);
        return;
    }
    struct facts picked = facts_of(facts->ctx, facts->groups, PICK_RAREST, place, type->parts[0]);
    if (picked.rarity >= facts->rarity)
        return;
    for (size_t i = 1; i < type->count; i++) {
        struct facts other = facts_of(facts->ctx, facts->groups, PICK_RAREST, place, type->parts[i]);
        for (size_t j = 0; j < other.list.count; j++)
            PUSH(facts->ctx, &picked.list, other.list.items[j]);
    }
    if (otherwise != ANYTHING)
        PUSH(facts->ctx, &picked.list, otherwise);
    *facts = picked;
}

static void add_facts(struct facts *facts, uint64_t place, const struct type *type)
{
    switch (type->kind) {
    case KIND_OPTIONAL:
        add_alternatives(facts, place, type, fact_of(place, AT_KIND, KIND_NONE));
        return;
    case KIND_UNION:
        add_alternatives(facts, place, type, ANYTHING);
        return;
    case KIND_INTERFACE:
        add_methods(facts, place, type);
        return;
    case KIND_CLASS:
    case KIND_ENUM:
        add_fact(facts, place, AT_NAME, (uintptr_t)type->name);
        if (facts->purpose == LIST_OFFERED)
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
        if (type->open) {
            add_alternatives(facts, mix(place, 0), type, fact_of(place, AT_LENGTH, 0));
            return;
        }
        add_fact(facts, place, AT_LENGTH, type->count);
        for (size_t i = 0; i < type->label_count; i++)
            add_fact(facts, mix(place, AT_NAME), (int64_t)i, (uintptr_t)type->labels[i]);
        break;
    case KIND_ANY:
    case KIND_NUMBER:
    case KIND_SEQUENCE:
    case KIND_ITERABLE:
    case KIND_MAPPING:
    case KIND_CALLABLE:
    case KIND_ANY_LIST:
    case KIND_ANY_TUPLE:
    case KIND_ANY_ENUM:
    case KIND_ANY_CLASS:
        return;
    default:
        break;
    }
    add_fact(facts, place, AT_KIND, type->kind);
    for (size_t i = 0; i < type->count; i++)
        add_facts(facts, mix(place, i), type->parts[i]);
}

static void index_members(struct context *ctx, struct cover *cover)
{
    const struct type *const *members = cover->members;
    size_t count = cover->count;
    for (size_t i = 0; i < count; i++)
        facts_of(ctx, &cover->groups, COUNT_DEMANDS, ROOT, members[i]);
    for (size_t i = 0; i < count; i++) {
        struct facts picked = facts_of(ctx, &cover->groups, PICK_RAREST, ROOT, members[i]);
        for (size_t j = 0; j < picked.list.count; j++) {
            struct group *group = group_for(&picked, picked.list.items[j]);
            PUSH(ctx, &group->members, members[i]);
        }
    }
}

static bool holds_among(struct context *ctx, const struct type *const *members, size_t count, const struct type *type,
                        cover_test *test)
{
    for (size_t i = 0; i < count; i++) {
        spend(ctx, 2 + (type->size < members[i]->size ? type->size : members[i]->size));
        if (test(ctx, type, members[i]))
            return true;
    }
    return false;
}

bool cover_holds(struct context *ctx, struct cover *cover, const struct type *type, cover_test *test)
{
    if (cover->count > FEW_MEMBERS && cover->lookups++ == FEW_LOOKUPS)
        index_members(ctx, cover);
    if (!cover->groups.count)
        return holds_among(ctx, cover->members, cover->count, type, test);
    struct facts facts = facts_of(ctx, NULL, LIST_OFFERED, ROOT, type);
    for (size_t i = 0; i < facts.list.count; i++) {
        const struct group *group = table_get(ctx, &cover->groups, &facts.list.items[i], sizeof *facts.list.items);
        if (group && holds_among(ctx, group->members.items, group->members.count, type, test))
            return true;
    }
    return false;
}

bool cover_holds_in_union(struct context *ctx, const struct type *members, const struct type *type, cover_test *test)
{
    if (members->count <= FEW_MEMBERS)
        return holds_among(ctx, members->parts, members->count, type, test);
    struct cover *cover = table_get(ctx, &ctx->covers, &members->parts, sizeof members->parts);
    if (!cover) {
        cover = scratch_copy(ctx, &(struct cover){members->parts, members->count}, sizeof *cover);
        table_put(ctx, &ctx->covers, &members->parts, sizeof members->parts, cover);
    }
    return cover_holds(ctx, cover, type, test);
}

bool is_covered_by(struct context *ctx, const struct type *type, const struct type *member)
{
    return type_subtype(ctx, type, member, NULL);
}
