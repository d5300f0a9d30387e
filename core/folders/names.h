/* folders/names.h: the dotted names of weights and modules. */
#ifndef SHAPED_FOLDERS_NAMES_H
#define SHAPED_FOLDERS_NAMES_H

#include "base/text.h"
#include "formats/wire/bytes.h"

/* "a.b", where either may be empty. */
static inline const char *name_join(struct context *ctx, const char *module, const char *name)
{
    struct text joined = {.ctx = ctx};
    text_put(&joined, module);
    text_add(&joined, ".", *module && *name);
    text_put(&joined, name);
    return text_end(&joined);
}

/* What follows the module's name and a dot, or NULL if the name is not inside it. Every name is inside "". */
__attribute__((nonnull)) static inline const char *name_inside(const char *name, const char *module)
{
    size_t size = strlen(module);
    return !size ? name : !strncmp(name, module, size) && name[size] == '.' ? name + size + 1 : NULL;
}

/* What follows its last dot, or all of it. */
static inline const char *name_last_step(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

/* Whether its last steps are these. */
static inline bool name_ends_in(const char *name, const char *steps)
{
    size_t size = strlen(name), tail = strlen(steps);
    return ends_with(name, steps) && (size == tail || name[size - tail - 1] == '.');
}

#endif
