/* folders/adapter.h: whether PEFT puts every tensor of a LoRA on a module of its base. */
#ifndef SHAPED_FOLDERS_ADAPTER_H
#define SHAPED_FOLDERS_ADAPTER_H

#include "folders/design.h"

struct adapter_fit {
    finding_vector findings;
    const char *class_name; /* of the base, as the adapter needs it loaded; or NULL */
    size_t modules;         /* that it adapts */
    size_t landed;          /* of its tensors */
};

/* `config` is its adapter_config.json. Without a `base`, only the ranks are checked. */
struct adapter_fit adapter_check(struct context *ctx, json_t *config, const entry_vector *tensors,
                                 const struct design *base);

#endif
