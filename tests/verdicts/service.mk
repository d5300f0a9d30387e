# Every suite through the daemon's three ways to take files, held to the command's bytes.

THROUGH_SERVICE = SHAPED=$(abspath $<) PYTHONPATH=tests/support $(PYTHON) tests/verdicts/service.py
SUITES ?= $(sort $(wildcard tests/verdicts/*.tar.xz))

.PHONY: check-service test-service
check-verdicts: check-service
check-service: $(BUILD)/shaped
	$(THROUGH_SERVICE) --most 40 $(SUITES)

test-service: $(BUILD)/shaped ## Ask the daemon every case of the verdict suites: by root, by form and by ranges
	$(THROUGH_SERVICE) $(SUITES)
