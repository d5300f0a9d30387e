/* tensor/group.c: a union-find over conditions, in which the earliest of a group leads it. */
#include "tensor/group.h"

struct member {
    struct member *leader; /* NULL if it leads */
    size_t count, group;   /* of a leader: its group's size and position */
    dim_vector symbols;    /* those that no earlier condition has */
};

static struct member *leader_of(struct member *member)
{
    for (; member->leader; member = member->leader)
        if (member->leader->leader)
            member->leader = member->leader->leader;
    return member;
}

static void join(struct member *a, struct member *b)
{
    struct member *x = leader_of(a), *y = leader_of(b), *first = x < y ? x : y, *second = x < y ? y : x;
    if (first == second)
        return;
    second->leader = first;
    first->count += second->count;
}

static struct member *joined_members(struct context *ctx, const struct condition *conditions, size_t count)
{
    struct member *members = NEW(ctx, struct member, count);
    struct table first_uses = {0};
    for (size_t i = 0; i < count; i++) {
        dim_vector *symbols = &members[i].symbols;
        members[i].count = 1;
        condition_collect_symbols(ctx, &conditions[i], symbols);
        if (count == 1)
            break;
        size_t kept = 0;
        for (size_t j = 0; j < symbols->count; j++) {
            struct dim *symbol = &symbols->items[kept];
            *symbol = symbols->items[j];
            struct member *earlier = table_get(ctx, &first_uses, symbol, sizeof *symbol);
            if (earlier)
                join(earlier, &members[i]);
            else
                table_put(ctx, &first_uses, &symbols->items[kept++], sizeof *symbol, &members[i]);
        }
        symbols->count = kept;
    }
    return members;
}

group_vector condition_groups(struct context *ctx, const struct condition *conditions, size_t count)
{
    struct member *members = joined_members(ctx, conditions, count);
    group_vector groups = {NEW(ctx, struct condition_group, count), 0, count};
    for (size_t i = 0; i < count; i++) {
        struct member *leader = leader_of(&members[i]);
        if (leader == &members[i]) {
            leader->group = groups.count;
            PUSH(ctx, &groups,
                 {0, NEW(ctx, struct condition, leader->count + 1), NEW(ctx, size_t, leader->count), leader->symbols});
        }
        struct condition_group *group = &groups.items[leader->group];
        group->conditions[group->count] = conditions[i];
        group->positions[group->count++] = i;
        for (size_t j = 0; leader != &members[i] && j < members[i].symbols.count; j++)
            PUSH(ctx, &group->symbols, members[i].symbols.items[j]);
    }
    return groups;
}
