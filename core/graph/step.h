/* graph/step.h: one node being checked: all that a rule sees and does.
 *
 * A rule reads its arguments, states what must hold of them and emits its outputs. Whatever refuses the node, or cannot
 * tell, unwinds to the walker, so a rule checks no results. Only a refusal is a no: a fault, such as an
 * overflow, leaves the node unchecked. A rule never sees an unknown argument: the walker skips such a node.
 *
 * Messages are printf formats with these conversions only, which cost nothing unless they are shown:
 *   %s %d %zu  as usual            %D  a struct dim           %T  a const struct tensor *, as "f32[2, n]"
 *   %l  an int64_t                 %Y  an enum dtype          %N  a const struct tensor *, as its argument's name
 *   %V  a const struct value *     %A  an int, as the name of the argument at that position
 * They are lower case, have no final stop, and name the argument and both sizes. */
#ifndef SHAPED_GRAPH_STEP_H
#define SHAPED_GRAPH_STEP_H

#include "graph/operator.h"

struct step {
    struct context *ctx;
    const struct node *node; /* in `infer` it names no outputs */
    const struct operation *operation;

    size_t count; /* of arguments. A rule may put others in their place before it calls another rule. */
    const struct value *const *arguments;
    const struct value *const *named; /* the values of `node->named` */

    VECTOR(const struct value *) outputs; /* emitted so far */
    const void *notes;                    /* the operator set's own, for the length of the step */
    struct walk *walk;
    size_t position;
    bool malformed; /* see WELL_FORMED */

    /* Among the arguments is one that sizes decide but whose elements are not followed; one with a size that data does.
     */
    bool reads_unfollowed, reads_data_size;
    const char *form;  /* see note_form() */
    bool lost_formula; /* see no_formula() */
    bool keeps_origin; /* without data among its arguments, even its long tensors of floats follow from sizes */
};

/* ---- Verdicts ---- */

/* The node cannot run. */
_Noreturn void refuse(struct step *step, const char *format, ...);

/* The node is wrong, but the framework does not notice, and reads out of bounds. The rule goes on. It is an error,
 * which is listed after those that stop a run. */
void refuse_unnoticed(struct step *step, const char *format, ...);

/* The node cannot be checked. Outputs emitted so far are kept, and the rest are unknown. */
_Noreturn void cannot_tell(struct step *step, const char *format, ...);

/* Lists something that only data can decide under `assumed`, and goes on. */
void assume(struct step *step, const char *format, ...);

/* Lists something that sizes decide, but by no formula, under `unchecked`, and goes on. */
void leave_unchecked(struct step *step, const char *format, ...);

/* The same for a false declaration that the runtime may act on. */
void leave_to_runtime(struct step *step, const char *format, ...);

/* Refuses unless `fact`. The message's arguments are evaluated only then. */
#define EXPECT(step, fact, ...) ((fact) ? (void)0 : refuse(step, __VA_ARGS__))

/* The same for what no sizes could mend, such as a dtype. It counts even in a branch that is never taken. */
#define WELL_FORMED(step, fact, ...) ((fact) ? (void)0 : ((step)->malformed = true, refuse(step, __VA_ARGS__)))

/* Refuses if the condition never holds, given what is required already. If it may fail, it goes to `requires`. */
void need(struct step *step, struct condition condition, const char *format, ...);

/* The same for one comparison. */
void need_that(struct step *step, struct dim left, enum relation relation, struct dim right, const char *format, ...);

/* Whether a comparison holds, for a rule whose result has no one formula. If the inputs leave it open they are parted,
 * and the graph is walked for each side. UNKNOWN if data decides. */
enum truth choose(struct step *step, struct comparison comparison);

/* The same of a VALUE_BOOL. */
enum truth choose_any(struct step *step, const struct value *boolean);

/* The same, where exporters presume that it holds. If data decides, it is assumed to. */
bool presume(struct step *step, struct dim left, enum relation relation, struct dim right);

/* Says that a size which the rule is about to leave fresh is decided by sizes, though by no formula. From then on, a
 * condition on a fresh size is unchecked and not assumed. */
void no_formula(struct step *step);

/* Remembers that an expression is 1 where the comparison holds and 0 elsewhere; and gives such a comparison back. */
void note_test(struct step *step, struct dim indicator, struct comparison comparison);
struct comparison test_of(struct step *step, struct dim indicator);

/* The same for one that is 1 where two others both are. The second function returns false if it is no such one. */
void note_tests_joined(struct step *step, struct dim indicator, struct dim a, struct dim b);
bool tests_joined_in(struct step *step, struct dim indicator, struct dim both[2]);

/* Needs `a == b`, and returns the plainer of the two. */
struct dim need_equal(struct step *step, struct dim a, struct dim b, const char *format, ...);

/* Needs two axes to be equal, with a message that names both arguments, axes and sizes. Returns the size. */
struct dim need_same_size(struct step *step, const struct tensor *a, int a_axis, const struct tensor *b, int b_axis);

/* Needs equal ranks and sizes. */
void need_same_shape(struct step *step, const struct tensor *a, const struct tensor *b);
void need_same_dtype(struct step *step, const struct tensor *a, const struct tensor *b);

/* `least` and `most` are both allowed; MAX_RANK for no bound. */
void need_rank(struct step *step, const struct tensor *tensor, int least, int most);

/* Whether a comparison holds, given what is required already. It requires nothing. */
enum truth holds(struct step *step, struct dim left, enum relation relation, struct dim right);

/* The same of a VALUE_BOOL. */
enum truth truth_of_value(struct step *step, const struct value *boolean);

/* The dimension with what is required so far put into it. Arguments are settled when a rule starts. */
struct dim settled(struct step *step, struct dim dim);

/* The integer, if it is static. Otherwise cannot tell; `what` names it: "the number of chunks". */
int64_t need_static(struct step *step, struct dim dim, const char *what);

/* ---- Arguments by position. Each reader refuses a value of another kind. ---- */

/* None past the last. */
static inline const struct value *argument(const struct step *step, size_t index)
{
    return index < step->count ? step->arguments[index] : &value_none;
}

static inline bool given(const struct step *step, size_t index)
{
    return argument(step, index)->kind != VALUE_NONE;
}

/* Whether its elements follow from sizes and constants alone. */
bool value_is_computed(const struct value *value);

/* Whether a tensor has been written in place, after which its contents and positions say nothing. It is still
 * computed, unless data went into a write. */
bool value_is_overwritten(const struct value *value);

/* A keyword or an attribute as the node has it, or NULL. */
const struct value *named_argument(const struct step *step, const char *name);

/* A tensor whose rank and dtype are known; otherwise cannot tell. */
const struct tensor *tensor_argument(struct step *step, size_t index);

/* The same, or NULL for None. */
const struct tensor *optional_tensor_argument(struct step *step, size_t index);

struct dim dim_argument(struct step *step, size_t index);
int64_t int_argument(struct step *step, size_t index); /* cannot tell if it is symbolic */
bool bool_argument(struct step *step, size_t index);   /* cannot tell if it is symbolic */

struct dims {
    int count;
    const struct dim *items;
};

struct tensors {
    size_t count;
    const struct tensor *const *items; /* NULL stands for None */
};

/* A list of integers, or the elements of an integer tensor; those that are not known are fresh. None is empty.
 * Cannot tell if their number is not known. */
struct dims dims_argument(struct step *step, size_t index);

/* The same of any value, such as an attribute; NULL is empty. `what` names it. */
struct dims dims_in(struct step *step, const struct value *value, const char *what);

/* A list of tensors, each as optional_tensor_argument() gives it. */
struct tensors tensors_argument(struct step *step, size_t index);

/* ---- Outputs, in order and flattened: a rule that returns several tensors emits each. ---- */

/* Any value. One that is an argument's keeps sharing its storage. */
void emit(struct step *step, const struct value *value);

/* A tensor with storage of its own. Its arrays are borrowed, so they must be in scratch. The caller may still set the
 * contents of the value returned. A size that depends on data is dim_fresh(). */
struct value *emit_tensor(struct step *step, struct tensor tensor);

/* A tensor that shares the storage of `base`, which must be an argument's own tensor: not a copy of it. */
struct value *emit_view(struct step *step, struct tensor tensor, const struct tensor *base);

/* Says that the node has a form which some runtimes refuse. The format's loader knows it by this name. */
static inline void note_form(struct step *step, const char *form)
{
    step->form = form;
}

/* The same for a form that it has only if the comparison holds. If sizes leave that open, the name gets a `?`. */
void note_form_if(struct step *step, struct comparison comparison, const char *form);

/* ---- Cost ---- */

/* Counts `depth` multiply-adds for each element of `result`. The shared rules for matrix products and convolutions do
 * so themselves. Only a rule that does a product without them calls this. */
void count_products(struct step *step, const struct tensor *result, struct dim depth);

/* ---- Subgraphs ---- */

/* The operator set's operation for a node, or else the user's; NULL if there is neither. */
const struct operation *operation_of(struct step *step, const struct node *node);

enum certainty {
    RUNS,    /* it runs whenever the node does, so what it requires holds from then on */
    AGAIN,   /* as RUNS, for one more look at a body whose nodes and declared types have been counted and checked */
    MAY_RUN, /* its errors are reported and its conditions listed, but nothing outside it relies on them */
    TRIAL,   /* nothing is reported: for finding the types that a loop settles on */
    IDLE,    /* as a trial, for a body that never runs: what stops a model from loading is reported */
};

/* For more than two branches. Of the products that were counted between two marks, and those since, only the costlier
 * stay. */
size_t products_mark(const struct step *step);
void keep_costlier(struct step *step, size_t first, size_t second);

/* For a loop's test, when it is walked after a trip as it was before the first. Its products count each time. */
enum certainty retest_certainty(const struct step *step, enum certainty trip);

/* What the operator set wants to hold in the node's subgraphs, or NULL. A rule may change it, until its node ends. */
const void **step_setting(struct step *step);

/* Walks a subgraph, which sees the variables around it, with one value for each of its inputs, and returns one for each
 * of its outputs. Refuses another number of inputs. Its errors are reported at their own nodes; if they leave an output
 * unknown, this node is skipped, unless it is a trial. */
const struct value *const *walk_subgraph(struct step *step, const struct graph *graph,
                                         const struct value *const *inputs, size_t count, enum certainty certainty);

struct branching {
    const struct graph *graphs[2]; /* for a test that holds, and for one that does not */
    const struct value *test;      /* a VALUE_BOOL */
    const struct value *const *inputs;
    size_t count;
    bool loads_both; /* the runtime refuses a malformed node even in the branch that it does not take */

    /* Set by walk_branches(): each branch's outputs, which may be unknown unless it `runs`; or NULL. */
    const struct value *const *outputs[2];
    bool runs[2];
};

/* Walks the branch that the sizes choose, or both if data does. One that data chooses and that fails is assumed not to
 * be taken, unless both fail. */
void walk_branches(struct step *step, struct branching *branching);

/* Where a walk stood before a loop's body was walked for any one trip. */
struct trip_mark {
    size_t notes, products;
    bool formula_lost;
};

/* What becomes of the assumptions made in that walk. */
enum trips_fate {
    TRIPS_COVERED,    /* they stay, since data decides them */
    TRIPS_FOLLOWED,   /* they go, since each trip will be walked */
    TRIPS_UNFOLLOWED, /* they are "cannot tell" */
};

struct trip_mark trips_mark(const struct step *step);
void trips_walked(struct step *step, struct trip_mark mark, struct dim trips, enum trips_fate fate);

bool step_is_in_trial(const struct step *step);

/* Whether the walk is still short enough to look at a subgraph more often than it must. */
bool can_look_closer(const struct step *step);

#endif
