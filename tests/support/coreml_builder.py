"""Small Core ML specifications, as lists of parts for model_files.write()."""

import struct

from model_files import field, repeated, varint

FLOAT32, INT32, BOOL, STRING = 11, 23, 1, 2
ARRAY_DTYPES = {FLOAT32: 65568, INT32: 131104}
WEIGHTS = "@model_path/weights/weight.bin"

# ---- Descriptions ----


def size_range(size):
    low, high = size if isinstance(size, tuple) else (size, size)
    return field(1, low) + field(2, high)


def array(default, ranges=None, shapes=(), dtype=FLOAT32):
    """A range is a pair, or one size."""
    flexible = field(31, repeated(1, map(size_range, ranges))) if ranges else []
    flexible += field(21, repeated(1, [repeated(1, shape) for shape in shapes])) if shapes else []
    return repeated(1, default) + field(2, ARRAY_DTYPES[dtype]) + flexible


def feature(name, *shape, optional=False, **options):
    return field(1, name) + field(3, field(5, array(*shape, **options)) + field(1000, int(optional)))


def image_feature(name, height, width):
    return field(1, name) + field(3, field(4, field(1, width) + field(2, height) + field(3, 20)))


def state_feature(name, shape):
    return field(1, name) + field(3, field(8, field(1, array(shape))))


def sequence_feature(name, low, high):
    return field(1, name) + field(3, field(7, field(1, []) + field(101, size_range((low, high)))))


# ---- Code ----


def tensor(shape, dtype=FLOAT32):
    """None is a size that is left open."""
    sizes = [field(2, []) if size is None else field(1, field(1, size)) for size in shape]
    return field(1, field(1, dtype) + field(2, len(shape)) + repeated(3, sizes))


def state(shape):
    return field(5, field(1, tensor(shape)))


def entry(key, value):
    return field(1, key) + field(2, value)


def immediate(value):
    """A string, a boolean, an integer, or a list of booleans or of integers."""
    if isinstance(value, str):
        return field(2, tensor([], STRING)) + field(3, field(1, field(4, field(1, value))))
    items = value if isinstance(value, list) else [value]
    dtype, holder = (BOOL, 3) if isinstance(items[0], bool) else (INT32, 2)
    held = field(holder, field(1, [varint(int(item)) for item in items]))
    return field(2, tensor([len(items)] if value is items else [], dtype)) + field(3, field(1, held))


def weight_file(integers):
    """With one tensor, at the offset 64."""
    header = struct.pack("<IIQQ", 0xDEADBEEF, 14, 4 * len(integers), 128)
    return [
        struct.pack("<II", 1, 2).ljust(64, b"\0"),
        header.ljust(64, b"\0"),
        struct.pack(f"<{len(integers)}i", *integers),
    ]


def stored(name, shape, dtype=FLOAT32):
    """The constant that is first in the weight file."""
    kind = field(2, tensor(shape, dtype))
    value = kind + field(5, field(1, WEIGHTS) + field(2, 64))
    return field(1, "const") + field(3, field(1, name) + kind) + field(5, entry("val", value))


def op(results, kind, blocks=(), **parameters):
    """`results` are names with spaces between them. A parameter is "%name", a tuple of those, or a literal."""

    def bindings(value):
        if isinstance(value, tuple):
            return [part for item in value for part in bindings(item)]
        named = isinstance(value, str) and value.startswith("%")
        return field(1, field(1, value[1:]) if named else field(2, immediate(value)))

    inputs = repeated(2, [entry(name, bindings(value)) for name, value in parameters.items()])
    return field(1, kind) + inputs + repeated(3, [field(1, name) for name in results.split()]) + repeated(4, blocks)


def block(operations, outputs, inputs=()):
    return repeated(1, [field(1, name) for name in inputs]) + repeated(2, outputs) + repeated(3, operations)


class Function:
    """`inputs` and `states` are features, and `takes` has the function's own type for each. It gives "y"."""

    def __init__(self, inputs, takes, operations, output=None, states=(), opset="CoreML8"):
        self.inputs, self.states, self.outputs = inputs, states, [output or feature("y", [])]
        self.code = repeated(1, [entry(*taken) for taken in takes.items()]) + field(2, opset)
        self.code += field(3, entry(opset, block(operations, ["y"])))

    def described(self, inputs, outputs, states):
        return repeated(inputs, self.inputs) + repeated(outputs, self.outputs) + repeated(states, self.states)


def program(function):
    return field(1, 9) + field(2, function.described(1, 10, 13)) + field(502, field(2, entry("main", function.code)))


def functions(default, **named):
    described = [field(1, name) + function.described(2, 3, 6) for name, function in named.items()]
    code = repeated(2, [entry(name, function.code) for name, function in named.items()])
    return field(1, 9) + field(2, repeated(20, described) + field(21, default)) + field(502, code)


def network(inputs, outputs, layer="dense", exact=True, version=4):
    description = repeated(1, inputs) + repeated(10, outputs)
    return field(1, version) + field(2, description) + field(500, field(1, field(1, layer)) + field(5, int(exact)))
