# Programs from torch.export: quantised, distributed and training ones, and real architectures.

check-verdicts: check-verdicts/programs
LEAST_RIGHT_programs := 100

# Outside its first group, "cannot tell" is an honest answer.
check-verdicts: check-verdicts/programs_named
check-verdicts/programs_named: $(BUILD)/shaped
	$(VERDICTS) --least 100 --only decided tests/verdicts/programs_named.tar.xz
	$(VERDICTS) --least 38 --only '(?!decided)' --show 0 tests/verdicts/programs_named.tar.xz
