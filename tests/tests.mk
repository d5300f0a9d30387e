# Tests and lint. The check-* targets run one part against one build, and install nothing.

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -DSHAPED_SANITIZED
SANITIZED := BUILD=$(BUILD)/sanitized OPTIMIZE=-O1 VARIANT='$(SANITIZERS)' EVERY=5
# Without this, Criterion exits 0 after a leak.
export ASAN_OPTIONS := abort_on_error=1

.PHONY: test check check-sanitized check-unit check-cases check-system check-outside
.PHONY: lint format lint-format lint-layers lint-messages lint-python
test: ## Install what is missing, then run every test, plainly and under ASan and UBSan
	@deploy/packages.sh install build test python
	@$(MAKE) check
	@$(MAKE) check-sanitized

check: $(BUILD)/shaped $(BUILD)/unit-tests
	@$(MAKE) check-unit
	@$(MAKE) check-cases
	@$(MAKE) check-verdicts
	@$(MAKE) check-system

check-sanitized:
	@$(MAKE) $(SANITIZED) $(or $(PART),check)

$(BUILD)/unit-tests: $(call objects,tests/unit) $(ENGINE_OBJECTS)
	@echo "LD $@"
	@$(LINK) -o $@ $^ $(ENGINE_LIBS) -lcriterion

# ONLY='suite/*' chooses unit tests, and ONLY=test_name system tests.
check-unit: $(BUILD)/unit-tests
	$< --timeout 120 $(if $(ONLY),--filter '$(ONLY)')

check-cases: $(BUILD)/shaped
	$(PYTHON) tests/conformance/run.py --binary $< $(sort $(wildcard tests/conformance/cases/*.jsonl*))

check-system: $(BUILD)/shaped
	SHAPED=$(abspath $<) PYTHONPATH=tests/support \
		$(PYTHON) -m unittest discover -s tests/system -t tests -p '$(or $(ONLY),test_*).py'

check-outside: $(BUILD)/shaped
	SHAPED=$(abspath $<) SHAPED_DATA=$(abspath $(SHAPED_DATA)) PYTHONPATH=tests/support \
		$(PYTHON) -m unittest discover -s tests/outside -p '$(or $(ONLY),test_*).py'

C_FILES := $(sort $(shell find core api server include tests -name '*.[ch]'))

# Debian 12 has no ruff. One on PATH is used; otherwise micromamba or pip puts one in the build folder.
RUFF := $(or $(shell command -v ruff),$(BUILD)/tools/bin/ruff)
$(BUILD)/tools/bin/ruff:
	if command -v micromamba >/dev/null; then micromamba create -y -q -p $(abspath $(BUILD))/tools -c conda-forge ruff; \
	else deploy/packages.sh install venv && $(PYTHON) -m venv $(BUILD)/tools && $(BUILD)/tools/bin/pip install -q ruff; fi

lint: ## Check formatting, layers, messages and types, and run clang-tidy and ruff
	@deploy/packages.sh install build test python lint
	@$(MAKE) lint-format lint-layers lint-messages lint-python $(LINT_MORE) $(addprefix tidy/,$(filter %.c,$(C_FILES)))

format: $(RUFF) ## Format all C and Python
	@clang-format -i $(C_FILES)
	$(RUFF) format -q api tests tools

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-layers:
	@$(PYTHON) tests/layers.py

lint-messages:
	@$(PYTHON) tests/messages.py $(CC) $(PROJECT_FLAGS) $(CPPFLAGS)

lint-python: $(RUFF)
	$(RUFF) check api tests tools
	$(RUFF) format --check -q api tests tools

# How far the analyser follows each function. Its own default, 225000, takes five times as long.
ANALYSER_NODES ?= 40000
tidy/%:
	@clang-tidy --quiet $* -- $(PROJECT_FLAGS) -Werror -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=$(ANALYSER_NODES)
