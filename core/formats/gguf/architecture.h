/* formats/gguf/architecture.h: what llama.cpp asks of each architecture, as data.
 *
 * Formulas and conditions are in shaped's notation for sizes, over the names that `keys` define, `block`, which counts
 * from 0, and `vocabulary`. Conditions may be joined with " and ", which binds less tightly than "or". A key or a
 * tensor that starts with a dot belongs to the architecture ("llama.block_count") or to each block
 * ("blk.0.attn_q.weight"). Every list ends in a zero row, and may be NULL. */
#ifndef SHAPED_FORMATS_GGUF_ARCHITECTURE_H
#define SHAPED_FORMATS_GGUF_ARCHITECTURE_H

#include <stdbool.h>
#include <stddef.h>

enum key_kind {
    KEY_COUNT = 1, /* a uint32 */
    KEY_REAL,      /* a float32; as a size, 0 if it is zero, 1 if it is above, and otherwise 2 */
    KEY_FLAG,      /* a bool */
    KEY_TEXT,      /* a string; as a size, 1 if it is `equals` and otherwise 0 */
    KEY_TEXTS,     /* an array of strings; as a size, how many */
    KEY_BY_BLOCK,  /* a uint32, or an array with a number or a bool for each block */
    KEY_SECTIONS,  /* an array of 4 numbers, or an int32 */
    KEY_PERIOD,    /* a uint32, or any array, which counts as absent */

    /* These define a size, and check nothing. */
    KEY_TENSOR,  /* no key, but a tensor's name; as a size, 1 if the file has it */
    KEY_SUM,     /* as a size, the sum of the first `otherwise` numbers of a key; or 0 */
    KEY_FORMULA, /* no key: the size is `otherwise` */
};

enum need {
    NEEDED,
    OPTIONAL,
    LATER, /* a tensor that only builds after LLAMA_BUILD take */
};

/* The build that these tables were checked against. */
#define LLAMA_BUILD "b9222"

struct key_row { /* NOLINT(clang-analyzer-optin.performance.Padding): in the order in which rows are read */
    enum key_kind kind;
    const char *key;
    enum need need;
    const char *size;      /* its name in formulas, or NULL; the first row whose `when` holds defines a name */
    const char *otherwise; /* the size if the key is absent; NULL for 0 */
    const char *when;      /* the row applies only then; or NULL */
    const char *equals;
};

/* llama.cpp refuses a model for which the condition is false, or loads it and then stops at the first token. */
struct demand_row {
    const char *condition;
    const char *wants; /* ends the sentence "llama.cpp needs ..." */
    bool unmodelled;   /* then it is "cannot tell" instead, and `wants` ends "shaped checks only ..." */
};

struct tensor_row {
    const char *name;
    const char *shape; /* with the outermost dimension first */
    enum need need;
    const char *when;
    bool elementwise; /* it is not multiplied by, though it is neither a vector nor a bias */
};

struct part {
    const struct key_row *keys;
    const struct demand_row *demands;
    const struct tensor_row *tensors;
    const char *when; /* for its tensors */
};

enum { MOST_PARTS = 20 };

struct gguf_architecture {
    const char *name;
    const struct part *parts[MOST_PARTS]; /* a NULL ends them; the earlier define sizes first, and `every_model` last */
    bool by_block;                        /* each block has its own sizes; otherwise all have those of the first */
};

/* A matrix that may have NAME.scale and NAME.input_scale beside it. */
struct scaled_row {
    const char *name; /* without ".weight" */
    const char *shape;
    const char *encoding; /* only then; or NULL */
};

extern const struct part every_model;
extern const struct scaled_row scaled_matrices[];

/* The table. Returns NULL past its end. */
const struct gguf_architecture *architecture_at(size_t index);

#endif
