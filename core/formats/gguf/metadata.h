/* formats/gguf/metadata.h: a model's keys, held against rows, and the sizes that follow from them. */
#ifndef SHAPED_FORMATS_GGUF_METADATA_H
#define SHAPED_FORMATS_GGUF_METADATA_H

#include "base/finding.h"
#include "formats/gguf/architecture.h"
#include "formats/gguf/header.h"

struct metadata {
    struct context *ctx;
    const struct gguf *gguf;
    const struct gguf_architecture *architecture;
    struct table tensors; /* the entries, by name */
    finding_vector findings;

    int64_t block; /* the one that sizes are asked about */
    int64_t vocabulary;
    const char *vocabulary_cause; /* "tokenizer.ggml.tokens has 160 items" */

    /* Private. */
    struct table keys, formulas, conditions;
    name_vector *causes;
};

/* Adds a finding about a key. Another about the same key and rule is dropped. */
void metadata_report(struct metadata *job, enum truth verdict, const char *rule, const char *key, const char *reason,
                     const char *fix);

/* Once the first three fields are set: indexes the tensors, and lets each size be 0 in the current scope. */
void metadata_start(struct metadata *job);

/* Reports the keys that are missing or of the wrong type. Returns false if any is. Sizes may be asked for only once the
 * keys that they come from have passed. */
bool metadata_check_keys(struct metadata *job, const struct key_row *rows);

/* The current block's tensor, if the name starts with a dot. */
const char *metadata_tensor_name(const struct metadata *job, const char *name);

/* Each of these two adds to `causes`, unless that is NULL, the keys that decide it: "llama.block_count is 2". */
int64_t metadata_size(struct metadata *job, struct dim formula, name_vector *causes);

/* NULL always holds. */
bool metadata_holds(struct metadata *job, const char *condition, name_vector *causes);

/* "a, b and c". */
const char *causes_text(struct context *ctx, const name_vector *causes);

/* Checks the tokenizer's keys, and sets the vocabulary (vocabulary.c). Returns false if its size is not known. */
bool metadata_check_vocabulary(struct metadata *job);

#endif
