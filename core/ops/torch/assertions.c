/* ops/torch/assertions.c: what an exported program asserts of its numbers and tensors. */
#include "graph/convert.h"
#include "ops/rules/positions.h"
#include "ops/rules/rules.h"
#include "ops/torch/torch.h"

void torch_assert(struct step *step)
{
    const struct value *fact = torch_number_as(step, argument_called(step, 0, "self"), KIND_BOOL);
    const struct value *message = argument_called(step, 1, "assert_msg");
    const char *words = message->kind == VALUE_STRING ? message->string : "it has no message";
    EXPECT(step, fact->truth != NO, "the assertion is false: %s", words);
    if (fact->condition)
        need(step, *fact->condition, "the assertion is false: %s", words);
    else if (fact->truth == UNKNOWN && step->reads_unfollowed)
        leave_unchecked(step, "sizes decide the assertion, but by no formula: %s", words);
    else if (fact->truth == UNKNOWN)
        assume(step, "the assertion holds: %s", words);
}

void torch_assert_tensor(struct step *step)
{
    const struct value *fact = argument_called(step, 0, "self");
    if (fact->kind == VALUE_STRING)
        fact = convert(&(struct conversion){step}, fact, type_any_tensor());
    EXPECT(step, fact && fact->kind == VALUE_TENSOR, "self must be a tensor");
    for (int i = 0; i < fact->tensor.rank; i++)
        need_that(step, fact->tensor.shape[i], EQUAL, dim_of(1), "self must have one element, but is %V", fact);
    const struct positions *known = positions_of(step, fact);
    if (known && dim_same(known->least, known->most))
        need_that(step, known->least, NOT_EQUAL, dim_of(0), "the asserted tensor is false");
    else if (value_is_computed(fact))
        leave_unchecked(step, "sizes decide the asserted tensor, but by no formula");
    else
        assume(step, "the asserted tensor is true");
}

void torch_constrain(struct step *step)
{
    struct dim size = torch_number_as(step, argument_called(step, 0, "size"), KIND_INT)->integer;
    const struct value *min = argument_called(step, 1, "min"), *max = argument_called(step, 2, "max");
    struct dim least = min->kind == VALUE_NONE ? dim_of(*(const int64_t *)step->operation->row)
                                               : torch_number_as(step, min, KIND_INT)->integer;
    struct dim most = max->kind == VALUE_NONE ? dim_of(INT64_MAX) : torch_number_as(step, max, KIND_INT)->integer;
    need_that(step, size, AT_LEAST, least, "size is %D, and must be at least %D", size, least);
    need_that(step, size, AT_MOST, most, "size is %D, and must be at most %D", size, most);
}
