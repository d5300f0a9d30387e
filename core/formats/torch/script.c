/* formats/torch/script.c: the class `a.b.C` is printed in code/a/b.py, with one parameter of a method to a line. */
#include "formats/torch/script.h"

#include "base/text.h"

/* From the first parameter after `self`, on one line. */
static const char *def_line(struct context *ctx, const char *self)
{
    const char *end = strstr(self, ":\n");
    struct text line = {.ctx = ctx};
    text_put(&line, "def forward(");
    for (const char *at = self + strcspn(self, ",)"); end && at < end; at++) {
        bool blank = *at == '\n' || (*at == ' ' && strchr(" (", line.data[line.size - 1]));
        if (!blank && !(*at == ',' && line.data[line.size - 1] == '('))
            text_char(&line, *at);
    }
    return end ? text_end(&line) : NULL;
}

const char *script_forward(struct context *ctx, const struct archive *archive, const struct pickled *module)
{
    if (module->kind != PICKLE_OBJECT || module->callable->kind != PICKLE_GLOBAL)
        return NULL;
    char *path = formatted(ctx, "%s", module->callable->bytes), *name = strrchr(path, '.');
    if (!name)
        return NULL;
    *name++ = '\0';
    for (char *dot; (dot = strchr(path, '.'));)
        *dot = '/';
    const char *member = formatted(ctx, "code/%s.py", path);
    if (!archive_has(ctx, archive, member))
        return NULL;
    size_t size;
    const char *bytes = archive_read(ctx, archive, member, &size), *code = scratch_string(ctx, bytes, size);
    const char *class = strstr(code, formatted(ctx, "class %s(", name));
    const char *method = class ? strstr(class, "\n  def forward(") : NULL,
               *next = class ? strstr(class, "\nclass ") : NULL;
    return method && (!next || method < next) ? def_line(ctx, strchr(method, '(') + 1) : NULL;
}
