/* server/http/memo.c: a table with one entry to a slot. A collision only evicts, so the hash needs no secret. */
#include "server/http/memo.h"

#include "server/http/response.h"
#include "server/runtime/engine.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    SLOTS = 4096,
    /* About what libmicrohttpd and malloc add to an entry. */
    OVERHEAD = 512,
};

struct entry {
    const struct query *query;
    struct request_outcome outcome;
    size_t size;
    char body[];
};

struct slot {
    uint32_t kept, offered; /* the tags of the entry, and of the last request that missed here */
    struct entry *entry;
};

struct memo {
    size_t held, most;
    size_t next_victim;
    struct slot slots[SLOTS];
};

static uint32_t tag_of(const struct memo_key *key)
{
    return (uint32_t)(key->hash >> 32);
}

static size_t weight(size_t request_size, uint64_t answer_size)
{
    return OVERHEAD + request_size + answer_size;
}

static void evict(struct memo *memo, struct slot *slot)
{
    if (!slot->entry)
        return;
    memo->held -= weight(slot->entry->size, slot->entry->outcome.size);
    mhd.MHD_destroy_response(slot->entry->outcome.response);
    free(slot->entry);
    slot->entry = NULL;
}

struct memo *memo_new(size_t most)
{
    struct memo *memo = required(calloc(1, sizeof *memo));
    memo->most = most;
    return memo;
}

void memo_free(struct memo *memo)
{
    for (size_t i = 0; memo && i < SLOTS; i++)
        evict(memo, &memo->slots[i]);
    free(memo);
}

const struct request_outcome *memo_find(const struct memo *memo, struct memo_key *key)
{
    key->hash = XXH3_64bits(key->body.bytes, key->body.size) + (uintptr_t)key->query / sizeof(void *);
    const struct slot *slot = &memo->slots[key->hash % SLOTS];
    const struct entry *entry = slot->entry;
    bool found = entry && slot->kept == tag_of(key) && entry->query == key->query && entry->size == key->body.size &&
                 !memcmp(entry->body, key->body.bytes, entry->size);
    return found ? &entry->outcome : NULL;
}

void memo_offer(struct memo *memo, const struct memo_key *key, const struct reply *reply)
{
    struct slot *slot = &memo->slots[key->hash % SLOTS];
    size_t needed = weight(key->body.size, reply->size);
    bool is_repeated = slot->offered == tag_of(key);
    slot->offered = tag_of(key);
    if (!is_repeated || reply->size > SMALL_REQUEST || reply->filler.size || needed > memo->most)
        return;

    struct entry *entry = malloc(sizeof *entry + key->body.size);
    struct MHD_Response *response = entry ? response_of(reply) : NULL;
    if (!response) {
        free(entry);
        return;
    }
    *entry = (struct entry){key->query, {response, reply->status, reply->verdict, reply->size}, key->body.size};
    memcpy(entry->body, key->body.bytes, key->body.size);
    evict(memo, slot);
    while (memo->held + needed > memo->most)
        evict(memo, &memo->slots[memo->next_victim++ % SLOTS]);
    memo->held += needed;
    *slot = (struct slot){.kept = tag_of(key), .entry = entry};
}
