/* server/runtime/system_files.c: such files have no size, so they are read as streams. */
#include "server/runtime/system_files.h"

#include <stdio.h>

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
