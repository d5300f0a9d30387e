/* graph/step.c: a rule's verdicts, arguments and outputs. */
#include "graph/walker.h"

/* ---- Verdicts ---- */

/* Declares `message` from the variable arguments that follow `format`. */
#define MESSAGE(step, format)                                                                                          \
    va_list arguments;                                                                                                 \
    va_start(arguments, format);                                                                                       \
    const char *message = step_message(step, format, arguments);                                                       \
    va_end(arguments)

void step_stop(struct step *step, enum outcome outcome, const char *reason)
{
    step->walk->outcome = outcome;
    step->walk->reason = reason;
    step->ctx->fault.kind = FAULT_INVALID;
    fail_again(step->ctx);
}

void refuse(struct step *step, const char *format, ...)
{
    MESSAGE(step, format);
    step_stop(step, NODE_REFUSED, message);
}

void cannot_tell(struct step *step, const char *format, ...)
{
    MESSAGE(step, format);
    step_stop(step, NODE_UNCHECKED, message);
}

void refuse_unnoticed(struct step *step, const char *format, ...)
{
    MESSAGE(step, format);
    size_t position = step->position;
    step->position = SIZE_MAX;
    step_note(step, NO, "node-refused", message);
    step->position = position;
}

void assume(struct step *step, const char *format, ...)
{
    MESSAGE(step, format);
    step_note(step, YES, "data-decides", message);
}

void leave_unchecked(struct step *step, const char *format, ...)
{
    MESSAGE(step, format);
    step_note(step, UNKNOWN, RULE_NO_FORMULA, message);
}

void note_form_if(struct step *step, struct comparison comparison, const char *form)
{
    enum truth truth = holds(step, comparison.left, comparison.relation, comparison.right);
    if (truth == YES)
        step->form = form;
    else if (truth == UNKNOWN && !step->form && dim_has_formula(comparison.left) && dim_has_formula(comparison.right))
        step->form = formatted(step->ctx, "%s?", form);
}

void leave_to_runtime(struct step *step, const char *format, ...)
{
    MESSAGE(step, format);
    step_note(step, UNKNOWN, RULE_STALE_SHAPE, message);
}

void no_formula(struct step *step)
{
    step->walk->formula_lost = step->lost_formula = true;
}

static bool holds_of_sizes(int64_t left, enum relation relation, int64_t right)
{
    return left == right ? relation != NOT_EQUAL
                         : relation == NOT_EQUAL || relation == (left < right ? AT_MOST : AT_LEAST);
}

/* What is plain from the two ranges, which settles nearly every question at no cost. */
static enum truth at_a_glance(struct dim left, enum relation relation, struct dim right)
{
    if (dim_is_static(left) && dim_is_static(right))
        return truth_of(holds_of_sizes(left.value, relation, right.value));
    if (dim_same(left, right) && !dim_is_unknown(left))
        return truth_of(relation != NOT_EQUAL);
    struct range a = dim_range(left), b = dim_range(right);
    if ((relation == AT_LEAST && a.min >= b.max) || (relation == AT_MOST && a.max <= b.min))
        return YES;
    if (a.max < b.min || a.min > b.max)
        return truth_of(holds_of_sizes(a.min, relation, b.min));
    return UNKNOWN;
}

enum truth holds(struct step *step, struct dim left, enum relation relation, struct dim right)
{
    enum truth truth = at_a_glance(left, relation, right);
    return truth != UNKNOWN ? truth : facts_decide(&step->walk->facts, condition_of(left, relation, right));
}

/* Requires the condition. The message says what is wrong if it does not hold. */
static void impose(struct step *step, struct condition condition, const char *format, va_list arguments)
{
    struct context *ctx = step->ctx;
    const char *node = step->node->output_count || step->node->label ? node_name(step->node) : NULL;
    enum truth plain = condition.count == 1
                           ? at_a_glance(condition.any[0].left, condition.any[0].relation, condition.any[0].right)
                           : UNKNOWN;
    enum fact_outcome outcome = plain == NO ? FACT_FALSE : facts_require(&step->walk->facts, condition, node);
    if (outcome == FACT_HOLDS)
        return;
    const char *message = step_message(step, format, arguments);
    if (outcome == FACT_FALSE)
        refuse(step, "%s", message);
    if (outcome == FACT_CONFLICTS) {
        condition_simplify(ctx, &condition);
        refuse(step, "%s; %s cannot hold together with what is required already", message,
               condition_text(ctx, &condition));
    }
    if (step->walk->formula_lost || (step->reads_unfollowed && !step->reads_data_size))
        step_note(step, UNKNOWN, RULE_NO_FORMULA,
                  formatted(ctx, "a size has no formula, so this cannot be ruled out: %s", message));
    else
        step_note(
            step, YES, RULE_DATA_SIZE,
            formatted(ctx, "%s, of a size that data decides; otherwise %s", condition_text(ctx, &condition), message));
}

/* impose() with the variable arguments that follow `format`. */
#define IMPOSE(step, condition, format)                                                                                \
    do {                                                                                                               \
        va_list arguments;                                                                                             \
        va_start(arguments, format);                                                                                   \
        impose(step, condition, format, arguments);                                                                    \
        va_end(arguments);                                                                                             \
    } while (0)

void need(struct step *step, struct condition condition, const char *format, ...)
{
    for (int i = 0; i < condition.count; i++)
        if (at_a_glance(condition.any[i].left, condition.any[i].relation, condition.any[i].right) == YES)
            return;
    IMPOSE(step, condition, format);
}

void need_that(struct step *step, struct dim left, enum relation relation, struct dim right, const char *format, ...)
{
    if (at_a_glance(left, relation, right) != YES)
        IMPOSE(step, condition_of(left, relation, right), format);
}

struct dim settled(struct step *step, struct dim dim)
{
    return facts_apply(step->ctx, dim, &step->walk->facts);
}

static int obscurity(struct dim dim)
{
    return dim_is_static(dim) ? 0 : dim_is_unknown(dim) ? 4 : dim_has_fresh(dim) ? 3 : dim_is_symbol(dim) ? 1 : 2;
}

struct dim need_equal(struct step *step, struct dim a, struct dim b, const char *format, ...)
{
    if (dim_same(a, b) && !dim_is_unknown(a))
        return a;
    IMPOSE(step, condition_of(a, EQUAL, b), format);
    a = settled(step, a);
    b = settled(step, b);
    return obscurity(b) < obscurity(a) ? b : a;
}

struct dim need_same_size(struct step *step, const struct tensor *a, int a_axis, const struct tensor *b, int b_axis)
{
    return need_equal(step, a->shape[a_axis], b->shape[b_axis], "%N has size %D at axis %d, but %N has %D at axis %d",
                      a, a->shape[a_axis], a_axis, b, b->shape[b_axis], b_axis);
}

void need_same_shape(struct step *step, const struct tensor *a, const struct tensor *b)
{
    EXPECT(step, a->rank == b->rank, "%N is %T, but %N is %T; their shapes must be the same", a, a, b, b);
    for (int i = 0; i < a->rank; i++)
        need_same_size(step, a, i, b, i);
}

void need_same_dtype(struct step *step, const struct tensor *a, const struct tensor *b)
{
    EXPECT(step, a->dtype == b->dtype, "%N is %Y, but %N is %Y; convert one of them", a, a->dtype, b, b->dtype);
}

void need_rank(struct step *step, const struct tensor *tensor, int least, int most)
{
    if (tensor->rank >= least && tensor->rank <= most)
        return;
    if (least == most)
        refuse(step, "%N must have rank %d, but is %T", tensor, least, tensor);
    if (most >= MAX_RANK)
        refuse(step, "%N must have rank %d or more, but is %T", tensor, least, tensor);
    refuse(step, "%N must have rank %d %s %d, but is %T", tensor, least, most == least + 1 ? "or" : "to", most, tensor);
}

int64_t need_static(struct step *step, struct dim dim, const char *what)
{
    dim = settled(step, dim);
    if (!dim_is_static(dim))
        cannot_tell(step, "%s is %D, and only a number can be checked", what, dim);
    return dim.value;
}

/* ---- Arguments ---- */

bool value_is_overwritten(const struct value *value)
{
    return value->kind == VALUE_TENSOR && value->storage && value->storage->writes != value->writes;
}

bool value_took_data(const struct value *value)
{
    return value_is_overwritten(value) && value->storage->data_writes > value->writes;
}

bool value_is_computed(const struct value *value)
{
    return !value_took_data(value) && (value->computed || value_is_followed(value));
}

const struct value *named_argument(const struct step *step, const char *name)
{
    for (size_t i = 0; i < step->node->named_count; i++)
        if (step->node->named[i].name[0] == name[0] && !strcmp(step->node->named[i].name, name))
            return step->named[i];
    return NULL;
}

static const struct value *argument_of_kind(struct step *step, size_t index, enum value_kind kind, const char *wanted)
{
    const struct value *value = argument(step, index);
    EXPECT(step, value->kind != VALUE_NONE, "%A is missing", (int)index);
    EXPECT(step, value->kind == kind, "%A must be %s, but is %V", (int)index, wanted, value);
    return value;
}

static const struct tensor *known_tensor(struct step *step, const struct tensor *tensor)
{
    if (tensor->rank == RANK_UNKNOWN || tensor->dtype == DTYPE_UNKNOWN)
        cannot_tell(step, "the %s of %N is not known", tensor->dtype ? "rank" : "dtype", tensor);
    return tensor;
}

const struct tensor *tensor_argument(struct step *step, size_t index)
{
    return known_tensor(step, &argument_of_kind(step, index, VALUE_TENSOR, "a tensor")->tensor);
}

const struct tensor *optional_tensor_argument(struct step *step, size_t index)
{
    return given(step, index) ? tensor_argument(step, index) : NULL;
}

struct dim dim_argument(struct step *step, size_t index)
{
    return argument_of_kind(step, index, VALUE_INT, "an integer")->integer;
}

int64_t int_argument(struct step *step, size_t index)
{
    struct dim dim = settled(step, dim_argument(step, index));
    if (!dim_is_static(dim))
        cannot_tell(step, "%A is %D, and only a number can be checked", (int)index, dim);
    return dim.value;
}

enum truth truth_of_value(struct step *step, const struct value *boolean)
{
    return boolean->condition ? facts_decide(&step->walk->facts, *boolean->condition) : boolean->truth;
}

bool bool_argument(struct step *step, size_t index)
{
    enum truth truth = truth_of_value(step, argument_of_kind(step, index, VALUE_BOOL, "a boolean"));
    if (truth == UNKNOWN)
        cannot_tell(step, "whether %A is true is not known", (int)index);
    return truth == YES;
}

static struct dims tensor_elements(struct step *step, const struct value *value, const char *what)
{
    enum dtype_category category = dtype_category(value->tensor.dtype);
    EXPECT(step, category <= CATEGORY_INT, "%s must hold integers, but is %V", what, value);
    int count = contents_count(&value->tensor);
    if (count < 0)
        cannot_tell(step, "%s is %V, so how many numbers it holds is not known or too large", what, value);
    struct dim *items = new_dims(step->ctx, (size_t)count);
    for (int i = 0; i < count; i++) {
        bool known = value->integers && !dim_is_unknown(value->integers[i]);
        items[i] = known ? value->integers[i] : dim_fresh(step->ctx, (struct range){INT64_MIN, INT64_MAX});
    }
    return (struct dims){count, items};
}

struct dims dims_in(struct step *step, const struct value *value, const char *what)
{
    if (!value || value->kind == VALUE_NONE)
        return (struct dims){0};
    if (value->kind == VALUE_TENSOR)
        return tensor_elements(step, value, what);
    if (value->kind == VALUE_SEQUENCE)
        cannot_tell(step, "the length of %s is not known", what);
    EXPECT(step, value->kind == VALUE_LIST, "%s must be a list of integers, but is %V", what, value);
    struct dim *items = new_dims(step->ctx, value->count);
    for (size_t i = 0; i < value->count; i++) {
        EXPECT(step, value->items[i]->kind == VALUE_INT, "%s must be a list of integers, but is %V", what, value);
        items[i] = value->items[i]->integer;
    }
    return (struct dims){(int)value->count, items};
}

struct dims dims_argument(struct step *step, size_t index)
{
    static const char *const inputs[] = {"input 0", "input 1", "input 2", "input 3", "input 4", "input 5"};
    const struct signature *signature = step->operation->signature;
    const char *what = index < COUNT(inputs) ? inputs[index] : "an input";
    if (signature && index < signature->parameter_count)
        what = signature->parameters[index].name;
    return dims_in(step, argument(step, index), what);
}

struct tensors tensors_argument(struct step *step, size_t index)
{
    if (argument(step, index)->kind == VALUE_SEQUENCE)
        cannot_tell(step, "the items of %A are not known one by one", (int)index);
    const struct value *list = argument_of_kind(step, index, VALUE_LIST, "a list of tensors");
    const struct tensor **items = NEW(step->ctx, const struct tensor *, list->count);
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i]->kind == VALUE_NONE)
            continue;
        EXPECT(step, list->items[i]->kind == VALUE_TENSOR, "%A must be a list of tensors, but is %V", (int)index, list);
        items[i] = known_tensor(step, &list->items[i]->tensor);
    }
    return (struct tensors){list->count, items};
}

/* ---- Outputs ---- */

void emit(struct step *step, const struct value *value)
{
    step->walk->holds_sequence |= value->kind == VALUE_SEQUENCE && value->element &&
                                  value->element->kind == VALUE_TENSOR && !value->stored && !dim_is(value->length, 0);
    spend(step->ctx, 4);
    PUSH(step->ctx, &step->outputs, value);
}

static struct value *emit_stored(struct step *step, const struct tensor *tensor, struct storage *storage)
{
    EXPECT(step, tensor->rank <= MAX_RANK, "the result would have rank %d, and %d is the most", tensor->rank, MAX_RANK);
    struct value *value = value_tensor(step->ctx, *tensor);
    value->storage = storage;
    value->writes = storage ? storage->writes : 0;
    emit(step, value);
    return value;
}

struct value *emit_tensor(struct step *step, struct tensor tensor)
{
    struct storage *storage = NEW(step->ctx, struct storage, 1);
    struct value *value = emit_stored(step, &tensor, storage);
    storage->tensor = &value->tensor;
    storage->node = step->node;
    return value;
}

struct value *emit_view(struct step *step, struct tensor tensor, const struct tensor *base)
{
    size_t index, item;
    const struct value *owner = step_find_tensor(step, base, &index, &item);
    return owner ? emit_stored(step, &tensor, owner->storage) : emit_tensor(step, tensor);
}
