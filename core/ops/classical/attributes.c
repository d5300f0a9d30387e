/* ops/classical/attributes.c: the lengths of lists, and choices among them. No list is unpacked. */
#include "ops/classical/classical.h"

int64_t entry_count(struct step *step, const char *name)
{
    const struct value *value = attribute_as_stored(step, name);
    if (!value || value->kind != VALUE_TENSOR)
        return value ? length_of(value).value : 0;
    return value->tensor.rank ? element_count(step, &value->tensor).value : 0;
}

struct stored_cursor *entries_of(struct step *step, const char *name)
{
    const struct value *value = attribute_as_stored(step, name);
    if (value && !value->stored)
        cannot_tell(step, "the file does not hold the elements of attribute %s", name);
    return value ? value->stored->open(step->ctx, value->stored) : NULL;
}

int64_t need_at_least(struct step *step, const char *name, int64_t least)
{
    int64_t count = entry_count(step, name);
    WELL_FORMED(step, count >= least, "attribute %s has %l entries, but needs at least %l", name, count, least);
    return count;
}

int64_t need_as_many(struct step *step, const char *name, const char *other)
{
    int64_t count = entry_count(step, name);
    WELL_FORMED(step, count == entry_count(step, other), "attribute %s has %l entries, but %s has %l", name, count,
                other, entry_count(step, other));
    return count;
}

static const char *names_text(struct context *ctx, const char *const *names, size_t count)
{
    struct text out = {.ctx = ctx};
    for (size_t i = 0; i < count; i++)
        text_printf(&out, "%s%s", !i ? "" : i + 1 < count ? ", " : " or ", names[i]);
    return text_end(&out);
}

size_t need_one_of(struct step *step, const char *const *names, size_t count)
{
    size_t found = count;
    for (size_t i = 0; i < count; i++) {
        if (!has_attribute(step, names[i]))
            continue;
        WELL_FORMED(step, found == count, "it has both %s and %s; keep one", names[found], names[i]);
        found = i;
    }
    WELL_FORMED(step, found < count, "it needs attribute %s", names_text(step->ctx, names, count));
    return found;
}

const char *need_one_filled(struct step *step, const char *first, const char *second)
{
    bool has_first = entry_count(step, first), has_second = entry_count(step, second);
    WELL_FORMED(step, has_first || has_second, "it needs entries in attribute %s or %s", first, second);
    WELL_FORMED(step, !has_first || !has_second, "it has both %s and %s; keep one", first, second);
    return has_first ? first : second;
}

struct labels labels_of(struct step *step, const char *integers)
{
    static const char strings[] = "classlabels_strings";
    if (entry_count(step, strings))
        return (struct labels){strings, DTYPE_STRING, entry_count(step, strings)};
    return (struct labels){integers, DTYPE_INT64, entry_count(step, integers)};
}
