"""Builds a TensorFlow Lite file from a line of tflite_operators.txt. Needs ai-edge-litert."""

import ast
import re
import struct
from dataclasses import dataclass, field
from typing import Any

import flatbuffers
import ml_dtypes
import numpy as np
from ai_edge_litert import schema_py_generated as schema

TYPES = {
    "f32": "FLOAT32", "f16": "FLOAT16", "bf16": "BFLOAT16", "f64": "FLOAT64", "int2": "INT2", "int4": "INT4",
    "i8": "INT8", "i16": "INT16", "i32": "INT32", "i64": "INT64", "uint4": "UINT4", "u8": "UINT8", "u16": "UINT16",
    "u32": "UINT32", "u64": "UINT64", "b8": "BOOL", "c64": "COMPLEX64", "c128": "COMPLEX128", "string": "STRING",
    "resource": "RESOURCE",
}  # fmt: skip
QUANTISED = ("int2", "int4", "uint4", "i8", "u8", "i16")

# The table of options, where it is not named after its operator.
OPTIONS = {
    "Pool2D": "AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D",
    "Reducer": "SUM MEAN REDUCE_MAX REDUCE_MIN REDUCE_PROD REDUCE_ANY REDUCE_ALL",
    "Conv3D": "CONV_3D_TRANSPOSE",
    "L2Norm": "L2_NORMALIZATION",
    "SequenceRNN": "UNIDIRECTIONAL_SEQUENCE_RNN",
    "Random": "RANDOM_UNIFORM RANDOM_STANDARD_NORMAL MULTINOMIAL",
}

# The scale and zero point that a kernel wants of its output.
FRACTIONS = {"i8": (1 / 256, -128), "u8": (1 / 256, 0), "i16": (1 / 32768, 0)}
UNITS = {"i8": (1 / 128, 0), "u8": (1 / 128, 128), "i16": (1 / 32768, 0)}
FIXED_OUTPUTS = {
    "SOFTMAX": FRACTIONS,
    "LOGISTIC": FRACTIONS,
    "TANH": UNITS,
    "L2_NORMALIZATION": UNITS,
    "LOG_SOFTMAX": {"i8": (1 / 16, 127), "u8": (1 / 16, 255)},
}
SCALE = 1 / 8
WEIGHTED = ("CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED")


@dataclass
class Operand:
    role: str  # input, constant, state, output, value or none
    dtype: str = ""
    shape: list[int] | None = None
    elements: Any = None  # of a constant; or the number of a value
    fixed: bool = False
    quantisation: tuple[float, int] | None = None  # if it is not the usual one


@dataclass
class Step:
    operator: str
    operands: list[Operand] = field(default_factory=list)
    outputs: list[Operand] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    fixed: set[str] = field(default_factory=set)
    graphs: list[tuple[str, list[str], list["Step"]]] = field(default_factory=list)


def parse_operand(word: str, is_output: bool) -> Operand:
    fixed, word = word.endswith("!"), word.rstrip("!")
    if word == "-" or word[0] == "$":
        return Operand("none") if word == "-" else Operand("value", elements=int(word[1:]))
    mark, dtype, equals, rest = re.fullmatch(r"([=~]?)(\w+)(=?)(.*)", word).groups()  # type: ignore[union-attr]
    value = ast.literal_eval(rest) if rest else None
    if equals:
        return Operand("constant", dtype, list(np.shape(value)), value, fixed)
    return Operand(
        "output" if is_output else {"": "input", "=": "constant", "~": "state"}[mark], dtype, value, None, fixed
    )


def parse(text: str) -> list[Step]:
    steps: list[Step] = []
    starts, past_arrow = True, False
    for word in re.findall(r"\w+=\([^)]*\)|\S+", text):
        name, _, value = word.partition("=")
        if starts:
            steps.append(Step(word))
            starts = past_arrow = False
        elif word in (";", "->"):
            starts, past_arrow = word == ";", True
        elif value.startswith("("):
            inputs, _, body = value[1:-1].partition(":")
            steps[-1].graphs.append((name, inputs.split(), parse(body)))
        elif past_arrow and value:
            steps[-1].options[name] = ast.literal_eval(value.rstrip("!"))
            steps[-1].fixed |= {name} if value.endswith("!") else set()
        else:
            (steps[-1].outputs if past_arrow else steps[-1].operands).append(parse_operand(word, past_arrow))
    return steps


def ones(dtype: str, shape: list[int]) -> np.ndarray:
    if dtype == "string":
        return np.full(shape, b"a")
    name = TYPES[dtype].lower()
    return np.ones(shape, getattr(ml_dtypes, name, name))


def bytes_of(operand: Operand) -> bytes:
    array = ones(operand.dtype, operand.shape or [])
    if operand.dtype == "string":
        start = 4 * (array.size + 2)
        return struct.pack(f"<{array.size + 2}i", array.size, *range(start, start + array.size + 1)) + array.tobytes()
    if operand.dtype in ("int2", "int4", "uint4"):
        return b"\x11" * -(-array.size * int(operand.dtype[-1]) // 8)
    return (array if operand.elements is None else np.array(operand.elements).astype(array.dtype)).tobytes()


def options_name(operator: str) -> str | None:
    plain = next((name for name, users in OPTIONS.items() if operator in users.split()), operator.replace("_", ""))
    names = [*vars(schema.BuiltinOptions), *vars(schema.BuiltinOptions2)]
    return next((name for name in names if name.lower() == f"{plain}options".lower()), None)


class Builder:
    def __init__(self, steps: list[Step]) -> None:
        self.model = schema.ModelT()
        self.model.version, self.model.buffers = 3, [schema.BufferT()]
        self.model.subgraphs, self.model.operatorCodes = [], []
        self.add_graph([], steps)

    def bytes(self) -> bytes:
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def add_tensor(self, graph: Any, operand: Operand, operator: str = "") -> int:
        tensor = schema.TensorT()
        tensor.name = f"x{len(graph.inputs)}" if operand.role == "input" else f"t{len(graph.tensors)}"
        tensor.type, tensor.isVariable = getattr(schema.TensorType, TYPES[operand.dtype]), operand.role == "state"
        tensor.shape, tensor.hasRank = operand.shape or [], operand.shape is not None
        if operand.role == "input":
            tensor.shapeSignature = [-1] * len(tensor.shape)
            graph.inputs.append(len(graph.tensors))
        if operand.role == "constant":
            tensor.buffer = len(self.model.buffers)
            self.model.buffers.append(schema.BufferT())
            self.model.buffers[-1].data = np.frombuffer(bytes_of(operand), np.uint8)
        if operator == "DENSIFY" and operand.role == "constant":
            tensor.sparsity = schema.SparsityParametersT()
            tensor.sparsity.traversalOrder = list(range(len(tensor.shape)))
            tensor.sparsity.dimMetadata = [schema.DimensionMetadataT(denseSize=size) for size in tensor.shape]
        is_bias = operator in WEIGHTED and operand.dtype in ("i32", "i64") and operand.elements is None
        if (operand.dtype in QUANTISED and operand.elements is None) or is_bias:
            wanted = FIXED_OUTPUTS.get(operator, {}) if operand.role == "output" else {}
            scale, zero = operand.quantisation or wanted.get(operand.dtype, (SCALE * SCALE if is_bias else SCALE, 0))
            tensor.quantization = schema.QuantizationParametersT(scale=[scale], zeroPoint=[zero])
        graph.tensors.append(tensor)
        return len(graph.tensors) - 1

    def set_options(self, operator: Any, step: Step) -> None:
        name = options_name(step.operator)
        if not name:
            return
        options = getattr(schema, f"{name}T")()
        for key, value in step.options.items():
            assert hasattr(options, key), (step.operator, key)
            setattr(options, key, value)
        for key, inputs, steps in step.graphs:
            if key == "branches":
                options.branchSubgraphIndices = [*(options.branchSubgraphIndices or []), self.add_graph(inputs, steps)]
            else:
                setattr(options, f"{key}SubgraphIndex", self.add_graph(inputs, steps))
        if hasattr(schema.BuiltinOptions, name):
            operator.builtinOptionsType, operator.builtinOptions = getattr(schema.BuiltinOptions, name), options
        else:
            operator.builtinOptions2Type, operator.builtinOptions2 = getattr(schema.BuiltinOptions2, name), options

    def add_graph(self, inputs: list[str], steps: list[Step]) -> int:
        """Its outputs are the values that no later step reads."""
        graph, index = schema.SubGraphT(), len(self.model.subgraphs)
        graph.tensors, graph.inputs, graph.operators = [], [], []
        self.model.subgraphs.append(graph)
        values = [self.add_tensor(graph, Operand("input", dtype)) for dtype in inputs]
        for step in steps:
            code = getattr(schema.BuiltinOperator, step.operator)
            version = 2 if step.operator == "BROADCAST_TO" else 1
            operator = schema.OperatorT(opcodeIndex=len(self.model.operatorCodes))
            self.model.operatorCodes.append(schema.OperatorCodeT(min(code, 127), None, version, code))
            operator.inputs = [
                -1 if one.role == "none" else values[one.elements] if one.role == "value"
                else self.add_tensor(graph, one, step.operator)
                for one in step.operands
            ]  # fmt: skip
            operator.outputs = [self.add_tensor(graph, one, step.operator) for one in step.outputs]
            values += operator.outputs
            self.set_options(operator, step)
            graph.operators.append(operator)
        read = {tensor for operator in graph.operators for tensor in operator.inputs}
        graph.outputs = [value for value in values[len(inputs) :] if value not in read]
        return index
