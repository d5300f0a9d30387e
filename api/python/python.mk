# The Python package. `make python` lays it out in build/python, for PYTHONPATH. pip goes through pyproject.toml.

PYTHON_BUILD := $(BUILD)/python
PYTHON_INCLUDE = $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')
PYTHON_SOURCES := $(shell find api/python/shaped -name '*.py' -o -name '*.pyi' -o -name py.typed)
NATIVE_OBJECTS := $(call objects,api/python)
NATIVE := $(PYTHON_BUILD)/shaped/_native.abi3.so

.PHONY: python wheel lint-package
python: $(NATIVE) $(PYTHON_BUILD)/bin/shaped $(PYTHON_SOURCES:api/python/%=$(PYTHON_BUILD)/%) ## Build the Python package in build/python

$(NATIVE_OBJECTS) $(patsubst %,tidy/%,$(call sources,api/python)): PROJECT_FLAGS += -isystem '$(PYTHON_INCLUDE)'
$(NATIVE_OBJECTS): | $(BUILD)/python-packages.ok

$(BUILD)/python-packages.ok:
	@PYTHON='$(PYTHON)' deploy/packages.sh check python
	@mkdir -p $(@D) && touch $@

$(NATIVE): $(NATIVE_OBJECTS) $(ENGINE_OBJECTS) api/python/native/exports.map
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(LINK) -shared -Wl,--version-script,api/python/native/exports.map -o $@ $(filter %.o,$^) $(ENGINE_LIBS)

$(PYTHON_BUILD)/bin/shaped: $(BUILD)/shaped
	@mkdir -p $(@D) && cp $< $@.new && mv $@.new $@

$(PYTHON_BUILD)/shaped/%: api/python/shaped/%
	@mkdir -p $(@D) && cp $< $@

# $(BUILD)/venv/NAME has the tools of the dependency group NAME in pyproject.toml.
.PRECIOUS: $(BUILD)/venv/%/ok
$(BUILD)/venv/%/ok: pyproject.toml
	@deploy/packages.sh install venv
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install -q --disable-pip-version-check 'pip>=25.1'
	$(@D)/bin/python -m pip install -q --disable-pip-version-check --group $*
	@touch $@

wheel: ## Build a wheel that needs none of the build's libraries, in build/wheels
	@deploy/packages.sh install build python
	@$(MAKE) python $(BUILD)/late-libraries $(BUILD)/venv/wheel/ok
	PATH="$(abspath $(BUILD))/venv/wheel/bin:$$PATH" SHAPED_BUILD=$(BUILD) python api/python/packaging/bundle.py $(BUILD)/wheels

LINT_MORE += lint-package
lint-package: $(BUILD)/venv/typing/ok
	$(BUILD)/venv/typing/bin/mypy --cache-dir $(BUILD)/mypy

ifeq ($(VARIANT),)
check-system: python
endif
