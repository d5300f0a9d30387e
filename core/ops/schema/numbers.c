/* ops/schema/numbers.c: divisors, broadcast and padded contents, and counts that elements decide. */
#include "ops/schema/numbers.h"

void need_divisor(struct step *step)
{
    const struct value *divisor = argument(step, 1);
    for (int i = 0; divisor->integers && i < contents_count(&divisor->tensor); i++)
        if (!dim_is_unknown(divisor->integers[i]) && !dim_has_fresh(divisor->integers[i]) &&
            any_tensor(step, 0)->rank != RANK_UNKNOWN)
            need(step,
                 (struct condition){2,
                                    {{divisor->integers[i], NOT_EQUAL, dim_of(0)},
                                     {element_count(step, any_tensor(step, 0)), EQUAL, dim_of(0)}}},
                 "%A holds 0, and integers cannot be divided by it", 1);
}

void broadcast_contents(struct step *step, struct value *output)
{
    move_positions(step, output, argument(step, 0), MOVE_REARRANGES);
    if (!has_contents(argument(step, 0)))
        return;
    struct placement placement;
    place_broadcast(&placement, any_tensor(step, 0), output->tensor.rank);
    copy_placed(step->ctx, output, argument(step, 0), &placement);
}

void pad_contents(struct step *step, struct value *output, struct dim before)
{
    const struct value *input = argument(step, 0);
    if (!input->integers || !dim_is_static(before) || before.value < -MAX_CONTENTS)
        return;
    struct elements elements = elements_of(step->ctx, output);
    for (int at = 0; at < elements.count; at++) {
        int64_t from = at - before.value;
        bool inside = from >= 0 && from < input->tensor.shape[0].value;
        elements.integers[at] = inside ? input->integers[from] : integer_input(step, 2, 0);
    }
}

struct dim count_nonzero(struct step *step, size_t index, struct dim most)
{
    const struct value *value = argument(step, index);
    struct dims known = {value->integers ? contents_count(&value->tensor) : 0, value->integers};
    if (dim_is(most, 0))
        return most;
    const struct positions *bounds = value->integers ? NULL : positions_of(step, value);
    if (bounds && holds(step, bounds->least, AT_LEAST, dim_of(1)) == YES)
        return dim_min(step->ctx, most, element_count(step, &value->tensor));
    if (!value->integers || !known.items || !all_static(known) ||
        holds(step, most, AT_LEAST, dim_of(known.count)) != YES)
        return dim_fresh(step->ctx, (struct range){0, dim_range(most).max});
    int count = 0;
    for (int at = 0; at < known.count; at++)
        count += known.items[at].value != 0;
    return dim_of(count);
}

struct dim count_distinct(struct step *step, struct dim count)
{
    struct range sizes = dim_range(count);
    return sizes.max <= 1 ? count : dim_fresh(step->ctx, (struct range){sizes.min > 0, sizes.max});
}
