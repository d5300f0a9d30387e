/* api/files/form.c: turning a form's parts into a request and a store. */
#include "api/files/form.h"

#include "api/files/multipart.h"
#include "api/files/named_files.h"
#include "api/files/ranges.h"
#include "api/problem.h"

/* The fields that take their parts' text as a list, as they do URL parameters. */
static const char *const list_fields[] = {"dim", "operators", "waive"};

/* The file parts that have one name. */
struct upload {
    const char *name;
    form_part_vector parts;
    const char *path; /* of the one file, or of the deepest folder that holds them all */
};

struct asking {
    const struct query *query;
    const struct form *form;
    struct sent_store *store;
    json_t *request;
    VECTOR(struct upload *) uploads;
    struct table uploads_by_name;
    struct reply reply;
};

static struct file contents(struct context *ctx, const struct asking *asking, const struct form_part *part)
{
    return source_read(ctx, asking->form->body, part->offset, part->size);
}

/* ---- Fields ---- */

static bool is_list_field(const char *name)
{
    for (size_t i = 0; i < COUNT(list_fields); i++)
        if (!strcmp(name, list_fields[i]))
            return true;
    return false;
}

/* The member of that key, which is added as an empty array or object if there is none. */
static json_t *container_in(struct context *ctx, json_t *object, const char *key, json_type type)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, type == JSON_ARRAY ? json_array() : json_object());
    json_t *member = json_object_get(object, key);
    if (!member || json_typeof(member) != type)
        fail(ctx, "the form gives \"%.80s\" twice; give it once", key);
    return member;
}

/* "old.select" is a member of "old". Only the first dot counts, since an input's name may have more. Two objects for
 * one field are joined. */
static void set_field(struct context *ctx, json_t *request, const char *name, json_t *value)
{
    const char *dot = strchr(name, '.'), *key = dot ? dot + 1 : name;
    json_t *object =
        dot ? container_in(ctx, request, scratch_string(ctx, name, (size_t)(dot - name)), JSON_OBJECT) : request;
    json_t *present = json_object_get(object, key);
    size_t members = json_object_size(present) + json_object_size(value);
    if (!present)
        json_object_set(object, key, value);
    else if (json_object_update_missing(present, value) != 0 || json_object_size(present) < members)
        fail(ctx, "the form gives \"%.80s\" twice; give it once", name);
}

/* Any field may be a switch, and as on the command line, an input may be a number. */
static json_t *text_value(struct context *ctx, const char *name, struct file text)
{
    enum { LONGEST_SCALAR = 64 };
    if (utf8_span(text.bytes, text.size) != text.size)
        fail(ctx, "\"%.80s\" is not UTF-8 text; to send a file, give its part a filename, as curl's -F NAME=@FILE does",
             name);
    earn(ctx, text.size);
    json_t *scalar = text.size <= LONGEST_SCALAR ? json_loadb(text.bytes, text.size, JSON_DECODE_ANY, NULL) : NULL;
    if (json_is_boolean(scalar) || (json_is_number(scalar) && starts_with(name, "inputs.")))
        return json_own(ctx, scalar);
    json_decref(scalar);
    return json_own(ctx, json_stringn(text.bytes, text.size));
}

static void add_text(struct context *ctx, json_t *request, const char *name, struct file text)
{
    json_t *value = text_value(ctx, name, text);
    if (is_list_field(name))
        json_array_append(container_in(ctx, request, name, JSON_ARRAY), value);
    else
        set_field(ctx, request, name, value);
}

/* ---- Files ---- */

/* Whether the path is the other, or lies in it. */
static bool is_within(const char *path, const char *other)
{
    size_t size = strlen(other);
    return !strcmp(other, ".") || (!strncmp(path, other, size) && (!path[size] || path[size] == '/'));
}

static void add_upload(struct context *ctx, struct asking *asking, struct form_part part)
{
    if (strlen(part.filename) > MAX_NAME)
        fail_limit(ctx, LIMIT_NAME);
    if (!*part.filename || !path_stays_within(part.filename))
        fail(ctx, "the part \"%.80s\" has the filename \"%.200s\"; give it a relative path with no \"..\"", part.name,
             part.filename);
    struct upload *upload = table_get_name(ctx, &asking->uploads_by_name, part.name);
    if (!upload) {
        upload = scratch_copy(ctx, &(struct upload){part.name, .path = part.filename}, sizeof *upload);
        table_put_name(ctx, &asking->uploads_by_name, part.name, upload);
        PUSH(ctx, &asking->uploads, upload);
    }
    /* For a filename that ends in "/", this is the folder that it names. */
    const char *folder = path_folder(ctx, formatted(ctx, "%sx", part.filename));
    if (!upload->parts.count && !*path_name(part.filename))
        upload->path = folder;
    while (upload->parts.count && !is_within(folder, upload->path))
        upload->path = path_folder(ctx, upload->path);
    PUSH(ctx, &upload->parts, part);
}

/* The parts named "files" fill no field. */
static bool fills_field(const struct upload *upload)
{
    return strcmp(upload->name, "files") != 0;
}

/* Whether one field's files would lie among another's, as two that are both "model.onnx" do. */
static bool uploads_overlap(struct context *ctx, const struct asking *asking)
{
    for (size_t i = 0; i < asking->uploads.count; i++) {
        for (size_t k = 0; k < asking->uploads.count; k++) {
            const struct upload *one = asking->uploads.items[i], *other = asking->uploads.items[k];
            spend(ctx, 1 + (int64_t)strlen(other->path) / 16);
            if (i != k && fills_field(one) && fills_field(other) && is_within(one->path, other->path))
                return true;
        }
    }
    return false;
}

static void name_file(struct context *ctx, struct asking *asking, const char *name, const char *path)
{
    bool is_subject = !strcmp(name, "file") || (asking->query->input == INPUT_FILE && !strcmp(name, "model"));
    json_t *value = json_own(ctx, is_subject ? json_string(path) : json_pack("{ss}", "file", path));
    set_field(ctx, asking->request, is_subject ? "file" : name, value);
}

static void store_uploads(struct context *ctx, struct asking *asking)
{
    bool kept_apart = uploads_overlap(ctx, asking);
    for (size_t i = 0; i < asking->uploads.count; i++) {
        const struct upload *upload = asking->uploads.items[i];
        const char *folder = kept_apart && fills_field(upload) ? upload->name : ".";
        for (size_t k = 0; k < upload->parts.count; k++) {
            const struct form_part *part = &upload->parts.items[k];
            struct piece whole = {{0, part->size}, part->offset};
            sent_add(ctx, asking->store, path_join(ctx, folder, part->filename), part->size,
                     (piece_vector){scratch_copy(ctx, &whole, sizeof whole), 1, 1});
        }
        if (fills_field(upload))
            name_file(ctx, asking, upload->name,
                      strcmp(upload->path, ".") != 0 ? path_join(ctx, folder, upload->path) : folder);
    }
}

/* ---- The form ---- */

/* Takes the one part of that name out of the list. Its `name` is NULL if there is none. */
static struct form_part take_part(struct context *ctx, form_part_vector *parts, const char *name)
{
    struct form_part taken = {0};
    size_t kept = 0;
    for (size_t i = 0; i < parts->count; i++) {
        if (strcmp(parts->items[i].name, name) != 0)
            parts->items[kept++] = parts->items[i];
        else if (!taken.name)
            taken = parts->items[i];
        else
            fail(ctx, "the form gives \"%s\" twice; give it once", name);
    }
    parts->count = kept;
    return taken;
}

static json_t *read_request(struct context *ctx, const struct asking *asking, struct form_part part)
{
    struct file text = part.name ? contents(ctx, asking, &part) : (struct file){"{}", 2};
    json_t *request = json_parse(ctx, text.bytes, text.size, "the request");
    if (!json_is_object(request))
        fail(ctx, "the part \"request\" must hold a JSON object");
    earn(ctx, text.size);
    return request;
}

static void read_form(struct context *ctx, struct asking *asking)
{
    const struct form *form = asking->form;
    form_part_vector parts = multipart_read(ctx, form->content_type, form->body);
    asking->store = sent_store(ctx, form->body);
    asking->request = read_request(ctx, asking, take_part(ctx, &parts, "request"));

    struct form_part listing = take_part(ctx, &parts, "listing"), bytes = take_part(ctx, &parts, "bytes");
    if (listing.name)
        ranges_read(ctx, asking->store, contents(ctx, asking, &listing),
                    (struct span){bytes.offset, bytes.offset + bytes.size});
    else if (bytes.name)
        fail(ctx, "the part \"bytes\" needs a part \"listing\", to say whose they are");

    for (size_t i = 0; i < form->parameter_count; i++) {
        const char *key = form->parameters[i].key, *value = form->parameters[i].value ? form->parameters[i].value : "";
        if (utf8_span(key, strlen(key)) != strlen(key))
            fail(ctx, "the URL parameter \"%.80s\" is not UTF-8 text", key);
        add_text(ctx, asking->request, key, (struct file){value, strlen(value)});
    }
    for (size_t i = 0; i < parts.count; i++) {
        const struct form_part *part = &parts.items[i];
        if (part->filename && !is_list_field(part->name))
            add_upload(ctx, asking, *part);
        else
            add_text(ctx, asking->request, part->name, contents(ctx, asking, part));
    }
    store_uploads(ctx, asking);
}

static void answer_form(struct context *ctx, void *argument)
{
    struct asking *asking = argument;
    read_form(ctx, asking);
    struct named_files *files = scratch_copy(ctx, &(struct named_files){&asking->store->functions}, sizeof *files);
    asking->reply = query_run_with_files(ctx, asking->query, asking->request, files, true);
    if (!asking->store->has_missed)
        return;
    struct text out = {.ctx = ctx};
    ranges_put_needed(&out, asking->store);
    asking->reply =
        (struct reply){STATUS_NEEDS_RANGES, UNKNOWN, asking->query, "application/json", text_end(&out), out.size};
}

struct reply query_run_form(struct context *ctx, const struct query *query, const struct form *form)
{
    context_forget(ctx);
    struct asking asking = {query, form};
    return attempt(ctx, answer_form, &asking) ? asking.reply : problem_from_fault(&(struct request){.ctx = ctx}, NULL);
}
