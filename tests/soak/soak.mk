# Long and timed tests of the daemon, all on loopback.

# At its drain timeout the daemon exits without joining its threads.
TSAN_OPTIONS := halt_on_error=1:atexit_sleep_ms=0:report_thread_leaks=0

.PHONY: soak test-race
soak: $(BUILD)/shaped ## Hold the daemon under load, for a few minutes
	@deploy/packages.sh install test soak
	SHAPED=$(abspath $<) PYTHONPATH=tests:tests/support $(PYTHON) -m unittest discover -v -s tests/soak -p '$(or $(ONLY),test_*).py'

test-race: ## Run the tests of the daemon, the command and the library under TSan
	@$(MAKE) BUILD=$(BUILD)/race OPTIMIZE=-O1 VARIANT=-fsanitize=thread all
	PYTHONPATH=tests:tests/support SHAPED=$(abspath $(BUILD)/race/shaped) TSAN_OPTIONS=$(TSAN_OPTIONS) \
		$(PYTHON) -m unittest system.cli.test_batch $(addprefix system.http.test_,threads under_pressure operating forms root)
