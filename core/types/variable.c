/* types/variable.c: the spellings of type variables. */
#include "types/variable.h"

#include <string.h>

bool variable_is_bare(const char *name, size_t size)
{
    if (!size || !strchr("tTKV", name[0]))
        return false;
    bool worded = name[0] == 't' && size > 1 && name[1] >= 'A' && name[1] <= 'Z';
    for (size_t i = 1; i < size; i++) {
        bool letter = (name[i] >= 'A' && name[i] <= 'Z') || (name[i] >= 'a' && name[i] <= 'z');
        if (!(name[i] >= '0' && name[i] <= '9') && !(worded && letter))
            return false;
    }
    return true;
}
