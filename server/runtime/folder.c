/* server/runtime/folder.c: listing folders and making paths. */
#include "server/runtime/folder.h"

#include "server/runtime/input.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

struct listing {
    DIR *open;
    name_vector names;
};

static void read_names(struct context *ctx, void *argument)
{
    struct listing *listing = argument;
    for (const struct dirent *entry; (entry = readdir(listing->open));)
        if (entry->d_name[0] != '.')
            PUSH(ctx, &listing->names, scratch_string(ctx, entry->d_name, strlen(entry->d_name)));
}

static int bytewise(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

name_vector folder_names(struct context *ctx, const char *folder)
{
    struct listing listing = {opendir(folder)};
    if (!listing.open)
        input_fail(ctx, folder, errno);
    /* It is closed now and not with the job, which may list more folders than a process can hold open. */
    bool whole = attempt(ctx, read_names, &listing);
    closedir(listing.open);
    if (!whole)
        fail_again(ctx);
    if (listing.names.count)
        qsort(listing.names.items, listing.names.count, sizeof *listing.names.items, bytewise);
    return listing.names;
}

const char *path_join(struct context *ctx, const char *folder, const char *name)
{
    if (!strcmp(folder, "."))
        return name;
    return formatted(ctx, "%s%s%s", folder, *folder && folder[strlen(folder) - 1] == '/' ? "" : "/", name);
}

const char *path_folder(struct context *ctx, const char *path)
{
    return dirname(scratch_string(ctx, path, strlen(path)));
}

bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool path_stays_within(const char *path)
{
    for (const char *step = path; *step; step += strcspn(step, "/"), step += strspn(step, "/"))
        if (strcspn(step, "/") == 2 && !strncmp(step, "..", 2))
            return false;
    return *path != '/';
}

void with_path(struct context *ctx, const char *path, void (*work)(struct context *, void *), void *argument)
{
    enum { MOST_SHOWN = 200 };
    if (attempt(ctx, work, argument))
        return;
    const char *name = input_name(path);
    size_t hidden = strlen(name) > MOST_SHOWN ? strlen(name) - MOST_SHOWN : 0;
    const char *detail = formatted(ctx, "%s%s: %s", hidden ? "..." : "", name + hidden, ctx->fault.detail);
    snprintf(ctx->fault.detail, sizeof ctx->fault.detail, "%s", detail);
    fail_again(ctx);
}
