/* graph/stored.c: the values that stand for stored lists and their items. */
#include "graph/stored.h"

#include <math.h>

const struct value *stored_item_value(struct context *ctx, enum value_kind kind, const struct stored_item *item)
{
    if (kind == VALUE_INT)
        return value_int(ctx, dim_of(item->integer));
    if (kind == VALUE_FLOAT)
        return value_float(ctx, isfinite(item->real) ? real_of(item->real) : real_unknown());
    return value_string(ctx, scratch_string(ctx, item->string.bytes, item->string.size));
}

const struct value *stored_sequence(struct context *ctx, const struct stored_list *list)
{
    const struct value *any = list->kind == VALUE_INT     ? value_int(ctx, dim_unknown())
                              : list->kind == VALUE_FLOAT ? value_float(ctx, real_unknown())
                                                          : value_string(ctx, "...");
    struct dim length = dim_of((int64_t)list->count);
    return value_copy(ctx, (struct value){VALUE_SEQUENCE, .element = any, .length = length, .stored = list});
}

const struct value *stored_unpacked(struct context *ctx, const struct value *value)
{
    const struct stored_list *list = value->stored;
    if (value->kind != VALUE_SEQUENCE || !list)
        return value;
    bool is_read = list->kind != VALUE_FLOAT && list->count <= MAX_UNPACKED_ON_DEMAND;
    struct stored_cursor *cursor = is_read ? list->open(ctx, list) : NULL;
    const struct value **items = scratch(ctx, list->count * sizeof *items);
    spend(ctx, (int64_t)list->count);
    for (size_t i = 0; i < list->count; i++) {
        struct stored_item item;
        items[i] = cursor && cursor->next(cursor, &item) ? stored_item_value(ctx, list->kind, &item) : value->element;
    }
    return value_copy(ctx, (struct value){VALUE_LIST, .count = list->count, .items = items, .stored = list});
}
