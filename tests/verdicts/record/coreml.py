"""Record verdicts on Core ML programs. Core ML itself is not run.

    operators      a small program for each operator, against coremltools' type inference at fixed sizes
    functions      PyTorch's functions as coremltools converts them, against their runs
    architectures  real architectures, against their runs and their ONNX exports

Needs coremltools 9 with its native libraries, scikit-learn 1.5, torch 2.10, torchvision, transformers 5 and
onnxruntime.
"""

import argparse
import logging
import random
import warnings
from pathlib import Path

import coreml_functions
import coreml_networks
import coreml_operators
import coreml_real
from exports_cases import Suite

GROUPS = {
    "operators": coreml_operators.record,
    "functions": lambda suite: coreml_real.record_runs(suite, coreml_functions.networks()),
    "architectures": lambda suite: coreml_real.record_architectures(suite, coreml_networks.networks()),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--group", choices=GROUPS, action="append", help="all of them if left out")
    options = parser.parse_args()
    logging.disable(logging.CRITICAL)
    warnings.simplefilter("ignore")
    for group in options.group or GROUPS:
        suite = Suite(options.out, group, random.Random(options.seed))
        GROUPS[group](suite)
        suite.save()


if __name__ == "__main__":
    main()
