/* shaped/version.h: the release that these headers came with. shaped_version() gives that of the library in use. */
#ifndef SHAPED_VERSION_H
#define SHAPED_VERSION_H

#define SHAPED_VERSION_MAJOR 0
#define SHAPED_VERSION_MINOR 1
#define SHAPED_VERSION_PATCH 0
#define SHAPED_VERSION_TEXT "0.1.0"

/* Versions as numbers that compare: #if SHAPED_VERSION_NUMBER >= SHAPED_VERSION_OF(0, 1, 0) */
#define SHAPED_VERSION_OF(major, minor, patch) (1000000L * (major) + 1000L * (minor) + (patch))
#define SHAPED_VERSION_NUMBER SHAPED_VERSION_OF(SHAPED_VERSION_MAJOR, SHAPED_VERSION_MINOR, SHAPED_VERSION_PATCH)

#endif
