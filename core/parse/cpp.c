/* parse/cpp.c: C++ spellings, mapped as libtorch's getTypePtr<T>() and getFakeTypePtr<T>() map them. */
#include "parse/grammar.h"

/* What is put around a row's element. */
enum wrapping { IN_LIST = 1 << 0, IN_OPTIONAL = 1 << 1 };

/* Names are given without their namespace, since libtorch repeats most in at::, c10:: and torch::. */
static const struct spelling {
    const char *name;
    enum kind real, fake;
    unsigned wrapping;
} spellings[] = {
    {"Tensor", KIND_TENSOR, KIND_TENSOR},
    {"int64_t", KIND_INT, KIND_INT},
    {"double", KIND_FLOAT, KIND_FLOAT},
    {"bool", KIND_BOOL, KIND_BOOL},
    {"void", KIND_NONE, KIND_NONE},
    {"string", KIND_STR, KIND_STR},
    {"string_view", KIND_STR, KIND_STR},
    {"Dimname", KIND_STR, KIND_STR},
    {"Scalar", KIND_NUMBER, KIND_NUMBER},
    {"IValue", KIND_ANY, KIND_ANY},
    {"SymInt", KIND_SYMINT, KIND_INT},
    {"SymFloat", KIND_SYMFLOAT, KIND_FLOAT},
    {"SymBool", KIND_SYMBOOL, KIND_BOOL},
    {"ScalarType", KIND_SCALAR_TYPE, KIND_INT},
    {"Layout", KIND_LAYOUT, KIND_INT},
    {"MemoryFormat", KIND_MEMORY_FORMAT, KIND_INT},
    {"Device", KIND_DEVICE, KIND_DEVICE},
    {"DeviceIndex", KIND_INT, KIND_INT},
    {"Storage", KIND_STORAGE, KIND_STORAGE},
    {"Stream", KIND_STREAM, KIND_STREAM},
    {"QScheme", KIND_QSCHEME, KIND_QSCHEME},
    {"Generator", KIND_GENERATOR, KIND_GENERATOR, IN_OPTIONAL},
    {"IntArrayRef", KIND_INT, KIND_INT, IN_LIST},
    {"SymIntArrayRef", KIND_SYMINT, KIND_INT, IN_LIST},
    {"TensorList", KIND_TENSOR, KIND_TENSOR, IN_LIST},
    {"ITensorListRef", KIND_TENSOR, KIND_TENSOR, IN_LIST},
    {"DimnameList", KIND_STR, KIND_STR, IN_LIST},
    {"OptionalIntArrayRef", KIND_INT, KIND_INT, IN_LIST | IN_OPTIONAL},
    {"OptionalSymIntArrayRef", KIND_SYMINT, KIND_INT, IN_LIST | IN_OPTIONAL},
};

enum template_form { FORM_ELEMENT, FORM_ARRAY, FORM_DICT, FORM_TUPLE, FORM_COMPLEX };

static const struct template
{
    const char *name;
    enum template_form form;
    unsigned wrapping;
}
templates[] = {
    {"vector", FORM_ELEMENT, IN_LIST},
    {"ArrayRef", FORM_ELEMENT, IN_LIST},
    {"List", FORM_ELEMENT, IN_LIST},
    {"IListRef", FORM_ELEMENT, IN_LIST},
    {"optional", FORM_ELEMENT, IN_OPTIONAL},
    {"OptionalArrayRef", FORM_ELEMENT, IN_LIST | IN_OPTIONAL},
    {"array", FORM_ARRAY},
    {"Dict", FORM_DICT},
    {"unordered_map", FORM_DICT},
    {"tuple", FORM_TUPLE},
    {"complex", FORM_COMPLEX},
};

/* Number types that operators cannot take, and the one to use in place of each. */
static const struct {
    const char *name, *instead;
} narrow_numbers[] = {
    {"float", "double"}, {"int", "int64_t"}, {"int32_t", "int64_t"}, {"size_t", "int64_t"}, {"uint64_t", "int64_t"},
};

static const struct type *take_cpp_type(struct scanner *in);

static struct word without_namespace(struct word path)
{
    static const char *const namespaces[] = {"std::", "at::", "c10::", "torch::"};
    for (size_t i = 0; i < COUNT(namespaces); i++) {
        const char *name = after_prefix(path.start, namespaces[i]);
        if (name && name < path.start + path.size)
            return (struct word){name, path.size - (size_t)(name - path.start)};
    }
    return path;
}

static const struct type *wrapped(struct context *ctx, const struct type *type, unsigned wrapping)
{
    if (wrapping & IN_LIST)
        type = type_list(ctx, type, LENGTH_UNKNOWN);
    return wrapping & IN_OPTIONAL ? type_wrap(ctx, KIND_OPTIONAL, type) : type;
}

static const struct type *take_tuple_arguments(struct scanner *in)
{
    VECTOR(const struct type *) elements = {0};
    if (*in->at != '>')
        do
            PUSH(in->ctx, &elements, take_cpp_type(in));
        while (scan_char(in, ','));
    return type_tuple(in->ctx, elements.items, elements.count);
}

/* What stands between a template's angle brackets. */
static const struct type *take_arguments(struct scanner *in, const struct template *template)
{
    if (template->form == FORM_TUPLE)
        return take_tuple_arguments(in);
    if (template->form == FORM_COMPLEX) {
        if (!scan_keyword(in, "double"))
            scan_mismatch(in, "\"double\"");
        return type_plain(KIND_COMPLEX);
    }
    const char *start = in->at;
    const struct type *first = take_cpp_type(in);
    if (template->form == FORM_ELEMENT)
        return wrapped(in->ctx, first, template->wrapping);
    scan_expect(in, ',');
    if (template->form == FORM_ARRAY) {
        if (!is_digit(*in->at))
            scan_mismatch(in, "a length");
        return type_list(in->ctx, first, scan_integer(in));
    }
    const struct type *value = take_cpp_type(in);
    in->blamed = start;
    return type_dict(in->ctx, first, value);
}

static _Noreturn void fail_unknown(struct scanner *in, struct word path, struct word name)
{
    for (size_t i = 0; i < COUNT(narrow_numbers); i++)
        if (word_is(name, narrow_numbers[i].name))
            scan_fail(in, path.start, "libtorch has no type for \"%.*s\"; use \"%s\"", WORD_ARGUMENTS(path),
                      narrow_numbers[i].instead);
    struct suggestion nearest = suggest_start(name.start, name.size);
    for (size_t i = 0; i < COUNT(spellings); i++)
        suggest_offer(&nearest, spellings[i].name);
    for (size_t i = 0; i < COUNT(templates); i++)
        suggest_offer(&nearest, templates[i].name);
    scan_fail(in, path.start, "unknown C++ type \"%.*s\"%s", WORD_ARGUMENTS(path), suggest_phrase(in->ctx, &nearest));
}

static const struct type *take_unqualified(struct scanner *in)
{
    scan_symbol(in, "::");
    struct word path = scan_path(in, "a C++ type"), name = without_namespace(path);
    for (const struct spelling *row = spellings; row < spellings + COUNT(spellings); row++) {
        if (!word_is(name, row->name))
            continue;
        enum kind kind = in->fake ? row->fake : row->real;
        return wrapped(in->ctx, kind == KIND_TENSOR ? type_any_tensor() : type_plain(kind), row->wrapping);
    }
    for (const struct template *row = templates; row < templates + COUNT(templates); row++) {
        if (!word_is(name, row->name))
            continue;
        scan_expect(in, '<');
        const struct type *type = take_arguments(in, row);
        scan_expect(in, '>');
        return type;
    }
    fail_unknown(in, path, name);
}

/* type := "const"? name ("<" arguments ">")? "const"? "&"* */
static const struct type *take_cpp_type(struct scanner *in)
{
    descend(in->ctx);
    scan_keyword(in, "const");
    const struct type *type = take_unqualified(in);
    scan_keyword(in, "const");
    if (!scan_symbol(in, "&&"))
        scan_char(in, '&');
    ascend(in->ctx);
    return type;
}

static void read_cpp_type(struct scanner *in, void *result)
{
    *(const struct type **)result = take_cpp_type(in);
}

const struct type *parse_cpp_type(struct context *ctx, const char *text, size_t size, bool fake)
{
    const struct type *type;
    scan_text((struct scanner){ctx, .fake = fake}, text, size, read_cpp_type, &type);
    return type;
}
