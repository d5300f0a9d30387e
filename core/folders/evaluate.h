/* folders/evaluate.h: the value of a formula for one config.
 *
 * `and` and `or` give a truth, and one that a part settles even if another is undefined. */
#ifndef SHAPED_FOLDERS_EVALUATE_H
#define SHAPED_FOLDERS_EVALUATE_H

#include "folders/architecture.h"

/* The variables of the loops around a formula, innermost first. */
struct formula_variable {
    const char *name;
    struct datum value;
    const struct formula_variable *outer;
};

struct key_reading {
    const char *name;
    struct datum value;
    bool given; /* by the config, and not by a default */
};

typedef VECTOR(struct key_reading) key_reading_vector;

/* `struct evaluator evaluator = {ctx, architecture, config};` starts one. It remembers what it has worked out. */
struct evaluator {
    struct context *ctx;
    const struct architecture *architecture;
    json_t *config;

    /* A key that is taken to be `solved_value` if that is defined, and otherwise gives integers a formula in its name.
     */
    const char *solved_key;
    struct datum solved_value;

    key_reading_vector keys; /* all that it has read, in order */

    /* Private. */
    struct table known;
    int64_t steps;
    int depth;
    bool catching_up;
};

/* Fails on a call of what is not defined. */
struct datum evaluate(struct evaluator *evaluator, const struct formula *formula,
                      const struct formula_variable *variables);

/* How many rounds `range(formula)` has; -1 if it is undefined or more than any model needs. */
int64_t evaluate_rounds(struct evaluator *evaluator, const struct formula *formula,
                        const struct formula_variable *variables);

/* Charges for one step. Unlike spend() alone, it allows large weights no more steps than small ones. */
void evaluator_step(struct evaluator *evaluator);

/* The value at a dotted path, or NULL. */
json_t *config_value(json_t *config, const char *path);

/* The keys that decide a formula's value. */
key_reading_vector keys_behind(const struct evaluator *evaluator, const struct formula *formula,
                               const struct formula_variable *variables);

/* "hidden_size is 64 and head_dim is 16 by default", or NULL if there are none. A long list keeps its last keys. */
const char *keys_text(struct context *ctx, key_reading_vector keys);

#endif
