/* ops/classical/categories.c: operators that encode categories, and those that make or take maps. */
#include "ops/classical/classical.h"

/* ---- Encoders ---- */

/* Strings become integers, and integers strings. */
static void swap_dtype(struct step *step)
{
    enum dtype dtype = any_tensor(step, 0)->dtype;
    if (dtype == DTYPE_UNKNOWN)
        cannot_tell(step, "the dtype of %A is not known", 0);
    result_retyped(step, dtype == DTYPE_STRING ? DTYPE_INT64 : DTYPE_STRING);
}

static void map_categories(struct step *step)
{
    need_as_many(step, "cats_strings", "cats_int64s");
    swap_dtype(step);
}

/* The attributes that may hold an encoder's keys or its values, and what each holds. A tensor says so itself. */
static const char *const key_names[] = {"keys_strings", "keys_int64s", "keys_floats", "keys_tensor"};
static const char *const value_names[] = {"values_strings", "values_int64s", "values_floats", "values_tensor"};
static const enum dtype listed_dtypes[] = {DTYPE_STRING, DTYPE_INT64, DTYPE_FLOAT32};

struct column {
    const char *name;
    enum dtype dtype;
};

static struct column column_among(struct step *step, const char *const *names)
{
    size_t which = need_one_of(step, names, COUNT(listed_dtypes) + (opset(step) >= 4));
    const char *name = names[which];
    if (which < COUNT(listed_dtypes)) {
        need_at_least(step, name, opset(step) >= 4);
        return (struct column){name, listed_dtypes[which]};
    }
    const struct tensor *tensor = &attribute(step, name)->tensor;
    WELL_FORMED(step, tensor->rank == 1, "attribute %s is %T, but must have one axis", name, tensor);
    return (struct column){name, tensor->dtype};
}

static void encode_labels(struct step *step)
{
    if (opset(step) == 1) {
        swap_dtype(step);
        return;
    }
    struct column keys = column_among(step, key_names), values = column_among(step, value_names);
    enum dtype dtype = any_tensor(step, 0)->dtype;
    WELL_FORMED(step, dtype == keys.dtype || dtype == DTYPE_UNKNOWN, "%A is %Y, but attribute %s holds %Y", 0, dtype,
                keys.name, keys.dtype);
    need_as_many(step, values.name, keys.name);
    const struct value *fallback = attribute(step, "default_tensor");
    const struct tensor *tensor = fallback ? &fallback->tensor : NULL;
    WELL_FORMED(step, !tensor || (tensor->dtype == values.dtype && tensor->rank == 1 && dim_is(tensor->shape[0], 1)),
                "attribute default_tensor is %T, but must be %Y with shape [1]", tensor, values.dtype);
    result_retyped(step, values.dtype);
}

static void need_among(struct step *step, int64_t element, const char *name)
{
    struct scratch_mark mark = scratch_mark(step->ctx);
    struct stored_cursor *categories = entries_of(step, name);
    bool found = false;
    for (struct stored_item category; !found && categories->next(categories, &category);)
        found = category.integer == element;
    scratch_rewind(step->ctx, mark);
    EXPECT(step, found, "%A holds %l, which is not among %s, and attribute zeros is 0", 0, element, name);
}

/* With `zeros` at 0, an element that is no category stops the run. */
static void need_known_categories(struct step *step, const char *name, bool of_strings)
{
    const struct value *value = argument(step, 0);
    const struct tensor *input = tensor_argument(step, 0);
    struct dims known = {value->integers ? contents_count(input) : 0, value->integers};
    if (of_strings != (input->dtype == DTYPE_STRING))
        need_that(step, element_count(step, input), EQUAL, dim_of(0),
                  "%N is %Y, so no element is among %s, and attribute zeros is 0", input, input->dtype, name);
    else if (known.count && all_static(known))
        for (int at = 0; at < known.count; at++)
            need_among(step, known.items[at].value, name);
    else if (value_is_computed(value) && known.count != 1) /* a lone integer is followed even if a caller passes it */
        leave_unchecked(step, "constants decide the elements of %N, and each must be among %s", input, name);
    else
        assume(step, "the elements of %N, which data decides, are all among %s", input, name);
}

static void encode_one_hot(struct step *step)
{
    static const char *const names[] = {"cats_strings", "cats_int64s"};
    size_t which = need_one_of(step, names, COUNT(names));
    struct dim count = dim_of(need_at_least(step, names[which], 1));
    const struct tensor *input = tensor_argument(step, 0);
    if (!int_attribute(step, "zeros", 1))
        need_known_categories(step, names[which], which == 0);
    result_shaped(step, extended(step, input, input->rank, DIMS(count)));
}

/* ---- Maps. A map is a VALUE_OPAQUE whose type is a dict. ---- */

/* The dtype of the keys of the input, whose values must be tensors. */
static enum dtype key_dtype(struct step *step)
{
    const struct value *map = argument(step, 0);
    enum kind key = map->type->parts[0]->kind;
    WELL_FORMED(step, key == KIND_STR || key == KIND_INT, "%A is %V, but its keys must be int64 or string", 0, map);
    WELL_FORMED(step, held_dtype(map) != DTYPE_UNKNOWN, "%A is %V, but its values must be tensors of one dtype", 0,
                map);
    return key == KIND_STR ? DTYPE_STRING : DTYPE_INT64;
}

static void vectorize_map(struct step *step)
{
    enum dtype key = key_dtype(step), value = held_dtype(argument(step, 0));
    WELL_FORMED(step, key != value, "the keys and the values of %A are both %Y, but must differ", 0, key);
    const char *name = key == DTYPE_STRING ? "string_vocabulary" : "int64_vocabulary";
    WELL_FORMED(step, has_attribute(step, name), "the keys of %A are %Y, so it needs attribute %s", 0, key, name);
    result_shaped(step, DIMS(dim_of(1), dim_of(entry_count(step, name))));
}

static void cast_map(struct step *step)
{
    WELL_FORMED(step, key_dtype(step) == DTYPE_INT64, "the keys of %A are strings, but must be int64", 0);
    enum dtype dtype = attribute_is(step, "cast_to", "TO_STRING")  ? DTYPE_STRING
                       : attribute_is(step, "cast_to", "TO_INT64") ? DTYPE_INT64
                                                                   : DTYPE_FLOAT32;
    bool sparse = attribute_is(step, "map_form", "SPARSE");
    int64_t most = int_attribute(step, "max_map", 1);
    WELL_FORMED(step, !sparse || most >= 1, "attribute max_map is %l, but must be at least 1", most);
    result_typed(step, dtype, DIMS(dim_of(1), sparse ? dim_of(most) : any_size(step)));
}

/* A map for each sample, from each label to its score. */
static void zip_map(struct step *step)
{
    struct context *ctx = step->ctx;
    need_one_filled(step, "classlabels_strings", "classlabels_int64s");
    struct labels labels = labels_of(step, "classlabels_int64s");
    struct samples samples = samples_of(step, 0);
    need_that(step, samples.features, EQUAL, dim_of(labels.count),
              "%A has %D scores for each sample, but attribute %s has %l labels", 0, samples.features, labels.name,
              labels.count);
    const struct type *key = type_plain(labels.dtype == DTYPE_STRING ? KIND_STR : KIND_INT);
    const struct type *score = type_tensor(ctx, &(struct tensor){.dtype = DTYPE_FLOAT32});
    const struct value *map = value_of_type(ctx, type_dict(ctx, key, score));
    emit(step, value_copy(ctx, (struct value){VALUE_SEQUENCE, .element = map, .length = samples.count}));
}

#define DEFAULTS "default_string:string default_int64:int"

/* clang-format off */
const struct schema_row classical_categories[] = {
    {"CategoryMapper", "X:K -> Y:V", "K: string int64 V: string int64",
     "cats_strings:strings! cats_int64s:ints! " DEFAULTS, map_categories},
    {"LabelEncoder", "X:K -> Y:V",
     "K: string int64 float32@2 float64@4 int32@4 int16@4 V: string int64 float32@2 float64@4 int32@4 int16@4",
     "classes_strings:strings!@..1 keys_strings:strings@2 keys_int64s:ints@2 keys_floats:floats@2 keys_tensor:tensor@4 "
     "values_strings:strings@2 values_int64s:ints@2 values_floats:floats@2 values_tensor:tensor@4 "
     DEFAULTS " default_float:float@2 default_tensor:tensor@4", encode_labels},
    {"OneHotEncoder", "X:T -> Y:float32", NUMERIC " string", "cats_strings:strings cats_int64s:ints zeros:int",
     encode_one_hot},
    {"CastMap", "X:{T} -> Y:V", "T: string float32 V: string float32 int64",
     "cast_to:TO_FLOAT|TO_STRING|TO_INT64 map_form:DENSE|SPARSE max_map:int", cast_map},
    {"DictVectorizer", "X:{T} -> Y:T", "T: string int64 float32 float64",
     "string_vocabulary:strings int64_vocabulary:ints", vectorize_map},
    {"ZipMap", "X:float32(1..2) -> Z:[T]", "T: float32", "classlabels_strings:strings classlabels_int64s:ints", zip_map},
    {0},
};
/* clang-format on */
