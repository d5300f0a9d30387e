# Whole models, with what the real framework did. No case may be wrong, and each suite has a share that must be right.

VERDICT_SUITES := gate deployed cost
LEAST_RIGHT_gate := 98
LEAST_RIGHT_deployed := 98
LEAST_RIGHT_cost := 100

EVERY ?= 1
VERDICTS = $(PYTHON) tests/verdicts/run.py --binary $(BUILD)/shaped --every $(EVERY) --only '$(ONLY)' --show 5

.PHONY: check-verdicts
check-verdicts: $(addprefix check-verdicts/,$(VERDICT_SUITES))

check-verdicts/%: $(BUILD)/shaped
	$(VERDICTS) --least $(LEAST_RIGHT_$*) tests/verdicts/$*.tar.xz

record-verdicts/%: $(BUILD)/shaped
	rm -rf $(RECORDED)/$* && mkdir -p $(RECORDED)/$*
	$(FRAMEWORK_PYTHON) tests/verdicts/record/$*.py --seed $(SEED) --out $(RECORDED)/$*
	$(VERDICTS) --least 97 $(RECORDED)/$*
