"""Record that a model's .pt2, ONNX, Core ML and TensorFlow Lite exports cost the same, and stand in for one another.

The flops are those of PyTorch's counter. Needs what coreml.py does, and litert-torch 0.10 with jax 0.10.
"""

import argparse
import itertools
import logging
import random
import warnings
from dataclasses import replace
from pathlib import Path

import coremltools as ct
import litert_torch
import numpy as np
import onnxruntime
import torch
from coreml_networks import Network, networks
from coreml_real import count_flops, patterned, results, tensors
from exports_cases import Suite

ARCHITECTURES = "resnet", "mobilenet", "convnext", "upsampler", "vit", "bert", "gpt2", "llama", "whisper"
Example = tuple[torch.Tensor, ...]
Shapes = list[list[int]]


def upsampler() -> torch.nn.Module:
    """litert-torch cannot convert the U-Net's output_padding, and at stride 1 it makes a larger, plain convolution."""
    layers = (
        torch.nn.Conv2d(3, 8, 3, dilation=2),
        torch.nn.ConvTranspose2d(8, 4, 2, 2),
        torch.nn.ConvTranspose2d(4, 3, 4, 2),
    )
    return torch.nn.Sequential(*layers)


def names(stem: str, count: int) -> list[str]:
    """As litert-torch gives them."""
    return [f"{stem}_{place}" for place in range(count)]


def save_pt2(module: torch.nn.Module, example: Example, shapes: Shapes, path: Path) -> None:
    program = torch.export.export(module, example)
    assert [list(x.shape) for x in results(program.module(), example).values()] == shapes
    program.example_inputs = None
    for node in program.graph.nodes:
        node.meta.pop("stack_trace", None)
    torch.export.save(program, path)


def save_onnx(module: torch.nn.Module, example: Example, shapes: Shapes, path: Path) -> None:
    given = names("args", len(example))
    torch.onnx.export(module, example, path, input_names=given, output_names=names("output", len(shapes)), dynamo=False)
    found = onnxruntime.InferenceSession(path).run(None, {name: x.numpy() for name, x in zip(given, example)})
    assert [list(x.shape) for x in found] == shapes


def save_coreml(module: torch.nn.Module, example: Example, shapes: Shapes, path: Path) -> None:
    given = zip(names("args", len(example)), example)
    ct.convert(
        torch.jit.trace(module, example, check_trace=False),
        inputs=[ct.TensorType(name, x.shape, x.numpy().dtype.type) for name, x in given],
        outputs=[ct.TensorType(name, dtype=np.float32) for name in names("output", len(shapes))],
        minimum_deployment_target=ct.target.iOS18,
        skip_model_load=True,
    ).save(str(path))


def save_tflite(module: torch.nn.Module, example: Example, shapes: Shapes, path: Path) -> None:
    converted = litert_torch.convert(module, example)
    found = converted(*example)
    assert [list(x.shape) for x in (found if len(shapes) > 1 else [found])] == shapes
    converted.export(str(path))


SAVERS = {"pt2": save_pt2, "onnx": save_onnx, "mlpackage": save_coreml, "tflite": save_tflite}


def record(suite: Suite, network: Network) -> None:
    module, example = patterned(network.build()), tensors(network, network.sizes)
    shapes = [list(x.shape) for x in results(module, example).values()]
    fields = {"flops": count_flops(module, example)}
    paths = {suffix: f"{suite.group}/model.{suffix}" for suffix in SAVERS}
    for suffix, path in paths.items():
        SAVERS[suffix](module, example, shapes, suite.out / path)
        suite.add(f"verify/{suffix}", ["verify", path], True, "it was converted from a model that runs")
        suite.add(f"cost/{suffix}", ["cost", path], True, "PyTorch's counter", fields=fields)
    for old, new in itertools.permutations(["onnx", "mlpackage", "tflite"], 2):
        suite.add(f"compat/{old}/{new}", ["compat", paths[old], paths[new]], True, "one model, with the same names")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--group", choices=ARCHITECTURES, action="append", help="all of them if left out")
    options = parser.parse_args()
    logging.disable(logging.CRITICAL)
    warnings.simplefilter("ignore")
    for network in [*networks(), Network("upsampler", upsampler, {"image": "f32[b,3,9,12]"}, {"b": 1})]:
        if network.name in (options.group or ARCHITECTURES):
            suite = Suite(options.out, network.name, random.Random(options.seed))
            drawn = {name: suite.rng.randint(2, 4 if name == "b" else 20) for name in "bn" if name in network.sizes}
            record(suite, replace(network, sizes=network.sizes | drawn))
            suite.save()


if __name__ == "__main__":
    main()
