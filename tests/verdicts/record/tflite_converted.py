"""Record verdicts on real architectures that are converted both to TensorFlow Lite and to ONNX.

Needs tensorflow 2.19, keras 3, tf-keras, ai-edge-litert, tf2onnx, onnx and onnxruntime. Both files are run at two
sizes, and must give the same shapes. Their flops are counted from the shapes in ONNX Runtime's run. `--large` adds the
Keras applications, which are too large to keep.
"""

import argparse
import json
import math
import random
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np
import onnx
import onnxruntime
import tensorflow as tf
import tf2onnx
import tf_keras
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from keras import layers

APPLICATIONS = ["MobileNet", "MobileNetV2", "MobileNetV3Small", "EfficientNetV2B0", "NASNetMobile"]
APPLICATIONS += ["DenseNet121", "ResNet50V2", "InceptionV3", "Xception", "ConvNeXtTiny"]


@dataclass(frozen=True)
class Net:
    """`shape` has None for each dynamic axis. A form is float, half, range, int8 or int16."""

    name: str
    make: Callable[[Any], Any]
    shape: tuple[int | None, ...]
    forms: tuple[str, ...] = ("float",)
    dtype: str = "float32"
    library: Any = keras
    same_products: bool = True  # tf2onnx leaves a loop a loop, and its run does not show the shapes inside


def inverted_residuals(x: Any) -> Any:
    x = layers.ReLU(6)(layers.BatchNormalization()(layers.Conv2D(8, 3, 2, "same")(x)))
    for stride in (1, 2, 1):
        y = layers.DepthwiseConv2D(3, stride, "same", activation="hard_swish")(layers.Conv2D(16, 1)(x))
        gate = layers.Conv2D(16, 1, activation="sigmoid")(layers.GlobalAveragePooling2D(keepdims=True)(y))
        y = layers.Conv2D(8, 1)(y * gate)
        x = x + y if stride == 1 else y
    return layers.Dense(10, "softmax")(layers.GlobalAveragePooling2D()(x))


def segmenter(x: Any) -> Any:
    skip = layers.Conv2D(4, 3, padding="same", activation="relu")(x)
    x = layers.Conv2D(8, 3, padding="same")(layers.MaxPooling2D()(skip))
    x = layers.Concatenate()([layers.Conv2DTranspose(4, 2, 2)(x), skip])
    return layers.Conv2D(3, 3, padding="same", dilation_rate=2)(x)


def transformer(ids: Any) -> Any:
    x = layers.Embedding(50, 16)(ids)
    for _ in range(2):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 8)(x, x))
        wide = keras.activations.gelu(layers.Dense(32)(x), approximate=True)
        x = layers.LayerNormalization()(x + layers.Dense(16)(wide))
    return layers.Dense(50)(x)


def stacked(library: Any, cell: str) -> Callable[[Any], Any]:
    def make(x: Any) -> Any:
        layer = getattr(library.layers, cell)
        x = library.layers.Bidirectional(layer(6, return_sequences=True))(x)
        return library.layers.Dense(3)(layer(4)(x))

    return make


def fused(x: Any) -> Any:
    return tf_keras.layers.Dense(3)(tf_keras.layers.LSTM(6, return_sequences=True)(x))


def video(x: Any) -> Any:
    return layers.Conv3DTranspose(2, 2, 2)(layers.Conv3D(4, 3, 2, "same", activation="relu")(x))


def nets(large: bool) -> Iterator[Net]:
    every = ("float", "half", "range", "int8", "int16")
    yield Net("inverted-residuals", inverted_residuals, (None, None, None, 3), every)
    yield Net("segmenter", segmenter, (None, 16, 24, 3), ("float", "int8"))
    yield Net("transformer", transformer, (None, None), ("float", "half", "range", "int8"), "int32")
    yield Net("video", video, (None, 4, 6, 6, 2))
    yield Net("fused-lstm", fused, (1, None, 5), ("float", "range", "int8"), library=tf_keras)
    yield Net("lstms", stacked(keras, "LSTM"), (2, 300, 5), ("float", "half"), same_products=False)
    yield Net("grus", stacked(keras, "GRU"), (1, None, 5), same_products=False)
    yield Net("older-lstms", stacked(tf_keras, "LSTM"), (1, 12, 5), library=tf_keras)
    for name in APPLICATIONS if large else ():

        def make(x: Any, name: str = name) -> Any:
            # tf2onnx would make inputs of the constants that these normalise by.
            plain = {"include_preprocessing": False} if name.startswith(("Efficient", "ConvNeXt")) else {}
            return getattr(keras.applications, name)(weights=None, input_shape=x.shape[1:], classes=10, **plain)(x)

        yield Net(name, make, (None, 96, 96, 3), ("float", "int8", "half") if "Mobile" in name else ("float",))


def convert(net: Net, sample: np.ndarray) -> tuple[dict[str, bytes], onnx.ModelProto]:
    given = net.library.Input(batch_shape=net.shape, dtype=net.dtype)
    model = net.library.Model(given, net.make(given))
    for variable in model.trainable_variables:  # few distinct values compress well, and zeros would be folded away
        variable.assign(np.resize(np.arange(1, 8) / (50 + random.random()), variable.shape).astype(np.float32))
    specs = [tf.TensorSpec(net.shape, net.dtype, "x")]
    module = tf.Module()
    module.tracked = [variable.value if net.library is keras else variable for variable in model.variables]
    module.serve = tf.function(lambda x: {"y": model(x)}, input_signature=specs)
    files = {}
    with tempfile.TemporaryDirectory() as folder:
        tf.saved_model.save(module, folder, signatures={"serving_default": module.serve})
        for form in net.forms:
            converter = tf.lite.TFLiteConverter.from_saved_model(folder)
            converter.optimizations = [] if form == "float" else [tf.lite.Optimize.DEFAULT]
            if form == "half":
                converter.target_spec.supported_types = [tf.float16]
            if form.startswith("int"):
                converter.representative_dataset = lambda: iter([{"x": sample}])
            if form == "int16":
                wide = tf.lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8
                converter.target_spec.supported_ops = [wide, tf.lite.OpsSet.TFLITE_BUILTINS]
            files[form] = bytes(converter.convert())
    return files, tf2onnx.convert.from_function(module.serve, specs, opset=17)[0]


def run_tflite(data: bytes, x: np.ndarray) -> list[int]:
    resolver = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    return list(
        Interpreter(model_content=data, experimental_op_resolver_type=resolver).get_signature_runner()(x=x)["y"].shape
    )


def run_onnx(model: onnx.ModelProto, x: np.ndarray) -> tuple[list[int], int]:
    """The output's shape, and the flops."""
    opened = onnx.ModelProto.FromString(model.SerializeToString())
    products = [
        node
        for node in model.graph.node
        if node.op_type in ("Conv", "ConvTranspose", "MatMul", "Gemm", "Einsum", "LSTM")
    ]
    names = sorted({"y", *(name for node in products for name in [*node.input[:3], node.output[0]] if name)})
    opened.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names if name != "y")
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    values = onnxruntime.InferenceSession(opened.SerializeToString(), options).run(names, {"x": x})
    shapes = {name: value.shape for name, value in zip(names, values, strict=True)}

    def count(node: onnx.NodeProto) -> int:
        first, second, result = shapes[node.input[0]], shapes[node.input[1]], shapes[node.output[0]]
        if node.op_type == "LSTM":
            return math.prod(first[:2]) * (math.prod(second) + math.prod(shapes[node.input[2]]))
        if node.op_type == "Einsum":
            letters = node.attribute[0].s.decode().partition("->")[0].replace(",", "")
            return math.prod(dict(zip(letters, first + second, strict=True)).values())
        if node.op_type.startswith("Conv"):
            return math.prod(result if node.op_type == "Conv" else first) * math.prod(second[1:])
        return math.prod(result) * first[-1]

    return list(shapes["y"]), 2 * sum(map(count, products))


def cases_of(net: Net, out: Path, rng: random.Random) -> Iterator[dict[str, Any]]:
    def drawn() -> np.ndarray:
        shape = [size or rng.randint(2, 40 if axis else 3) for axis, size in enumerate(net.shape)]
        return np.random.default_rng(rng.getrandbits(32)).uniform(0, 9, shape).astype(net.dtype)

    inputs = [drawn(), drawn()]
    files, exported = convert(net, inputs[0])
    twin = f"{net.name}.onnx"
    (out / twin).write_bytes(exported.SerializeToString())
    for form, data in files.items():
        name, path = f"converted/{net.name}-{form}", f"{net.name}-{form}.tflite"
        (out / path).write_bytes(data)

        def case(label: str, *run: str, name: str = name, **more: Any) -> dict[str, Any]:
            why = "both runtimes run it, and give the same shapes"
            return {"id": f"{name}/{label}", "run": run, "verdict": "yes", "why": why, **more}

        for at, x in enumerate(inputs):
            shape, flops = run_onnx(exported, x)
            assert run_tflite(data, x) == shape, name
            call = f"x={net.dtype}{list(x.shape)}".replace(" ", "")
            yield case(f"fits-{at}", "fits", f"baseline:{path}" if at else path, call, outputs={"y": shape})
        sizes = [f"--dim=x[{axis}]={x.shape[axis]}" for axis, size in enumerate(net.shape) if not size]
        for model in (path, twin)[: 2 if form == "float" else 1] if net.same_products else ():
            yield case(f"cost{Path(model).suffix}", "cost", model, *sizes, fields={"flops": flops})
        yield case("verify", "verify", path)
        yield case("for-onnx", "compat", twin, path)
        yield case("to-onnx", "compat", f"baseline:{path}", twin)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--large", action="store_true")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    random.seed(options.seed)
    rng = random.Random(options.seed)
    with (options.out / "cases.jsonl").open("w", buffering=1) as cases:
        for net in nets(options.large):
            cases.writelines(json.dumps(case) + "\n" for case in cases_of(net, options.out, rng))


if __name__ == "__main__":
    main()
