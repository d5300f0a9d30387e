# The Python package with its extras, and the ways to install it. These fetch packages from PyPI.

PYTEST = SHAPED=$(abspath $(BUILD))/shaped PYTHONPATH=$(abspath $(PYTHON_BUILD)):$(abspath tests/support) \
	$(BUILD)/venv/tests/bin/python -m pytest -q -p no:cacheprovider $(if $(ONLY),-k '$(ONLY)')

.PHONY: test-python test-packages
test-python: ## Test URLs, arrays and the Python guide
	@deploy/packages.sh install build python
	@$(MAKE) python $(BUILD)/venv/tests/ok
	$(PYTEST) tests/python --ignore tests/python/test_packages.py

test-packages: wheel ## Install the wheel, and run the pre-commit hooks
	@deploy/packages.sh install git
	@$(MAKE) $(BUILD)/venv/tests/ok
	$(PYTEST) tests/python/test_packages.py
