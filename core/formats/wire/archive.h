/* formats/wire/archive.h: the zip files that PyTorch writes, whose members lie under one folder of any name. */
#ifndef SHAPED_FORMATS_WIRE_ARCHIVE_H
#define SHAPED_FORMATS_WIRE_ARCHIVE_H

#include "base/context.h"
#include "base/store.h"

#define ARCHIVE_MAGIC "PK\3\4"

struct archive;

/* Reads the central directory. The archive lives until the job ends. Fails on one that is cut off or damaged. */
struct archive *archive_open(struct context *ctx, const struct source *source);

size_t archive_count(const struct archive *archive);

/* Here and below, a member's name leaves out the folder, if the archive has one. */
const char *archive_name(const struct archive *archive, size_t index);

bool archive_has(struct context *ctx, const struct archive *archive, const char *name);

/* A member's bytes, in scratch. Fails if it is missing or damaged. */
const char *archive_read(struct context *ctx, const struct archive *archive, const char *name, size_t *size);

#endif
