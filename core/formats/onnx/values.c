/* formats/onnx/values.c: initializers and attributes as values. The numbers are those of onnx.proto. */
#include "formats/onnx/values.h"

#include "formats/elements.h"
#include "formats/wire/repeated.h"
#include "graph/stored.h"
#include "ops/onnx/onnx.h"
#include "tensor/promote.h"

#include <math.h>

enum {
    TENSOR_FLOATS = 4,
    TENSOR_INT32S,
    TENSOR_STRINGS,
    TENSOR_INT64S,
    TENSOR_RAW = 9,
    TENSOR_DOUBLES,
    TENSOR_UINT64S
};
enum { ATTRIBUTE_NAME = 1, ATTRIBUTE_KIND = 20, ATTRIBUTE_REFERENCE = 21 };

/* The fields that hold an attribute's value. */
enum holder {
    HOLDS_FLOAT = 2,
    HOLDS_INT = 3,
    HOLDS_STRING = 4,
    HOLDS_TENSOR = 5,
    HOLDS_GRAPH = 6,
    HOLDS_FLOATS = 7,
    HOLDS_INTS = 8,
    HOLDS_STRINGS = 9,
    HOLDS_TYPE = 14,
    HOLDS_SPARSE = 22,
};

/* The field for each AttributeProto.AttributeType. No operator takes the other lists. */
static const enum holder holders[] = {
    [1] = HOLDS_FLOAT,  [2] = HOLDS_INT,  [3] = HOLDS_STRING,  [4] = HOLDS_TENSOR,  [5] = HOLDS_GRAPH,
    [6] = HOLDS_FLOATS, [7] = HOLDS_INTS, [8] = HOLDS_STRINGS, [11] = HOLDS_SPARSE, [13] = HOLDS_TYPE,
};

/* ---- Tensors ---- */

/* The field that lists the elements where there is no `raw_data`, for a dtype that is not complex. */
static struct proto_repeated listed_in(struct proto_cursor file, enum dtype dtype, struct proto message)
{
    if (dtype == DTYPE_STRING)
        return (struct proto_repeated){file, message, TENSOR_STRINGS, PROTO_OF_STRINGS};
    if (dtype == DTYPE_FLOAT32)
        return (struct proto_repeated){file, message, TENSOR_FLOATS, sizeof(float)};
    if (dtype == DTYPE_FLOAT64)
        return (struct proto_repeated){file, message, TENSOR_DOUBLES, sizeof(double)};
    uint32_t number = dtype == DTYPE_INT64                             ? TENSOR_INT64S
                      : dtype == DTYPE_UINT32 || dtype == DTYPE_UINT64 ? TENSOR_UINT64S
                                                                       : TENSOR_INT32S;
    return (struct proto_repeated){file, message, number, PROTO_OF_VARINTS};
}

/* Where the elements lie, of a dtype of at least 8 bits that is not complex. */
static struct proto_repeated elements_in(struct proto_cursor file, const struct onnx_tensor *found,
                                         struct proto message)
{
    int width = dtype_bits(found->tensor.dtype) / 8;
    if (found->raw.bytes)
        return (struct proto_repeated){file, found->raw, TENSOR_RAW, width, .in_packed = found->raw.size};
    return listed_in(file, found->tensor.dtype, message);
}

static bool is_read(const struct tensor *tensor)
{
    return takes_contents(tensor) || (takes_positions(tensor) && onnx_longest_table(tensor->dtype));
}

static void read_elements(struct context *ctx, struct proto_repeated elements, struct value *value)
{
    proto_integers bits = {0};
    for (struct proto_field element; proto_next_element(&elements, &element);)
        PUSH(ctx, &bits, element.value);
    set_elements(ctx, value, bits.items, bits.count);
}

/* Returns how what a tensor stores misses its number of elements, or NULL. */
static const char *misfit(struct context *ctx, const struct source *source, const struct onnx_tensor *found,
                          struct proto message)
{
    enum dtype dtype = found->tensor.dtype;
    double total = element_total(&found->tensor), bytes = ceil(total * dtype_bits(dtype) / 8);
    if (found->raw.size || found->raw.bytes)
        return bytes == (double)found->raw.size ? NULL : formatted(ctx, "%zu bytes", found->raw.size);
    bool is_complex = dtype_category(dtype) == CATEGORY_COMPLEX;
    enum dtype part = is_complex ? dtype_real_of(dtype) : dtype;
    size_t count = proto_count_elements(listed_in((struct proto_cursor){ctx, source}, part, message));
    double needed = is_complex ? 2 * total : dtype_bits(dtype) == 2 || dtype_bits(dtype) == 4 ? bytes : total;
    return needed == (double)count ? NULL : formatted(ctx, "%zu stored values", count);
}

struct onnx_constant onnx_read_initializer(struct context *ctx, const struct source *source, struct proto tensor)
{
    struct onnx_tensor found = onnx_read_tensor(ctx, tensor);
    struct value *value = value_tensor(ctx, found.tensor);
    struct onnx_constant constant = {.name = found.name, .value = value, .place = found.place};
    value->external = found.place.size;
    if (found.external)
        return constant;
    const char *stored = misfit(ctx, source, &found, tensor);
    if (stored)
        constant.flaw = formatted(ctx, "is %s, which its %s do not fit", value_text(ctx, value), stored);
    else if (is_read(&found.tensor))
        read_elements(ctx, elements_in((struct proto_cursor){ctx, source}, &found, tensor), value);
    if (is_unread_table(value)) {
        struct proto elements = found.raw.bytes ? found.raw : tensor;
        bool at_hand = element_total(&found.tensor) <= (double)onnx_longest_table(found.tensor.dtype);
        set_unread(value, at_hand ? source_of_bytes(ctx, (struct file){elements.bytes, elements.size}) : source);
    }
    return constant;
}

/* Each index counts through the whole tensor, or is a row with a number for each axis. */
static const char *sparse_flaw(struct context *ctx, const struct source *source, const struct tensor *dense,
                               struct proto sparse)
{
    enum { SPARSE_VALUES = 1, SPARSE_INDICES = 2 };
    struct onnx_constant values = onnx_read_initializer(ctx, source, proto_message(ctx, sparse, SPARSE_VALUES));
    double count = element_total(&values.value->tensor);
    if (values.flaw || !count)
        return values.flaw ? formatted(ctx, "has a list of values that %s", values.flaw) : NULL;
    struct onnx_constant listed = onnx_read_initializer(ctx, source, proto_message(ctx, sparse, SPARSE_INDICES));
    const struct value *indices = listed.value;
    bool in_rows = indices->tensor.rank == 2;
    if (listed.flaw || element_total(&indices->tensor) != count * (in_rows ? dense->rank : 1))
        return formatted(ctx, "has %.0f values, which its indices do not fit", count);
    bool within = !indices->positions || (indices->positions->least.value >= 0 &&
                                          (double)indices->positions->most.value < element_total(dense));
    for (int at = 0; indices->integers && at < contents_count(&indices->tensor); at++) {
        double size = in_rows ? (double)dense->shape[at % dense->rank].value : element_total(dense);
        within &= indices->integers[at].value >= 0 && (double)indices->integers[at].value < size;
    }
    return within ? NULL : "has an index that lies outside it";
}

struct onnx_constant onnx_read_sparse_initializer(struct context *ctx, const struct source *source, struct proto sparse)
{
    struct onnx_tensor found = onnx_read_sparse_tensor(ctx, sparse);
    struct value *value = value_tensor(ctx, found.tensor);
    if (is_unread_table(value))
        set_unread(value, source);
    return (struct onnx_constant){found.name, value, sparse_flaw(ctx, source, &found.tensor, sparse)};
}

bool onnx_wants_elements(const struct tensor *tensor)
{
    return is_read(tensor) || tensor->dtype == DTYPE_INT32 || tensor->dtype == DTYPE_INT64;
}

const struct value *onnx_read_external(struct context *ctx, const struct tensor *tensor, const struct source *bytes)
{
    struct value *value = value_tensor(ctx, *tensor);
    value->external = true;
    if (is_read(tensor)) {
        spend(ctx, (int64_t)element_total(tensor));
        struct file raw = source_whole(ctx, bytes);
        struct onnx_tensor found = {.tensor = *tensor, .raw = {raw.bytes, raw.size}};
        read_elements(ctx, elements_in((struct proto_cursor){ctx}, &found, (struct proto){0}), value);
    }
    if (is_unread_table(value))
        set_unread(value, bytes);
    return value;
}

/* ---- Stored lists ---- */

struct list_in_file {
    struct stored_list list;
    struct proto_repeated elements;
    enum dtype dtype;
};

struct cursor_in_file {
    struct stored_cursor cursor;
    struct proto_repeated elements;
    const struct list_in_file *of;
};

static struct stored_item item_from(const struct list_in_file *list, const struct proto_field *element)
{
    double real = list->list.kind == VALUE_FLOAT ? element_double((uint64_t)element->value, list->dtype) : 0;
    return (struct stored_item){element->value, real, {element->data.bytes, element->data.size}};
}

static bool next_item(struct stored_cursor *cursor, struct stored_item *item)
{
    struct cursor_in_file *own = (struct cursor_in_file *)cursor;
    struct proto_field element = {0};
    bool found = proto_next_element(&own->elements, &element);
    *item = item_from(own->of, &element);
    return found;
}

static struct stored_cursor *open_list(struct context *ctx, const struct stored_list *list)
{
    const struct list_in_file *own = (const struct list_in_file *)list;
    spend(ctx, (int64_t)(list->count + own->elements.message.size / 16));
    return scratch_copy(ctx, &(struct cursor_in_file){{next_item}, own->elements, own}, sizeof(struct cursor_in_file));
}

/* Its items are not counted yet. */
static struct list_in_file *list_in_file(struct context *ctx, struct proto_repeated elements, enum dtype dtype)
{
    enum value_kind kind = dtype == DTYPE_STRING                     ? VALUE_STRING
                           : dtype_category(dtype) == CATEGORY_FLOAT ? VALUE_FLOAT
                                                                     : VALUE_INT;
    return scratch_copy(ctx, &(struct list_in_file){{kind, 0, open_list}, elements, dtype},
                        sizeof(struct list_in_file));
}

/* ---- Attributes ---- */

/* What an AttributeProto's fields hold. */
struct holdings {
    struct proto message, name, reference;
    enum holder holder;
    bool untyped;
    struct proto_field last; /* of those that hold a value */
};

static struct holdings holdings_of(struct context *ctx, struct proto attribute)
{
    struct holdings held = {attribute};
    uint64_t type = 0;
    for (struct proto_field field; proto_next(ctx, &attribute, &field);) {
        uint32_t number = proto_number(&field);
        if (number >= OUTLINE_OMITTED + HOLDS_FLOATS && number <= OUTLINE_OMITTED + HOLDS_STRINGS)
            held.last = (struct proto_field){PROTO_BYTES(number - OUTLINE_OMITTED)};
        else if (field.tag == PROTO_BYTES(ATTRIBUTE_NAME))
            held.name = field.data;
        else if (field.tag == PROTO_BYTES(ATTRIBUTE_REFERENCE))
            held.reference = field.data;
        else if (field.tag == PROTO_VARINT(ATTRIBUTE_KIND))
            type = (uint64_t)field.value;
        else if ((number >= HOLDS_FLOAT && number <= HOLDS_STRINGS) || number == HOLDS_TYPE || number == HOLDS_SPARSE)
            held.last = field;
    }
    /* The oldest files do not say which field counts. */
    held.untyped = !type;
    held.holder = !type ? proto_number(&held.last) : type < COUNT(holders) ? holders[type] : 0;
    return held;
}

/* Its items are not counted yet. */
static struct list_in_file *held_list(struct context *ctx, const struct source *source, const struct holdings *held)
{
    static const struct {
        enum dtype dtype;
        int width;
    } lists[] = {
        [HOLDS_FLOATS] = {DTYPE_FLOAT32, sizeof(float)},
        [HOLDS_INTS] = {DTYPE_INT64, PROTO_OF_VARINTS},
        [HOLDS_STRINGS] = {DTYPE_STRING, PROTO_OF_STRINGS},
    };
    struct proto_repeated elements = {{ctx, source}, held->message, held->holder, lists[held->holder].width};
    return list_in_file(ctx, elements, lists[held->holder].dtype);
}

static const struct value *list_value(struct context *ctx, struct list_in_file *list)
{
    struct proto_repeated elements = list->elements;
    const struct value *items[MAX_UNPACKED];
    size_t count = 0;
    for (struct proto_field element = {0}; proto_next_element(&elements, &element);) {
        if (count == MAX_UNPACKED) {
            list->list.count = count + 1 + proto_count_elements(elements);
            return stored_sequence(ctx, &list->list);
        }
        struct stored_item item = item_from(list, &element);
        items[count++] = stored_item_value(ctx, list->list.kind, &item);
    }
    list->list.count = count;
    return value_copy(ctx, (struct value){VALUE_LIST, .count = count, .stored = &list->list,
                                          .items = scratch_copy(ctx, items, count * sizeof *items)});
}

size_t onnx_list_length(struct context *ctx, const struct source *source, struct proto attribute)
{
    struct holdings held = holdings_of(ctx, attribute);
    if (held.holder < HOLDS_FLOATS || held.holder > HOLDS_STRINGS)
        return 0;
    return proto_count_elements(held_list(ctx, source, &held)->elements);
}

/* These two tables of a TreeEnsemble decide whether it loads. */
static bool names_stored_tensor(struct proto name)
{
    return proto_is(name, "nodes_modes") || proto_is(name, "membership_values");
}

bool onnx_tensor_is_stored(struct context *ctx, struct proto attribute, uint64_t size)
{
    (void)size;
    return names_stored_tensor(proto_find(ctx, attribute, PROTO_BYTES(ATTRIBUTE_NAME)).data);
}

/* The tensor with `stored` elements, if the message has them all. */
static const struct value *with_stored(struct context *ctx, const struct value *tensor, struct proto message)
{
    struct onnx_tensor found = onnx_read_tensor(ctx, message);
    enum dtype dtype = found.tensor.dtype;
    if (found.external || (dtype != DTYPE_UINT8 && (dtype_category(dtype) != CATEGORY_FLOAT || dtype_bits(dtype) < 16)))
        return tensor;
    struct proto_repeated elements = elements_in((struct proto_cursor){ctx}, &found, message);
    struct list_in_file *list = list_in_file(ctx, elements, dtype);
    list->list.count = proto_count_elements(elements);
    struct value *copy = value_copy(ctx, *tensor);
    copy->stored = (double)list->list.count == element_total(&found.tensor) ? &list->list : NULL;
    return copy;
}

static const struct value *attribute_value(struct context *ctx, const struct source *source,
                                           const struct holdings *held, struct onnx_constant *constant)
{
    struct proto_field field = proto_number(&held->last) == held->holder ? held->last : (struct proto_field){0};
    switch (held->holder) {
    case HOLDS_FLOAT:
        return value_float(ctx, element_real((uint64_t)field.value, DTYPE_FLOAT32));
    case HOLDS_INT:
        return value_int(ctx, dim_of(field.value));
    case HOLDS_STRING:
        return value_string(ctx, scratch_string(ctx, field.data.bytes, field.data.size));
    case HOLDS_FLOATS:
    case HOLDS_INTS:
    case HOLDS_STRINGS:
        return list_value(ctx, held_list(ctx, source, held));
    case HOLDS_TENSOR: {
        struct onnx_constant tensor = onnx_read_initializer(ctx, source, field.data);
        constant->flaw = tensor.flaw;
        constant->place = tensor.place;
        bool is_stored = !tensor.flaw && names_stored_tensor(held->name);
        return is_stored ? with_stored(ctx, tensor.value, field.data) : tensor.value;
    }
    case HOLDS_SPARSE: {
        struct onnx_constant tensor = onnx_read_sparse_initializer(ctx, source, field.data);
        constant->flaw = tensor.flaw;
        return tensor.value;
    }
    case HOLDS_TYPE:
        return value_copy(ctx, (struct value){VALUE_OPAQUE, .type = onnx_read_type(ctx, field.data)});
    case HOLDS_GRAPH:
        constant->graph = field.data.bytes ? field.data : (struct proto){"", 0};
        return NULL;
    default:
        return value_copy(ctx, (struct value){VALUE_OPAQUE, .type = type_plain(KIND_ANY_LIST)});
    }
}

struct onnx_constant onnx_read_attribute(struct context *ctx, const struct source *source, struct proto attribute)
{
    struct holdings held = holdings_of(ctx, attribute);
    struct onnx_constant constant = {.name = held.name, .untyped = held.untyped, .reference = held.reference};
    if (!constant.reference.size)
        constant.value = attribute_value(ctx, source, &held, &constant);
    return constant;
}
