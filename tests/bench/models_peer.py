"""Makes a model of a real architecture, and times a framework on it in a warm Python.

usage: models_peer.py JOB PATH SEED. It prints JSON that has the least `seconds` of a few runs.
"""

import json
import logging
import random
import sys
import timeit
import warnings
from pathlib import Path


def least_time(work, runs=3):
    return min(timeit.repeat(work, number=1, repeat=runs))


def first_output(model, **keywords):
    import torch

    class First(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.model = model

        def forward(self, ids):
            return self.model(ids, **keywords)[0]

    return First().eval()


def shards(folder, _):
    import safetensors

    def read():
        for path in folder.glob("*.safetensors"):
            with safetensors.safe_open(path, "np") as file:
                for part in map(file.get_slice, file.keys()):
                    part.get_shape(), part.get_dtype()

    return {"seconds": least_time(read)}


def program(path, chance):
    """A Llama of 80 narrow layers."""
    import torch
    import transformers

    sizes = {"intermediate_size": chance.randrange(48, 96), "vocab_size": chance.randrange(100, 200)}
    config = transformers.LlamaConfig(
        num_hidden_layers=80, hidden_size=32, num_attention_heads=4, num_key_value_heads=2, **sizes
    )
    model = first_output(transformers.LlamaForCausalLM(config), use_cache=False)
    open_sizes = {"ids": {0: torch.export.Dim.AUTO, 1: torch.export.Dim.AUTO}}
    torch.export.save(
        torch.export.export(model, (torch.ones(2, 8, dtype=torch.int64),), dynamic_shapes=open_sizes), path
    )
    return {"seconds": least_time(lambda: torch.export.load(path), 2)}


def session(path, chance):
    """A BERT as large as MiniLM."""
    import onnxruntime
    import torch
    import transformers

    config = transformers.BertConfig(hidden_size=384, num_hidden_layers=6, intermediate_size=1536)
    ids = torch.ones(chance.randrange(2, 9), chance.randrange(64, 129), dtype=torch.int64)
    axes = {"ids": {0: "batch", 1: "seq"}}
    model = first_output(transformers.BertModel(config))
    torch.onnx.export(model, (ids,), path, input_names=["ids"], dynamic_axes=axes, dynamo=False)
    seconds = least_time(lambda: onnxruntime.InferenceSession(path).run(None, {"ids": ids.numpy()}))
    return {"seconds": seconds, "shape": list(ids.shape)}


def folder(path, chance):
    """The config of a Llama of 8 billion parameters, and the shapes of its weights."""
    import torch
    import transformers

    vocabulary = 128_256 + 64 * chance.randrange(100)
    config = transformers.LlamaConfig(intermediate_size=14336, num_key_value_heads=8, vocab_size=vocabulary)
    config.architectures = ["LlamaForCausalLM"]
    config.save_pretrained(path)

    def build():
        with torch.device("meta"):
            return transformers.AutoModelForCausalLM.from_config(transformers.AutoConfig.from_pretrained(path))

    shapes = {name: list(weight.shape) for name, weight in build().state_dict().items()}
    return {"seconds": least_time(build), "shapes": shapes}


if __name__ == "__main__":
    logging.disable()
    warnings.simplefilter("ignore")
    job = {job.__name__: job for job in (shards, program, session, folder)}[sys.argv[1]]
    print(json.dumps(job(Path(sys.argv[2]), random.Random(sys.argv[3]))))
