/* formats/wire/archive.h: zip files. In those that PyTorch writes, the members lie under one folder of any name. */
#ifndef SHAPED_FORMATS_WIRE_ARCHIVE_H
#define SHAPED_FORMATS_WIRE_ARCHIVE_H

#include "base/context.h"
#include "base/store.h"

#define ARCHIVE_MAGIC "PK\3\4"

/* What a file of several archives in a row is. */
#define DISTRIBUTED_SHARD "one shard of a distributed checkpoint; give the folder that holds it and .metadata"

struct archive;

/* Reads the central directory. The archive lives until the job ends. Fails on one that is cut off or damaged. */
struct archive *archive_open(struct context *ctx, const struct source *source);

size_t archive_count(const struct archive *archive);

/* A member's whole name. */
const char *archive_path(const struct archive *archive, size_t index);

/* A member's bytes, which are fetched when they are read. Going back in a compressed one starts it again. */
const struct source *archive_source_at(struct context *ctx, const struct archive *archive, size_t index);

/* Here and below, a member's name leaves out the folder, if the archive has one. */
const char *archive_name(const struct archive *archive, size_t index);

bool archive_has(struct context *ctx, const struct archive *archive, const char *name);

/* Returns -1 if there is no such member. */
int64_t archive_size(struct context *ctx, const struct archive *archive, const char *name);

/* As archive_source_at(), for a member that will be read to its end. Fails if it is missing. */
const struct source *archive_source(struct context *ctx, const struct archive *archive, const char *name);

/* A member's bytes, in scratch. Fails if it is missing or damaged. */
const char *archive_read(struct context *ctx, const struct archive *archive, const char *name, size_t *size);

#endif
