/* folders/loading.h: where a file's tensors go in a model, as from_pretrained() renames, merges and ties them. */
#ifndef SHAPED_FOLDERS_LOADING_H
#define SHAPED_FOLDERS_LOADING_H

#include "folders/blueprint.h"

enum arrival_kind {
    ARRIVAL_NONE,
    ARRIVAL_LOADED,
    ARRIVAL_TIED,    /* it shares the tensor of a weight that is loaded */
    ARRIVAL_EXCUSED, /* the model does without it, or it is dropped */
    ARRIVAL_FAILED,  /* its tensors could not be merged or cut */
    ARRIVAL_UNKNOWN,
};

/* What one weight gets. */
struct arrival {
    enum arrival_kind kind;
    struct shape shape;
    const struct entry *source; /* the first of its tensors */
    size_t source_count;
    bool converted;
    const char *trouble; /* if it failed or is unknown */
};

struct loading {
    struct arrival *arrivals; /* one for each of the blueprint's weights */
    entry_list unused;        /* tensors with no place, apart from those that the model knows to skip */
};

struct loading load_tensors(const struct blueprint *blueprint, const entry_vector *tensors);

/* Its rank is -1 unless it is a tensor whose sizes are all known. */
struct shape shape_of_tensor(const struct entry *tensor);

/* For a tensor that has a plain shape. PyTorch counts such elements by the byte, and converts them to nothing else. */
bool is_packed(const struct entry *tensor);
#define PACKED_TROUBLE "its elements are smaller than a byte, and a loader does not unpack them"

/* The first axis on which two shapes of one rank differ, or -1. An unknown wanted size takes any. */
int first_other_size(struct shape wanted, struct shape found);

static inline bool shape_fits(struct shape wanted, struct shape found)
{
    return wanted.rank == found.rank && first_other_size(wanted, found) < 0;
}

#endif
