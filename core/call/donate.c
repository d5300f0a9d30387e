/* call/donate.c: jax.jit's static and donated arguments, and the reuse of donated buffers. */
#include "call/donate.h"

#include "tensor/layout.h"

#include <stdlib.h>

/* ---- Roles ---- */

static bool refuse(struct why *why, const char *path, const char *detail, const char *fix)
{
    *why = (struct why){.path = path, .detail = detail, .fix = fix};
    return false;
}

static bool numbers_exist(struct context *ctx, const struct signature *signature, const struct selection *selection,
                          struct why *why)
{
    if (parameter_passed(signature, PASS_REST) != UNBOUND)
        return true;
    int64_t count = (int64_t)positional_count(signature);
    for (size_t i = 0; i < selection->numbers.count; i++) {
        int64_t number = selection->numbers.items[i];
        if (number < -count || number >= count)
            return refuse(why, formatted(ctx, "/%s_argnums/%zu", selection->option, i),
                          formatted(ctx, "%s_argnums has %lld, but the function has %lld positional parameters",
                                    selection->option, (long long)number, (long long)count),
                          "count positions from 0, and choose keyword-only parameters by name");
    }
    return true;
}

static bool names_exist(struct context *ctx, struct parameter_finder *finder, const struct selection *selection,
                        struct why *why)
{
    const struct signature *signature = finder->signature;
    bool takes_any = parameter_passed(signature, PASS_REST_KEYWORDS) != UNBOUND;
    for (size_t i = 0; i < selection->names.count; i++) {
        const char *name = selection->names.items[i];
        int found = find_parameter(ctx, finder, name);
        bool unknown = found == UNBOUND || signature->parameters[found].passing == PASS_REST_KEYWORDS;
        if (unknown ? !takes_any : !takes_keyword(&signature->parameters[found]))
            return refuse(why, formatted(ctx, "/%s_argnames/%zu", selection->option, i),
                          formatted(ctx, "%s_argnames has \"%s\", which %s", selection->option, name,
                                    unknown ? "is no parameter of the function" : "cannot be passed by keyword"),
                          unknown ? "name a parameter of the signature" : "choose it by its position");
    }
    return true;
}

/* Given only numbers or only names, the signature supplies the other for parameters that take both. */
static void complete(struct context *ctx, struct parameter_finder *finder, struct selection *selection)
{
    const struct signature *signature = finder->signature;
    for (size_t i = 0; !selection->has_names && i < selection->numbers.count; i++) {
        uint64_t number = (uint64_t)selection->numbers.items[i];
        if (number < signature->parameter_count && signature->parameters[number].passing == PASS_EITHER)
            PUSH(ctx, &selection->names, signature->parameters[number].name);
    }
    for (size_t i = 0; !selection->has_numbers && i < selection->names.count; i++) {
        int found = find_parameter(ctx, finder, selection->names.items[i]);
        if (found != UNBOUND && signature->parameters[found].passing == PASS_EITHER)
            PUSH(ctx, &selection->numbers, found);
    }
}

static bool fit_signature(struct context *ctx, const struct signature *signature, struct selection *selection,
                          struct why *why)
{
    struct parameter_finder finder = {signature};
    if (!numbers_exist(ctx, signature, selection, why) || !names_exist(ctx, &finder, selection, why))
        return false;
    complete(ctx, &finder, selection);
    return true;
}

/* A selection, for asking what is in it. */
struct chosen {
    struct table numbers, names;
};

static struct chosen chosen_by(struct context *ctx, const struct selection *selection)
{
    struct chosen chosen = {0};
    for (size_t i = 0; i < selection->numbers.count; i++)
        table_put(ctx, &chosen.numbers, &selection->numbers.items[i], sizeof(int64_t), selection);
    for (size_t i = 0; i < selection->names.count; i++)
        table_put_name(ctx, &chosen.names, selection->names.items[i], selection);
    return chosen;
}

static bool has_number(const struct context *ctx, const struct chosen *chosen, int64_t number)
{
    return table_get(ctx, &chosen->numbers, &number, sizeof number);
}

static bool disjoint(struct context *ctx, const struct selection *donated, const struct chosen *fixed, struct why *why)
{
    const char *fix = "a static argument has no buffer to donate; take it out of one of the two";
    for (size_t i = 0; donated->has_numbers && i < donated->numbers.count; i++)
        if (has_number(ctx, fixed, donated->numbers.items[i]))
            return refuse(
                why, formatted(ctx, "/donate_argnums/%zu", i),
                formatted(ctx, "argument %lld is both static and donated", (long long)donated->numbers.items[i]), fix);
    for (size_t i = 0; i < donated->names.count; i++)
        if (table_get_name(ctx, &fixed->names, donated->names.items[i]))
            return refuse(why, donated->has_names ? formatted(ctx, "/donate_argnames/%zu", i) : "/donate_argnums",
                          formatted(ctx, "argument \"%s\" is both static and donated", donated->names.items[i]), fix);
    return true;
}

static int number_order(const void *a, const void *b)
{
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

/* The selection's positions in ascending order, with negative ones counted back from `end`. */
static int64_t *sorted_positions(struct context *ctx, const struct selection *selection, int64_t end)
{
    int64_t *positions = NEW(ctx, int64_t, selection->numbers.count);
    for (size_t i = 0; i < selection->numbers.count; i++)
        positions[i] = selection->numbers.items[i] + (selection->numbers.items[i] < 0 ? end : 0);
    qsort(positions, selection->numbers.count, sizeof *positions, number_order);
    return positions;
}

static void rebase(struct context *ctx, const struct selection *donated, const struct selection *fixed, int64_t end,
                   struct donation *donation)
{
    const int64_t *gifts = sorted_positions(ctx, donated, 0), *statics = sorted_positions(ctx, fixed, end);
    size_t next = 0;
    int64_t skipped = 0;
    for (size_t i = 0; i < donated->numbers.count; i++) {
        for (; next < fixed->numbers.count && statics[next] < gifts[i]; next++)
            skipped += next == 0 || statics[next] != statics[next - 1];
        bool is_static = next < fixed->numbers.count && statics[next] == gifts[i];
        if (gifts[i] >= 0 && !is_static && (i == 0 || gifts[i] != gifts[i - 1]))
            PUSH(ctx, &donation->rebased, gifts[i] - skipped);
    }
}

static bool statics_reach(struct context *ctx, const struct selection *fixed, int64_t end, struct why *why)
{
    for (size_t i = 0; i < fixed->numbers.count; i++)
        if (fixed->numbers.items[i] < -end)
            return refuse(why, formatted(ctx, "/static_argnums/%zu", i),
                          formatted(ctx, "static_argnums has %lld, but the call has %lld positional arguments",
                                    (long long)fixed->numbers.items[i], (long long)end),
                          "count from the start instead");
    return true;
}

bool plan_donation(struct context *ctx, const struct signature *signature, struct call_form form,
                   struct selection donated, struct selection fixed, struct donation *donation, struct why *why)
{
    struct bound_call bound;
    if (signature && !(fit_signature(ctx, signature, &fixed, why) && fit_signature(ctx, signature, &donated, why) &&
                       bind_call(ctx, signature, form, &bound, why)))
        return false;
    int64_t end = (int64_t)form.positional_count;
    struct chosen gifts = chosen_by(ctx, &donated), statics = chosen_by(ctx, &fixed);
    if (!disjoint(ctx, &donated, &statics, why) || !statics_reach(ctx, &fixed, end, why))
        return false;

    *donation = (struct donation){NEW(ctx, enum argument_role, form.positional_count + form.keyword_count)};
    enum argument_role *role = donation->roles;
    for (int64_t i = 0; i < end; i++)
        *role++ = has_number(ctx, &statics, i) || has_number(ctx, &statics, i - end) ? ROLE_STATIC
                  : has_number(ctx, &gifts, i)                                       ? ROLE_DONATED
                                                                                     : ROLE_KEPT;
    for (size_t i = 0; i < form.keyword_count; i++)
        *role++ = table_get_name(ctx, &statics.names, form.keywords[i]) ? ROLE_STATIC
                  : table_get_name(ctx, &gifts.names, form.keywords[i]) ? ROLE_DONATED
                                                                        : ROLE_KEPT;
    rebase(ctx, &donated, &fixed, end, donation);
    return true;
}

/* ---- Reuse ---- */

/* What a buffer and an output must share for one round of claims. `size` is 0 where that is not known. */
struct claim_key {
    const void *bytes;
    size_t size;
};

typedef struct claim_key key_maker(struct context *ctx, const struct tensor *tensor);

static struct claim_key count_key(struct context *ctx, struct dim count)
{
    return (struct claim_key){scratch_copy(ctx, &count, sizeof count), dim_is_unknown(count) ? 0 : sizeof count};
}

static struct claim_key element_count(struct context *ctx, const struct tensor *tensor)
{
    return count_key(ctx, tensor_numel(ctx, tensor));
}

static struct claim_key byte_count(struct context *ctx, const struct tensor *tensor)
{
    return count_key(ctx, tensor_nbytes(ctx, tensor));
}

static struct claim_key dtype_and_shape(struct context *ctx, const struct tensor *tensor)
{
    if (!tensor->dtype || !element_count(ctx, tensor).size)
        return (struct claim_key){0};
    struct dim *key = NEW(ctx, struct dim, (size_t)tensor->rank + 1);
    key[0] = dim_of(tensor->dtype);
    for (int axis = 0; axis < tensor->rank; axis++)
        key[axis + 1] = tensor->shape[axis];
    return (struct claim_key){key, ((size_t)tensor->rank + 1) * sizeof *key};
}

/* Buffers or outputs, and which of them are still free. */
struct side {
    const struct tensor *tensors;
    size_t count;
    bool *free;
};

/* Among those with one key, the earliest free buffer goes to the earliest free output, and so on. That is noted in
 * `reuses`, unless it is NULL. */
static void claim(struct context *ctx, struct side buffers, struct side outputs, key_maker *key_of,
                  struct reuse *reuses)
{
    struct waiting {
        size_t index;
        struct waiting *next;
    } *waiting = NEW(ctx, struct waiting, outputs.count), nobody = {0};
    struct table queues = {0};
    for (size_t i = outputs.count; i-- > 0;) {
        struct claim_key key = key_of(ctx, &outputs.tensors[i]);
        if (outputs.free[i] && key.size)
            waiting[i] = (struct waiting){i, table_put(ctx, &queues, key.bytes, key.size, &waiting[i])};
    }
    for (size_t i = 0; i < buffers.count; i++) {
        struct claim_key key = key_of(ctx, &buffers.tensors[i]);
        struct waiting *first = buffers.free[i] && key.size ? table_get(ctx, &queues, key.bytes, key.size) : NULL;
        if (!first || first == &nobody)
            continue;
        buffers.free[i] = outputs.free[first->index] = false;
        if (reuses)
            reuses[i].output = (int64_t)first->index;
        table_put(ctx, &queues, key.bytes, key.size, first->next ? first->next : &nobody);
    }
}

/* The counts of the free tensors, each once. */
static dim_vector free_counts(struct context *ctx, struct side side, key_maker *count_of)
{
    dim_vector counts = {0};
    struct table seen = {0};
    for (size_t i = 0; i < side.count; i++) {
        const struct dim *count = count_of(ctx, &side.tensors[i]).bytes;
        if (side.free[i] && !table_put(ctx, &seen, count, sizeof *count, count))
            PUSH(ctx, &counts, *count);
    }
    return counts;
}

/* Whether a count that is not fixed on one side may equal any on the other. */
static bool may_yet_pair(struct context *ctx, dim_vector open, dim_vector other)
{
    for (size_t i = 0; i < open.count; i++)
        for (size_t j = 0; !dim_is_static(open.items[i]) && j < other.count; j++) {
            spend(ctx, 1);
            if (dim_equal(ctx, open.items[i], other.items[j]) != NO)
                return true;
        }
    return false;
}

static bool any_dtype_unknown(struct side side)
{
    for (size_t i = 0; i < side.count; i++)
        if (!side.tensors[i].dtype)
            return true;
    return false;
}

/* Whether a round of claims by these counts would have ended the same at any sizes. */
static bool is_settled(struct context *ctx, struct side buffers, struct side outputs, key_maker *count_of)
{
    if (!outputs.count || !memchr(buffers.free, true, buffers.count))
        return true;
    dim_vector spare = free_counts(ctx, buffers, count_of), needed = free_counts(ctx, outputs, count_of);
    return !may_yet_pair(ctx, spare, needed) && !may_yet_pair(ctx, needed, spare) && !any_dtype_unknown(buffers) &&
           !any_dtype_unknown(outputs);
}

static struct side all_free(struct context *ctx, const struct tensor *tensors, size_t count)
{
    return (struct side){tensors, count, memset(NEW(ctx, bool, count), true, count)};
}

static struct side copy_of(struct context *ctx, struct side side)
{
    return (struct side){side.tensors, side.count, scratch_copy(ctx, side.free, side.count)};
}

/* XLA pairs what one device holds, so between different shardings the mesh decides. */
static bool holds_on_any_mesh(struct side buffers, struct side outputs, const struct reuse *reuses)
{
    bool sharded = false, left = false;
    for (size_t i = 0; i < outputs.count; i++)
        sharded |= outputs.tensors[i].sharding != NULL;
    for (size_t i = 0; i < buffers.count; i++) {
        const struct sharding *own = buffers.tensors[i].sharding;
        if (reuses[i].output != NO_OUTPUT && own != outputs.tensors[reuses[i].output].sharding)
            return false;
        sharded |= own != NULL;
        left |= buffers.free[i];
    }
    return !sharded || !left;
}

/* JAX aliases buffers to outputs of their own type. Of the rest it offers XLA those for which an output with as many
 * elements is left, and warns of the others. XLA then gives each offer an output with as many bytes, if there is one.
 */
bool find_reuse(struct context *ctx, const struct tensor *buffers, size_t buffer_count, const struct tensor *outputs,
                size_t output_count, struct reuse *reuses)
{
    struct side given = all_free(ctx, buffers, buffer_count), wanted = all_free(ctx, outputs, output_count);
    for (size_t i = 0; i < buffer_count; i++)
        reuses[i].output = NO_OUTPUT;
    claim(ctx, given, wanted, dtype_and_shape, reuses);
    struct side withheld = copy_of(ctx, given), unmatched = copy_of(ctx, wanted);
    claim(ctx, withheld, unmatched, element_count, NULL);
    for (size_t i = 0; i < buffer_count; i++) {
        reuses[i].warned = withheld.free[i];
        given.free[i] &= !withheld.free[i];
    }
    claim(ctx, given, wanted, byte_count, reuses);
    return is_settled(ctx, withheld, unmatched, element_count) && is_settled(ctx, given, wanted, byte_count) &&
           holds_on_any_mesh(given, wanted, reuses);
}
