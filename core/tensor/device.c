/* tensor/device.c: a device is a kind, with an optional index after a colon. */
#include "tensor/device.h"

#include "base/suggest.h"
#include "base/text.h"

#include <stdlib.h>
#include <strings.h>

enum { MAX_DEVICE_INDEX = 127 };

/* PyTorch's, the commonest first, and then those of JAX and Core ML. */
static const char *const device_kinds[] = {
    "cpu", "cuda", "meta",   "mps",    "xpu",   "xla",    "hip",    "hpu",           "ipu", "mtia", "maia", "lazy",
    "ve",  "fpga", "vulkan", "mkldnn", "ideep", "opengl", "opencl", "privateuseone", "gpu", "tpu",  "npu",
};

static const char *kind_of(struct context *ctx, const char *name, size_t size)
{
    for (size_t i = 0; i < COUNT(device_kinds); i++)
        if (!strncasecmp(device_kinds[i], name, size) && !device_kinds[i][size])
            return device_kinds[i];
    struct suggestion nearest = suggest_start(name, size);
    for (size_t i = 0; i < COUNT(device_kinds); i++)
        suggest_offer(&nearest, device_kinds[i]);
    fail(ctx, "unknown device \"%.80s\"%s", name,
         nearest.best ? suggest_phrase(ctx, &nearest) : "; write one such as \"cpu\" or \"cuda:0\"");
}

const char *device_intern(struct context *ctx, const char *name)
{
    size_t size = strcspn(name, ":");
    const char *kind = kind_of(ctx, name, size);
    if (!name[size])
        return intern_name(ctx, kind, size);

    const char *digits = name + size + 1;
    long index = strtol(digits, NULL, 10);
    if (!*digits || digits[strspn(digits, "0123456789")] || index > MAX_DEVICE_INDEX)
        fail(ctx, "the device \"%.80s\" needs an index from 0 to %d after its colon", name, MAX_DEVICE_INDEX);
    struct text text = {.ctx = ctx};
    text_put(&text, kind);
    text_char(&text, ':');
    text_int(&text, index);
    return intern_name(ctx, text.data, text.size);
}

bool may_be_one_device(const char *a, const char *b)
{
    size_t type = strcspn(a, ":");
    return strcmp(a, b) == 0 || (type == strcspn(b, ":") && strncmp(a, b, type) == 0 && !(a[type] && b[type]));
}
