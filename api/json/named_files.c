/* api/json/named_files.c: reading the two ways to give a file. */
#include "api/json/named_files.h"

bool holds_file(struct field field)
{
    return json_object_get(field.json, "base64") || json_object_get(field.json, "file");
}

const char *read_path(struct request *request, struct field object)
{
    struct field path = field_member(object, "file");
    if (!path.json)
        return NULL;
    if (!request->files)
        field_fail(request, path, "only `shaped check` opens files that a request names; send the bytes as \"base64\"");
    if (field_member(object, "base64").json)
        field_fail(request, path, "give \"file\" or \"base64\", not both");
    return read_string(request, path);
}

struct file read_bytes(struct request *request, struct field object)
{
    const char *path = read_path(request, object);
    if (!path)
        return read_base64(request, field_member(object, "base64"));
    struct field before = blame(request, field_member(object, "file"));
    struct file file = request->files->read(request, path);
    if (!file.bytes)
        request->files->load(request, path, &file);
    if (!file.bytes)
        fail(request->ctx, "%s: the folder holds shards, and this query reads one file", path);
    blame(request, before);
    return file;
}
