/* ops/rules/loops.c: settling a loop's carried values, counting its trips, and following them. */
#include "ops/rules/loops.h"

#include "ops/rules/positions.h"

enum { MOST_ROUNDS = 64, FAR = 1 << 30 };

struct looping {
    const struct graph_loop *loop;
    struct step *step;
    const struct value **any; /* the carried values on any trip */
    struct dim *strides;      /* what each trip adds to a carried number; unknown if it is no counter */
    bool widened;
    bool by_sizes; /* no data decides how many trips there are */
    int64_t most_followed;
};

/* ---- Numbers ---- */

struct dim number_in(struct step *step, const struct value *value)
{
    if (value->kind == VALUE_INT)
        return value->integer;
    if (value->kind == VALUE_BOOL)
        return truth_of_value(step, value) == UNKNOWN ? dim_unknown() : dim_of(truth_of_value(step, value) == YES);
    if (value->kind != VALUE_TENSOR || contents_count(&value->tensor) != 1 || value_is_overwritten(value))
        return dim_unknown();
    if (value->integers)
        return settled(step, value->integers[0]);
    const struct positions *known = value->positions;
    return known && dim_same(known->least, known->most) ? settled(step, known->least) : dim_unknown();
}

static struct dim truth_in(struct step *step, const struct value *condition)
{
    return condition ? number_in(step, condition) : dim_of(1);
}

static bool is_computed(const struct value *value)
{
    return !value || value_is_computed(value);
}

static const struct value *with_number(const struct looping *job, const struct value *like, struct dim number)
{
    struct value *value = value_copy(job->step->ctx, *like);
    value->computed = job->by_sizes;
    if (like->kind == VALUE_INT) {
        value->integer = number;
    } else {
        value->integers = scratch_copy(job->step->ctx, &number, sizeof number);
        value->positions = positions_constant(job->step, number);
    }
    return value;
}

static struct dim fresh_count(struct step *step, int64_t least)
{
    return dim_fresh(step->ctx, (struct range){least, INT64_MAX});
}

/* ---- Trips ---- */

static struct trip walk_trip(const struct looping *job, struct dim number, const struct value *const *carried,
                             enum certainty certainty)
{
    return job->loop->walk(job->loop, with_number(job, &(struct value){VALUE_INT}, number), carried, certainty);
}

const struct value *walk_test(struct step *step, const struct graph *test, const struct value *const *carried,
                              enum certainty certainty)
{
    const struct value *answer = walk_subgraph(step, test, carried, step->count, certainty)[0];
    if (answer->kind == VALUE_UNKNOWN)
        return answer;
    WELL_FORMED(step, answer->kind == VALUE_TENSOR && answer->tensor.dtype == DTYPE_BOOL,
                "its condition must give a bool, but gives %V", answer);
    if (answer->tensor.rank != RANK_UNKNOWN)
        need_that(step, element_count(step, &answer->tensor), EQUAL, dim_of(1),
                  "its condition must give one element, but gives %V", answer);
    return answer;
}

static bool has_failed(const struct looping *job, struct trip trip)
{
    bool failed = trip.goes_on && trip.goes_on->kind == VALUE_UNKNOWN;
    for (size_t i = 0; i < job->loop->carried; i++)
        failed |= trip.carried[i]->kind == VALUE_UNKNOWN;
    return failed;
}

/* The carried values before a trip, with each counter as it stands then. */
static const struct value **carried_at(const struct looping *job, struct dim number)
{
    struct context *ctx = job->step->ctx;
    const struct value **carried = scratch_copy(ctx, job->any, job->loop->carried * sizeof *carried);
    for (size_t i = 0; i < job->loop->carried; i++)
        if (!dim_is_unknown(job->strides[i]))
            carried[i] = with_number(
                job, carried[i],
                dim_add(ctx, number_in(job->step, job->loop->first[i]), dim_mul(ctx, job->strides[i], number)));
    return carried;
}

/* The number of any one trip, in a form which shows that it is below `trips`. */
static struct dim any_trip(struct step *step, struct dim trips)
{
    struct context *ctx = step->ctx;
    if (dim_is_unknown(trips) || holds(step, trips, AT_LEAST, dim_of(1)) != YES)
        return fresh_count(step, 0);
    struct dim last = dim_sub(ctx, trips, dim_of(1));
    if (dim_is_static(last))
        return last.value ? dim_fresh(ctx, (struct range){0, last.value}) : last;
    return dim_min(ctx, fresh_count(step, 0), last);
}

/* Widens the carried values until they cover what any trip makes of them. Returns such a trip. */
static struct trip settle(struct looping *job, struct dim most)
{
    struct step *step = job->step;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        struct trip trip = walk_trip(job, any_trip(step, most), job->any, TRIAL);
        bool changed = false;
        for (size_t i = 0; i < job->loop->carried; i++) {
            const struct value *before = job->any[i], *after = trip.carried[i];
            if (after->kind == VALUE_UNKNOWN)
                continue; /* the walk that follows says why */
            job->any[i] = value_join(step->ctx, before, after);
            WELL_FORMED(step, job->any[i], "carried value %zu enters the body as %V, but leaves it as %V", i, before,
                        after);
            changed |= job->any[i] != before;
        }
        job->widened |= changed;
        if (!changed)
            return trip;
    }
    cannot_tell(step, "the types of the carried values do not settle");
}

/* What no data has reached after two trips is taken to follow from sizes on all of them. */
static void find_computed(struct looping *job)
{
    const struct graph_loop *loop = job->loop;
    struct trip trip = walk_trip(job, dim_of(0), loop->first, TRIAL);
    if (!has_failed(job, trip)) {
        struct trip second = walk_trip(job, dim_of(1), trip.carried, TRIAL);
        trip = has_failed(job, second) ? trip : second;
    }
    job->by_sizes &= is_computed(trip.goes_on) || has_failed(job, trip);
    for (size_t i = 0; i < loop->carried; i++)
        job->any[i] = value_with_origin(job->step->ctx, job->any[i], job->by_sizes && is_computed(trip.carried[i]));
}

static void find_counters(struct looping *job, struct dim most)
{
    struct step *step = job->step;
    const struct value **carried = carried_at(job, dim_of(0));
    bool any = false;
    for (size_t i = 0; i < job->loop->carried; i++) {
        bool is_number = carried[i]->kind == VALUE_INT ||
                         (carried[i]->kind == VALUE_TENSOR && contents_count(&carried[i]->tensor) == 1 &&
                          carried[i]->tensor.dtype != DTYPE_BOOL);
        if (!is_number || !dim_has_formula(number_in(step, job->loop->first[i])) ||
            dim_has_formula(number_in(step, carried[i])))
            continue;
        carried[i] = with_number(job, carried[i], dim_fresh(step->ctx, (struct range){-FAR, FAR}));
        any = true;
    }
    const struct value *const *after = any ? walk_trip(job, any_trip(step, most), carried, TRIAL).carried : NULL;
    for (size_t i = 0; any && i < job->loop->carried; i++) {
        struct dim stride = dim_sub(step->ctx, number_in(step, after[i]), number_in(step, carried[i]));
        job->strides[i] = carried[i] != job->any[i] && dim_has_formula(stride) ? stride : dim_unknown();
    }
}

/* ---- Counting trips ---- */

/* How many trips are made if the loop goes on after trip `number` just while the indicator is 1. It is known if that
 * stands for bounds which each trip comes the same way nearer to. */
static struct dim trips_while(struct step *step, struct dim indicator, struct dim number)
{
    struct context *ctx = step->ctx;
    struct dim both[2];
    if (tests_joined_in(step, indicator, both)) {
        descend(ctx);
        struct dim a = trips_while(step, both[0], number), b = trips_while(step, both[1], number);
        ascend(ctx);
        return dim_is_unknown(a) || dim_is_unknown(b) ? dim_unknown() : smaller_of(step, a, b);
    }
    struct comparison test = test_of(step, indicator);
    if (test.relation != AT_LEAST && test.relation != AT_MOST)
        return dim_unknown();
    struct dim room =
        test.relation == AT_LEAST ? dim_sub(ctx, test.left, test.right) : dim_sub(ctx, test.right, test.left);
    struct dim first = dim_replace(ctx, room, number, dim_of(0));
    struct dim pace = dim_sub(ctx, first, dim_replace(ctx, room, number, dim_of(1)));
    if (!dim_has_formula(first) || !dim_is_static(pace) || pace.value < 1 ||
        !dim_same(room, dim_sub(ctx, first, dim_mul(ctx, pace, number))))
        return dim_unknown();
    return larger_of(step, dim_add(ctx, dim_floordiv(ctx, first, pace), dim_of(2)), dim_of(1));
}

static struct dim trips_by_formula(const struct looping *job)
{
    struct dim number = dim_fresh(job->step->ctx, (struct range){0, FAR});
    struct dim goes_on = truth_in(job->step, walk_trip(job, number, carried_at(job, number), TRIAL).goes_on);
    return dim_is_unknown(goes_on) ? goes_on : dim_is(goes_on, 0) ? dim_of(1) : trips_while(job->step, goes_on, number);
}

/* A trip that fails is the last. */
static struct dim trips_one_by_one(const struct looping *job, struct dim most)
{
    const struct value *const *carried = job->loop->first;
    for (int64_t made = 1; made <= job->most_followed; made++) {
        struct trip trip = walk_trip(job, dim_of(made - 1), carried, TRIAL);
        struct dim goes_on = truth_in(job->step, trip.goes_on);
        enum truth room = job->loop->most ? holds(job->step, most, AT_LEAST, dim_of(made + 1)) : YES;
        if (has_failed(job, trip) || dim_is(goes_on, 0) || room == NO)
            return dim_of(made);
        if (!dim_is(goes_on, 1) || room == UNKNOWN)
            break;
        carried = trip.carried;
    }
    return dim_unknown();
}

/* Of a loop that surely starts, and whose trips sizes decide. */
static struct dim count_trips(const struct looping *job, struct dim most)
{
    struct dim trips = trips_by_formula(job);
    if (!dim_has_formula(trips))
        return trips_one_by_one(job, most);
    /* Exporters write "no limit" as the greatest integer. */
    if (!job->loop->most || (dim_is_static(most) && most.value >= INT32_MAX))
        return trips;
    return dim_has_formula(most) ? smaller_of(job->step, trips, most) : dim_unknown();
}

/* Whether there is a first trip. If sizes decide that, each side is a case. */
static enum truth first_trip(struct step *step, struct dim most, const struct value *starts)
{
    enum truth room = choose(step, (struct comparison){most, AT_LEAST, dim_of(1)});
    if (room == NO || (starts && starts->kind == VALUE_BOOL))
        return room == NO ? NO : truth_and(room, choose_any(step, starts));
    struct dim goes = truth_in(step, starts);
    return truth_and(room, dim_is_unknown(goes) ? UNKNOWN : choose(step, test_of(step, goes)));
}

/* ---- Following trips ---- */

/* What a trip stacks must be as on an `earlier` one, if that has been walked. */
static struct trip follow_trip(const struct looping *job, struct dim number, const struct value *const *carried,
                               struct trip earlier)
{
    static const char differs[] = "result %zu is %V on one trip and %V on another, so it cannot be stacked";
    struct trip trip = walk_trip(job, number, carried, AGAIN);
    for (size_t i = 0; earlier.stacked && i < job->loop->stacked; i++) {
        const struct value *a = earlier.stacked[i], *b = trip.stacked[i];
        if (!has_rank(a) || !has_rank(b))
            continue;
        EXPECT(job->step, a->tensor.rank == b->tensor.rank, differs, i, a, b);
        for (int axis = 0; axis < a->tensor.rank; axis++)
            need_that(job->step, a->tensor.shape[axis], EQUAL, b->tensor.shape[axis], differs, i, a, b);
    }
    return trip;
}

/* The last of the first `trips` trips. */
static struct trip unroll(const struct looping *job, int64_t trips)
{
    struct trip trip = {.carried = job->loop->first};
    for (int64_t number = 0; number < trips; number++)
        trip = follow_trip(job, dim_of(number), trip.carried, trip);
    return trip;
}

/* A size that each trip adds the same to is the first plus so much for each trip. Otherwise it is `last`. */
static struct dim grown(struct step *step, struct dim first, struct dim before, struct dim after, struct dim trips,
                        struct dim last)
{
    if (!dim_has_fresh(last) || dim_is_unknown(first))
        return last;
    struct dim growth = settled(step, dim_sub(step->ctx, after, before));
    return dim_has_formula(growth) ? dim_add(step->ctx, first, dim_mul(step->ctx, growth, trips)) : last;
}

/* What a carried value is after some trips, given what the body makes of it on any one. */
static const struct value *carried_after(const struct looping *job, size_t index, const struct value *after,
                                         struct dim trips)
{
    struct step *step = job->step;
    const struct value *first = job->loop->first[index], *before = job->any[index];
    if (!dim_is_unknown(job->strides[index]))
        return carried_at(job, trips)[index];
    struct value last = *(holds(step, trips, AT_LEAST, dim_of(1)) == YES ? after : dim_is(trips, 0) ? first : before);
    last.computed &= job->by_sizes;
    /* It is of the kind that the body gives, even if it started as an optional. */
    if (last.kind == VALUE_OPTIONAL && after->kind != VALUE_OPTIONAL && after->kind != VALUE_UNKNOWN)
        return last.element;
    if (last.kind == VALUE_SEQUENCE && before->kind == VALUE_SEQUENCE && after->kind == VALUE_SEQUENCE)
        last.length = grown(step, length_of(first), before->length, after->length, trips, last.length);
    if (has_rank(before) && has_rank(after) && before->tensor.rank == after->tensor.rank) {
        struct dim *shape = copy_of_shape(step, &last.tensor);
        for (int axis = 0; axis < last.tensor.rank; axis++)
            shape[axis] = grown(step, first->tensor.shape[axis], before->tensor.shape[axis], after->tensor.shape[axis],
                                trips, shape[axis]);
        last.tensor.shape = shape;
    }
    return value_copy(step->ctx, last);
}

static const struct value **all_carried_after(const struct looping *job, struct trip any, struct dim trips)
{
    const struct value **carried = NEW(job->step->ctx, const struct value *, job->loop->carried);
    for (size_t i = 0; i < job->loop->carried; i++)
        carried[i] = carried_after(job, i, any.carried[i], trips);
    return carried;
}

/* Of trips that differ and cannot all be followed, follows the first two and the last. */
static void sample_trips(const struct looping *job, struct trip any, struct dim trips)
{
    struct step *step = job->step;
    struct trip early = unroll(job, holds(step, trips, AT_LEAST, dim_of(2)) == YES ? 2 : 1);
    if (dim_has_fresh(trips))
        return;
    struct dim number = settled(step, dim_sub(step->ctx, trips, dim_of(1)));
    const struct value **carried = all_carried_after(job, any, number);
    for (size_t i = 0; i < job->loop->carried; i++)
        carried[i] = has_rank(job->any[i]) ? carried[i] : job->any[i];
    follow_trip(job, number, carried, early);
}

/* ---- All together ---- */

static struct loop_end end_idle(const struct looping *job)
{
    struct trip trip = walk_trip(job, dim_of(0), job->any, IDLE);
    bool failed = has_failed(job, trip);
    for (size_t i = 0; i < job->loop->stacked; i++)
        failed |= trip.stacked[i]->kind == VALUE_UNKNOWN;
    if (failed)
        cannot_tell(job->step,
                    "it makes no trip, and its body does not fit, so the types of its outputs are not known");
    return (struct loop_end){dim_of(0), all_carried_after(job, trip, dim_of(0)), trip.stacked};
}

static bool leaves_size_open(const struct looping *job, struct loop_end end)
{
    bool open = dim_has_fresh(end.trips);
    for (size_t i = 0; i < job->loop->carried + job->loop->stacked; i++)
        open |= value_has_fresh_size(i < job->loop->carried ? end.carried[i] : end.stacked[i - job->loop->carried]);
    return open;
}

/* Within a trial, a loop is looked at closely only while the walk is short. */
struct loop_end walk_loop(const struct graph_loop *loop)
{
    struct step *step = loop->step;
    struct context *ctx = step->ctx;
    struct looping job = {loop, step, scratch_copy(ctx, loop->first, loop->carried * sizeof *loop->first),
                          new_dims(ctx, loop->carried),
                          .by_sizes = is_computed(loop->most) && is_computed(loop->starts)};
    job.most_followed =
        can_look_closer(step) ? MAX_UNROLLED + UNROLLED_NODES / (1 + (int64_t)loop->body->nodes.count) : 0;
    for (size_t i = 0; i < loop->carried; i++)
        job.strides[i] = dim_unknown();
    struct dim most = loop->most ? number_in(step, loop->most) : dim_of(INT64_MAX), trips = dim_unknown();
    enum truth starts = first_trip(step, most, loop->starts);
    bool endless = dim_is(truth_in(step, settle(&job, most).goes_on), 1);
    if (starts == NO)
        return end_idle(&job);
    bool probes = job.most_followed || !step_is_in_trial(step);
    if (probes && (job.widened || !endless))
        find_computed(&job);
    if (probes && job.by_sizes)
        find_counters(&job, most);
    if (starts == YES && endless && loop->most)
        trips = most;
    else if (starts == YES && probes && job.by_sizes)
        trips = count_trips(&job, most);

    struct trip_mark mark = trips_mark(step);
    struct dim number = any_trip(step, dim_is_unknown(trips) ? most : trips);
    struct trip any = walk_trip(&job, number, carried_at(&job, number), starts == YES ? RUNS : MAY_RUN);
    trips = dim_is_unknown(trips) ? fresh_count(step, starts == YES) : settled(step, trips);
    bool varies = job.widened || loop->numbered,
         unrolled = varies && dim_is_static(trips) && trips.value <= job.most_followed;
    trips_walked(step, mark, trips,
                 unrolled                 ? TRIPS_FOLLOWED
                 : varies && job.by_sizes ? TRIPS_UNFOLLOWED
                                          : TRIPS_COVERED);
    if (unrolled) {
        struct trip last = unroll(&job, trips.value);
        return (struct loop_end){trips, last.carried, last.stacked};
    }
    if (varies && starts == YES && job.most_followed)
        sample_trips(&job, any, trips);
    struct loop_end end = {trips, all_carried_after(&job, any, trips), any.stacked};
    if (job.by_sizes && !step->reads_data_size && leaves_size_open(&job, end))
        no_formula(step);
    return end;
}

/* ---- Rows ---- */

const struct value *row_for_trip(struct step *step, const struct value *whole, struct tensor row,
                                 const struct value *number, bool reversed)
{
    struct context *ctx = step->ctx;
    struct value *value = value_tensor(ctx, row);
    value->computed = value_is_computed(whole);
    const struct positions *known = whole->tensor.rank == 1 ? positions_of(step, whole) : NULL;
    if (!known)
        return value;
    struct dim at =
        reversed ? dim_sub(ctx, dim_sub(ctx, whole->tensor.shape[0], dim_of(1)), number->integer) : number->integer;
    struct dim element =
        known->stride ? dim_add(ctx, known->least, dim_mul(ctx, dim_of(known->stride), at)) : dim_unknown();
    if (whole->integers && dim_is_static(at) && at.value >= 0 && at.value < whole->tensor.shape[0].value)
        element = whole->integers[at.value];
    if (!dim_is_unknown(element))
        value->integers = scratch_copy(ctx, &element, sizeof element);
    return value;
}

struct value *emit_stacked(struct step *step, const struct value *item, int64_t axis, struct dim trips)
{
    EXPECT(step, item->kind == VALUE_TENSOR, "only a tensor can be stacked, but the body gives %V", item);
    struct tensor tensor = item->tensor;
    if (tensor.rank != RANK_UNKNOWN) {
        int at = wrap_axis(step, axis, tensor.rank + 1, "the axis to stack along");
        tensor = with_new_axis(step, &tensor, at, trips);
    }
    struct value *stacked = emit_tensor(step, tensor);
    stacked->computed = value_is_computed(item) && value_could_size(stacked) && !dim_has_fresh(trips);
    return stacked;
}
