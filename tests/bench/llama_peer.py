"""Makes a Llama of many narrow layers in each format, and times the frameworks on it in a warm Python.

usage: llama_peer.py FOLDER SEED LAYERS. It prints the times in seconds, as JSON.
"""

import json
import logging
import random
import sys
import time
from pathlib import Path

import onnxruntime
import torch
import transformers


class Logits(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, ids):
        return self.model(ids, use_cache=False).logits


def least_time(work, runs=3):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def exported(config):
    sizes = {"ids": {0: torch.export.Dim.AUTO, 1: torch.export.Dim.AUTO}}
    model = Logits(transformers.LlamaForCausalLM(config)).eval()
    return torch.export.export(model, (torch.ones(2, 8, dtype=torch.int64),), dynamic_shapes=sizes)


def main():
    folder, chance, layers = Path(sys.argv[1]), random.Random(int(sys.argv[2])), int(sys.argv[3])
    logging.disable()
    config = transformers.LlamaConfig(
        num_hidden_layers=layers,
        hidden_size=32,
        num_attention_heads=4,
        num_key_value_heads=2,
        intermediate_size=chance.randrange(48, 96),
        vocab_size=chance.randrange(100, 200),
    )
    torch.export.save(exported(config), folder / "llama.pt2")
    print(json.dumps({"load": least_time(lambda: torch.export.load(folder / "llama.pt2"))}))


if __name__ == "__main__":
    main()
