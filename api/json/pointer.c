/* api/json/pointer.c: one step at a time, with "~0" and "~1" read as "~" and "/". */
#include "api/json/pointer.h"

#include <stdlib.h>

static json_t *part_at(struct context *ctx, json_t *whole, const char *step, size_t size)
{
    struct text key = {.ctx = ctx};
    for (size_t i = 0; i < size; i++)
        text_char(&key, (char)(step[i] != '~' || i + 1 == size ? step[i] : step[++i] == '1' ? '/' : '~'));
    if (!json_is_array(whole))
        return json_object_get(whole, text_end(&key));
    return size && strspn(step, "0123456789") == size ? json_array_get(whole, strtoull(step, NULL, 10)) : NULL;
}

json_t *json_at(struct context *ctx, json_t *whole, const char *pointer)
{
    for (; whole && *pointer == '/'; pointer += 1 + strcspn(pointer + 1, "/"))
        whole = part_at(ctx, whole, pointer + 1, strcspn(pointer + 1, "/"));
    return *pointer ? NULL : whole;
}
