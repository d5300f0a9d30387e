# `make bench`. ONLY='http batch' chooses files of rows; PEER_PYTHON names a Python that has the frameworks.
# BENCH_SEED repeats a run's inputs.
# Another fragment adds a program that its rows need with `bench: $(BUILD)/bench/NAME`.

.PHONY: bench
bench: $(BUILD)/shaped python $(addprefix $(BUILD)/bench/,floor empty query) ## Time every interface beside its floor and its peers
	@deploy/packages.sh install bench
	@SHAPED=$(abspath $(BUILD)/shaped) PYTHONPATH=tests/support $(PYTHON) tests/bench/run.py $(ONLY) \
		$(if $(BENCH_SEED),--seed $(BENCH_SEED)) $(if $(PEER_PYTHON),--peer-python $(PEER_PYTHON))

$(BUILD)/bench/floor: $(BUILD)/obj/tests/bench/floor.o
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ -lmicrohttpd -pthread

$(BUILD)/bench/empty: $(BUILD)/obj/tests/bench/empty.o
	@mkdir -p $(@D)
	$(LINK) -o $@ $^

$(BUILD)/bench/query: $(BUILD)/obj/tests/bench/query.o $(BUILD)/libshaped.a
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(ENGINE_LIBS)
