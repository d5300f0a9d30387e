#!/usr/bin/env python3
"""Derives the files in core/folders/architectures from the transformers that is installed.

Each type's config and classes are traced for all configs at once, which gives formulas. A class is kept only if those
predict what transformers builds on the meta device, for its default config and for fresh random ones.

Needs torch, transformers and accelerate, and no network.
"""

import argparse
import gc
import os
import sys
import warnings
from pathlib import Path

os.environ["HF_HUB_OFFLINE"] = "1"

import torch
import transformers
from describing import LISTS, Description
from notation import constant_text
from samples import Model
from trials import Trials

MOST_ROUNDS = 4
FOLDERS = Path(__file__).resolve().parents[2] / "core" / "folders"


def lists_text() -> str:
    lines = [f"let {name} = [{', '.join(map(constant_text, items))}]" for name, items in LISTS.items()]
    heading = f"# `make architectures` derived this and architectures/ from transformers {transformers.__version__}."
    return "\n".join([heading, *lines, ""])


def try_class(trials: Trials, cls: Model, count: int) -> str | None:
    """Where transformers refuses a config for a reason that was not traced, the keys at fault are held to their
    recorded values, and the trials start afresh."""
    for _ in range(MOST_ROUNDS):
        score = trials.score(cls, count)
        if score.faults or not score.bounds:
            return score.faults[0] if score.faults else None if score.right else "no trial is decided"
        print(f"{trials.description.model_type}: {cls.__name__}: confined", file=sys.stderr)
        for bound in score.bounds:
            trials.description.confine(cls, bound)
    return "transformers refuses too many configs for reasons that were not traced"


def derive(model_type: str, options: argparse.Namespace) -> str | None:
    """Says on standard error what is left out, and why."""
    try:
        description = Description(model_type)
    except Exception as error:
        print(f"{model_type}: not traced: {type(error).__name__}: {str(error)[:200]}", file=sys.stderr)
        return None
    problems = {name: f"not traced: {why}" for name, why in description.problems.items()}
    if description.classes:
        trials = Trials(options.binary, description, options.seed)
        each = max(options.trials // len(description.classes), options.trials // 6)
        for cls in list(description.classes) if options.trials else []:
            if problem := try_class(trials, cls, each):
                problems[cls.__name__] = problem
                del description.classes[cls]
    for name, why in problems.items():
        print(f"{model_type}: {name}: {why[:600]}", file=sys.stderr)
    return description.text() if description.classes else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("types", nargs="*", help="only these model types")
    parser.add_argument("--binary", default="build/shaped", help="the command that predicts")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--trials", type=int, default=30, help="random configs for each type, shared among its classes")
    options = parser.parse_args()
    sys.setrecursionlimit(20000)
    gc.set_threshold(200_000)  # A full collection of what transformers imports takes seconds.
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(1)
    if (FOLDERS / "lists.txt").read_text() != lists_text():
        (FOLDERS / "lists.txt").write_text(lists_text())
        sys.exit("lists.txt has changed, and the trials need it built in: run this again")
    for model_type in options.types or sorted(transformers.CONFIG_MAPPING.keys()):
        file = FOLDERS / "architectures" / f"{model_type}.txt"
        if text := derive(model_type, options):
            file.write_text(text)
        else:
            file.unlink(missing_ok=True)


if __name__ == "__main__":
    main()
