# Files of weights: whether each is whole, what it holds, and whether llama.cpp loads a GGUF.

LEAST_RIGHT_weights := 100

check-verdicts: check-verdicts/weights
