/* server/runtime/mapping.h: mapped files that stay small in memory, however many headers are scattered through them.
 *
 * Only the main thread may call these. */
#ifndef SHAPED_SERVER_RUNTIME_MAPPING_H
#define SHAPED_SERVER_RUNTIME_MAPPING_H

#include <stddef.h>

/* Maps a whole file for reading. Returns NULL, with errno set, if it cannot. */
const char *mapping_open(int descriptor, size_t size);

void mapping_close(const char *bytes);

/* For a context's `passed`: gives back the pages of a mapping that lie well before `at`. They return if they are read
 * again. An address outside every mapping is ignored. */
void mapping_passed(const char *at);

/* The same for a whole mapping, given its start. */
void mapping_finished(const char *bytes);

#endif
