/* folders/adapter_targets.h: which modules an adapter_config.json adapts or replaces, and at what rank. */
#ifndef SHAPED_FOLDERS_ADAPTER_TARGETS_H
#define SHAPED_FOLDERS_ADAPTER_TARGETS_H

#include "folders/blueprint.h"

struct adapter_targets {
    json_t *config;
    name_vector saved;      /* the endings of the names of modules that it replaces whole */
    const char *unreadable; /* a pattern that could not be read, which makes all answers doubtful; or NULL */

    /* Private. */
    struct context *ctx;
    struct table patterns;
};

/* The config must have passed the part `lora` of shared.txt. */
struct adapter_targets adapter_targets_of(struct context *ctx, json_t *config);

bool adapter_adapts(struct adapter_targets *targets, const struct blueprint *base, const struct wanted_module *module);

/* UNKNOWN if PEFT 0.18 saves the module whole, and the later release that wrote the config may not. */
enum truth adapter_replaces(const struct adapter_targets *targets, const char *module);

struct adapter_rank {
    int64_t rank;
    const char *key; /* "r", or "rank_pattern" and its entry */
};

struct adapter_rank adapter_rank_of(struct adapter_targets *targets, const char *module);

#endif
