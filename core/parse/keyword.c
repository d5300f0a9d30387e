/* parse/keyword.c: the words that start a type, in every notation. */
#include "base/portable.h"
#include "parse/grammar.h"

#define WORD(spelling, form, kind)                                                                                     \
    {                                                                                                                  \
        spelling, sizeof(spelling) - 1, form, kind                                                                     \
    }
#define PLAIN(spelling, kind) WORD(spelling, WORD_PLAIN, kind)
#define GENERIC(spelling, kind) WORD(spelling, WORD_GENERIC, kind)
#define NOMINAL(spelling, kind) WORD(spelling, WORD_NOMINAL, kind)
#define TENSOR(spelling) WORD(spelling, WORD_TENSOR, KIND_TENSOR)
#define WORDS(...) ((const struct keyword[]){__VA_ARGS__, {NULL}})

/* By first letter, the commonest first. TorchScript reads `FloatTensor` and its kin as any tensor. */
static const struct keyword *const keywords[128] = {
    ['A'] = WORDS(PLAIN("Any", KIND_ANY), TENSOR("Array"), WORD("ArrayLike", WORD_ARRAY_LIKE, KIND_UNION),
                  GENERIC("Await", KIND_AWAIT), PLAIN("AnyEnumType", KIND_ANY_ENUM),
                  PLAIN("AnyClassType", KIND_ANY_CLASS), WORD("Annotated", WORD_ANNOTATED, KIND_ANY)),
    ['B'] = WORDS(TENSOR("BoolTensor"), TENSOR("ByteTensor")),
    ['C'] = WORDS(PLAIN("Capsule", KIND_CAPSULE), NOMINAL("Class", KIND_CLASS), TENSOR("CharTensor"),
                  PLAIN("ConstQuantizerPtr", KIND_INT)),
    ['D'] = WORDS(PLAIN("Device", KIND_DEVICE), GENERIC("Dict", KIND_DICT), PLAIN("Dimname", KIND_STR),
                  PLAIN("DeviceIndex", KIND_INT), TENSOR("DoubleTensor")),
    ['E'] = WORDS(NOMINAL("Enum", KIND_ENUM)),
    ['F'] = WORDS(GENERIC("Future", KIND_FUTURE), NOMINAL("Function", KIND_FUNCTION), TENSOR("FloatTensor")),
    ['G'] = WORDS(PLAIN("Generator", KIND_GENERATOR)),
    ['H'] = WORDS(TENSOR("HalfTensor")),
    ['I'] = WORDS(NOMINAL("Interface", KIND_INTERFACE), TENSOR("IntTensor"), GENERIC("Iterable", KIND_ITERABLE)),
    ['L'] = WORDS(GENERIC("List", KIND_LIST), PLAIN("Layout", KIND_LAYOUT), GENERIC("Literal", KIND_LITERAL),
                  TENSOR("LongTensor")),
    ['M'] = WORDS(PLAIN("MemoryFormat", KIND_MEMORY_FORMAT), GENERIC("Mapping", KIND_MAPPING)),
    ['N'] = WORDS(PLAIN("None", KIND_NONE), PLAIN("NoneType", KIND_NONE), PLAIN("Number", KIND_NUMBER),
                  NOMINAL("NamedTuple", KIND_TUPLE)),
    ['O'] = WORDS(GENERIC("Optional", KIND_OPTIONAL)),
    ['P'] = WORDS(PLAIN("PyObject", KIND_PYOBJECT)),
    ['Q'] = WORDS(PLAIN("QScheme", KIND_QSCHEME), PLAIN("Quantizer", KIND_QUANTIZER)),
    ['R'] = WORDS(GENERIC("RRef", KIND_RREF)),
    ['S'] = WORDS(PLAIN("SymInt", KIND_SYMINT), PLAIN("Scalar", KIND_NUMBER), PLAIN("ScalarType", KIND_SCALAR_TYPE),
                  PLAIN("SymFloat", KIND_SYMFLOAT), PLAIN("SymBool", KIND_SYMBOOL), PLAIN("Stream", KIND_STREAM),
                  PLAIN("Storage", KIND_STORAGE), GENERIC("State", KIND_STATE), GENERIC("Sequence", KIND_SEQUENCE),
                  TENSOR("ShortTensor")),
    ['T'] = WORDS(TENSOR("Tensor"), GENERIC("Tuple", KIND_TUPLE), NOMINAL("TypeVar", KIND_VAR)),
    ['U'] = WORDS(GENERIC("Union", KIND_UNION)),
    ['b'] = WORDS(PLAIN("bool", KIND_BOOL)),
    ['c'] = WORDS(PLAIN("complex", KIND_COMPLEX)),
    ['d'] = WORDS(GENERIC("dict", KIND_DICT)),
    ['f'] = WORDS(PLAIN("float", KIND_FLOAT)),
    ['i'] = WORDS(PLAIN("int", KIND_INT)),
    ['l'] = WORDS(WORD("list", WORD_BUILTIN, KIND_LIST)),
    ['n'] = WORDS(PLAIN("number", KIND_NUMBER), TENSOR("ndarray")),
    ['o'] = WORDS(PLAIN("object", KIND_ANY)),
    ['s'] = WORDS(PLAIN("str", KIND_STR)),
    ['t'] = WORDS(WORD("tuple", WORD_BUILTIN, KIND_TUPLE), WORD("torch.Size", WORD_SIZE, KIND_LIST),
                  PLAIN("torch.device", KIND_DEVICE), PLAIN("torch.dtype", KIND_SCALAR_TYPE),
                  PLAIN("torch.layout", KIND_LAYOUT), PLAIN("torch.memory_format", KIND_MEMORY_FORMAT),
                  PLAIN("torch.qscheme", KIND_QSCHEME)),
};

static const char *const modules[] = {
    "typing",
    "typing_extensions",
    "builtins",
    "torch",
    "torch.jit",
    "torch.futures",
    "torch.types",
    "jax",
    "jax.typing",
    "jax.numpy",
    "jnp",
    "numpy",
    "np",
    "jaxtyping",
    "_np",
    "npt",
    "np.typing",
    "numpy.typing",
    "collections.abc",
    "abc",
    "types",
};

struct word without_module(struct word path)
{
    const char *dot = last_byte(path.start, '.', path.size);
    for (size_t i = 0; dot && i < COUNT(modules); i++)
        if (word_is((struct word){path.start, (size_t)(dot - path.start)}, modules[i]))
            return (struct word){dot + 1, path.size - (size_t)(dot + 1 - path.start)};
    return path;
}

static const struct keyword *find_exactly(struct word word)
{
    unsigned char letter = (unsigned char)*word.start;
    const struct keyword *row = letter < COUNT(keywords) ? keywords[letter] : NULL;
    for (; row && row->spelling; row++)
        if (row->size == word.size && word_is(word, row->spelling))
            return row;
    return NULL;
}

const struct keyword *keyword_find(struct word path)
{
    const struct keyword *row = find_exactly(path);
    return row ? row : find_exactly(without_module(path));
}

void suggest_keywords(struct suggestion *nearest)
{
    for (size_t letter = 0; letter < COUNT(keywords); letter++)
        for (const struct keyword *row = keywords[letter]; row && row->spelling; row++)
            suggest_offer(nearest, row->spelling);
}
