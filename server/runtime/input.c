/* server/runtime/input.c: mapping files and reading pipes for the length of a job. */
#include "server/runtime/input.h"

#include "server/runtime/buffer.h"
#include "server/runtime/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_SIZE = 64 << 10, MAX_PIPED_GIB = 2 };

const char *input_name(const char *path)
{
    return strcmp(path, "-") != 0 ? path : "standard input";
}

bool is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

void input_fail(struct context *ctx, const char *path, int error)
{
    if (error == EFBIG)
        fail(ctx, "%s is past the limit for a pipe, %d GiB; name a file instead", input_name(path), MAX_PIPED_GIB);
    fail(ctx, "cannot read %s: %s", input_name(path), strerror(error));
}

int input_open(struct context *ctx, const char *path)
{
    int descriptor = strcmp(path, "-") != 0 ? open(path, O_RDONLY) : dup(STDIN_FILENO);
    if (descriptor < 0)
        input_fail(ctx, path, errno);
    return descriptor;
}

struct held_input {
    struct file mapped;
    struct buffer piped;
};

static void release(void *resource)
{
    struct held_input *input = resource;
    if (input->mapped.bytes)
        mapping_close(input->mapped.bytes);
    buffer_free(&input->piped);
}

/* Returns 0 or an errno. */
static int load(struct held_input *input, int descriptor)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return errno;
    if (S_ISREG(status.st_mode) && status.st_size > 0 && lseek(descriptor, 0, SEEK_CUR) == 0) {
        const char *bytes = mapping_open(descriptor, (size_t)status.st_size);
        if (!bytes)
            return errno;
        input->mapped = (struct file){bytes, (size_t)status.st_size};
        return 0;
    }
    while (input->piped.size <= (size_t)MAX_PIPED_GIB << 30) {
        ssize_t got = buffer_read(&input->piped, descriptor, READ_SIZE);
        if (got <= 0)
            return got ? errno : 0;
    }
    return EFBIG;
}

struct file input_read(struct context *ctx, const char *path)
{
    struct held_input *input = NEW(ctx, struct held_input, 1);
    defer(ctx, release, input);
    int descriptor = input_open(ctx, path);
    int error = load(input, descriptor);
    close(descriptor);
    if (error)
        input_fail(ctx, path, error);
    return input->mapped.bytes ? input->mapped : (struct file){input->piped.data, input->piped.size};
}

const char *system_file_text(struct context *ctx, const char *path)
{
    enum { MOST = 4096 };
    char *text = NEW(ctx, char, MOST + 1);
    FILE *file = fopen(path, "r");
    if (file) {
        text[fread(text, 1, MOST, file)] = '\0';
        fclose(file);
    }
    return text;
}
