/* tensor/premises.h: conditions that are taken to hold, and what can or must be so beside them.
 *
 * Each answer is YES with sizes that show it, NO with a proof, or UNKNOWN. `witness` may always be NULL. */
#ifndef SHAPED_TENSOR_PREMISES_H
#define SHAPED_TENSOR_PREMISES_H

#include "tensor/solve.h"

/* `struct premises premises = {ctx};` starts with none. It lives in scratch. */
struct premises {
    struct context *ctx;
    int64_t *allowance; /* steps of work left for searching, which several may share; NULL for no limit */
    condition_vector list;
    bool contradictory; /* one of them never holds */

    struct table keys, mentions;
    size_t searches;
};

void premises_add(struct premises *premises, struct condition condition);
void premises_add_all(struct premises *premises, const requirement_vector *requirements);

/* Adds it only if it can hold beside them, and is tied to fewer than `most_tied` of them. */
void premises_add_if_allowed(struct premises *premises, struct condition condition, size_t most_tied);

/* One to which others can be added without changing this. */
struct premises premises_copy(const struct premises *premises);

/* Whether they can all hold. */
enum truth premises_consistent(struct premises *premises, struct solution *witness);

/* Whether the condition can hold beside them, and whether it can fail. */
enum truth premises_allow(struct premises *premises, struct condition condition, struct solution *witness);
enum truth premises_can_fail(struct premises *premises, struct condition condition, struct solution *witness);

/* Whether all of these can fail at once. */
enum truth premises_can_all_fail(struct premises *premises, const struct comparison *comparisons, size_t count,
                                 struct solution *witness);

/* Gives each of a point's symbols a small size within its range. Each round gives others, and always the same. */
void solution_scatter(struct solution *point, uint64_t round);

bool conditions_hold_at(struct context *ctx, const condition_vector *conditions, const struct solution *point);

#endif
