/* api/json/operator_list.c: every operator that has a rule, by set and by name. */
#include "api/json/graph_json.h"

#include "api/json/answer.h"
#include "ops/sets.h"

#include <stdlib.h>

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct listed_operator *)a)->name, ((const struct listed_operator *)b)->name);
}

void put_operators(struct text *out)
{
    static const struct operator_set *const sets[] = {&torch_operators, &onnx_operators, &coreml_operators,
                                                      &tflite_operators};
    put_open(out, NULL, '{');
    put_bool(out, "ok", true);
    for (size_t i = 0; i < COUNT(sets); i++) {
        operator_listing listing = {0};
        sets[i]->list(out->ctx, &listing);
        qsort(listing.items, listing.count, sizeof *listing.items, by_name);
        put_open(out, sets[i]->name, '[');
        for (size_t j = 0; j < listing.count; j++) {
            put_open(out, NULL, '{');
            put_string(out, "name", listing.items[j].name);
            if (listing.items[j].detail)
                put_string(out, "detail", listing.items[j].detail);
            put_close(out, '}');
        }
        put_close(out, ']');
    }
    text_put(out, "}\n");
}
