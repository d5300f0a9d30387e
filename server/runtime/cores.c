/* server/runtime/cores.c: the cores that the process may run on, cut down to its control group's CPU quota. */
#include "server/runtime/cores.h"

#include "server/runtime/system_files.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_THREADS = 1024 };

/* `limit` is "QUOTA PERIOD". A quota that is not a positive number is no limit. */
static size_t within_quota(size_t cores, const char *limit)
{
    char *rest;
    long quota = strtol(limit, &rest, 10), period = strtol(rest, NULL, 10);
    size_t allowed = quota > 0 && period > 0 ? (size_t)((quota - 1) / period + 1) : cores;
    return allowed < cores ? allowed : cores;
}

static size_t assigned_cores(void)
{
#ifdef __linux__
    cpu_set_t set;
    if (sched_getaffinity(0, sizeof set, &set) == 0)
        return (size_t)CPU_COUNT(&set);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online < 1 ? 1 : online > MAX_THREADS ? MAX_THREADS : (size_t)online;
}

static size_t usable_cores(struct context *ctx)
{
    size_t cores = assigned_cores();

    /* Control groups, version 1: a container sees its own group as the root. */
    cores = within_quota(cores, formatted(ctx, "%s %s", system_file_text(ctx, "/sys/fs/cgroup/cpu/cpu.cfs_quota_us"),
                                          system_file_text(ctx, "/sys/fs/cgroup/cpu/cpu.cfs_period_us")));

    /* Version 2: the process's group and each one above it may have a quota. */
    const char *line = strstr(system_file_text(ctx, "/proc/self/cgroup"), "0::/");
    const char *group = line ? line + strlen("0::") : "";
    for (size_t size = 0; size <= strcspn(group, "\n"); size += 1 + strcspn(group + size + (group[size] != 0), "/\n"))
        cores =
            within_quota(cores, system_file_text(ctx, formatted(ctx, "/sys/fs/cgroup%.*s/cpu.max", (int)size, group)));
    return cores;
}

size_t thread_count(const struct invocation *call)
{
    size_t asked = (size_t)option_number(call, "threads", 0, MAX_THREADS);
    return asked ? asked : usable_cores(call->ctx);
}
