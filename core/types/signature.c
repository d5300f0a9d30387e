/* types/signature.c: interning signatures.
 *
 * A signature's key is all that it says, packed into one run of bytes. Its strings point into that key, so a new
 * signature costs one hash and two allocations however many names it has. */
#include "types/signature.h"

struct packer {
    char *next;
};

static size_t packed_size(const char *string)
{
    return string ? strlen(string) + 2 : 1;
}

static size_t key_size_of(const struct parameter *parameters, size_t count)
{
    size_t size = count * (sizeof(uintptr_t) + 1);
    for (const struct parameter *one = parameters; count--; one++)
        size +=
            packed_size(one->name) + packed_size(one->alias) + packed_size(one->fallback ? one->fallback->text : NULL);
    return size;
}

static void pack(struct packer *packer, const void *bytes, size_t size)
{
    memcpy(packer->next, bytes, size);
    packer->next += size;
}

/* Returns the packed copy. */
static const char *pack_string(struct packer *packer, const char *string)
{
    *packer->next++ = (char)(string != NULL);
    if (!string)
        return NULL;
    char *copy = packer->next;
    packer->next = stpcpy(copy, string) + 1;
    return copy;
}

/* Packs the parameters, and writes copies of them whose strings are the packed ones. */
static void pack_parameters(struct packer *packer, const struct parameter *parameters, size_t count,
                            struct parameter *copies)
{
    for (size_t i = 0; i < count; i++) {
        const struct parameter *one = &parameters[i];
        uintptr_t type = (uintptr_t)one->type;
        pack(packer, &type, sizeof type);
        *packer->next++ = (char)(one->passing * 2 + one->writes);
        copies[i] = *one;
        copies[i].name = pack_string(packer, one->name);
        copies[i].alias = pack_string(packer, one->alias);
        pack_string(packer, one->fallback ? one->fallback->text : NULL);
    }
}

static const char *keep_string(struct context *ctx, const char *string)
{
    return string ? lasting_copy(ctx, string, strlen(string) + 1) : NULL;
}

static const struct constant *keep_constants(struct context *ctx, const struct constant *constants, size_t count)
{
    if (!count)
        return NULL;
    struct constant *kept = lasting_copy(ctx, constants, count * sizeof *constants);
    for (struct constant *one = kept; count--; one++) {
        one->text = keep_string(ctx, one->text);
        one->string = keep_string(ctx, one->string);
        one->items = keep_constants(ctx, one->items, one->count);
    }
    return kept;
}

/* A signature, its parameters and results, and then its key. */
struct block {
    struct signature signature;
    struct rendering rendering;
    struct parameter parameters[];
};

/* Where a string of one block lies in a copy of that block. */
static const char *moved(const char *string, const struct block *from, const struct block *to)
{
    return string ? (const char *)to + (string - (const char *)from) : NULL;
}

static const struct signature *keep(struct context *ctx, const struct block *draft, const char *key, size_t key_size)
{
    struct block *kept = lasting_copy(ctx, draft, (size_t)(key - (const char *)draft) + key_size);
    struct signature *signature = &kept->signature;
    signature->name = moved(signature->name, draft, kept);
    signature->overload = moved(signature->overload, draft, kept);
    signature->parameters = kept->parameters;
    signature->returns = kept->parameters + signature->parameter_count;
    signature->traits = 0;
    signature->rendering = &kept->rendering;
    kept->rendering = (struct rendering){0};
    for (size_t i = 0; i < signature->parameter_count + signature->return_count; i++) {
        struct parameter *one = &kept->parameters[i];
        one->name = moved(one->name, draft, kept);
        one->alias = moved(one->alias, draft, kept);
        one->fallback = keep_constants(ctx, one->fallback, one->fallback != NULL);
        signature->traits |= one->type->traits;
    }
    table_put(ctx, &ctx->caches[CACHE_SIGNATURES], moved(key, draft, kept), key_size, signature);
    return signature;
}

const struct signature *signature_intern(struct context *ctx, const struct signature *draft)
{
    size_t count = draft->parameter_count + draft->return_count;
    size_t key_size = 1 + sizeof draft->parameter_count + packed_size(draft->name) + packed_size(draft->overload) +
                      key_size_of(draft->parameters, draft->parameter_count) +
                      key_size_of(draft->returns, draft->return_count);
    struct block *block = scratch(ctx, sizeof *block + count * sizeof *block->parameters + key_size);
    char *key = (char *)(block->parameters + count);

    struct packer packer = {key};
    *packer.next++ = (char)(draft->dialect * 4 + draft->open_parameters * 2 + draft->open_returns);
    pack(&packer, &draft->parameter_count, sizeof draft->parameter_count);
    block->signature = *draft;
    block->signature.name = pack_string(&packer, draft->name);
    block->signature.overload = pack_string(&packer, draft->overload);
    pack_parameters(&packer, draft->parameters, draft->parameter_count, block->parameters);
    pack_parameters(&packer, draft->returns, draft->return_count, block->parameters + draft->parameter_count);

    const struct signature *known = table_get(ctx, &ctx->caches[CACHE_SIGNATURES], key, key_size);
    return known ? known : keep(ctx, block, key, key_size);
}
