#!/usr/bin/env python3
"""Records the `programs` suite: do `verify`, `fits` and `cost` agree with running what torch.export saves?

Needs torch, torchao, torchvision, transformers, timm and diffusers. Each model is saved as it is exported, and again
decomposed. The archive has the sample below, from torch 2.16. `--only .` records every architecture.
"""

import argparse
import json
import logging
import re
import sys
import warnings
from pathlib import Path

import programs_features
import programs_images
import programs_transformers
import torch
from programs_truth import record

SAMPLE = r"""torchao/|pt2e/(?!qat$)|features/|layers/|torchvision/regions|mixture(-bf16)?/mixtral
    |static-cache/llama|growing-cache/gpt2|audio/whisper"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--only", default=SAMPLE, help="a regular expression for the start of the names to record")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)
    torch.set_num_threads(1)
    builders = programs_features.builders() | programs_transformers.builders() | programs_images.builders()
    options.out.mkdir(parents=True, exist_ok=True)
    with open(options.out / "cases.jsonl", "w") as cases:
        for name in filter(re.compile(options.only, re.VERBOSE).match, builders):
            torch.manual_seed(options.seed)
            try:
                for case in record(name, builders[name](), options.out):
                    print(json.dumps(case), file=cases, flush=True)
            except Exception as error:
                print(f"{name} is left out from here on: {' '.join(str(error).split())[:200]}", file=sys.stderr)


if __name__ == "__main__":
    main()
