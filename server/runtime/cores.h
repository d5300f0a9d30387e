/* server/runtime/cores.h: how many threads are worth running. */
#ifndef SHAPED_SERVER_RUNTIME_CORES_H
#define SHAPED_SERVER_RUNTIME_CORES_H

#include "server/cli/command.h"

#define THREADS_OPTION                                                                                                 \
    {                                                                                                                  \
        "threads", "N", "threads to answer on; 0 is one per core, within a container's CPU limit", "0"                 \
    }

/* What the command's THREADS_OPTION comes to. */
size_t thread_count(const struct invocation *call);

#endif
