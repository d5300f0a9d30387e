# Programs from torch.export: quantised, distributed and training ones, and real architectures.

check-verdicts: check-verdicts/programs
LEAST_RIGHT_programs := 100
