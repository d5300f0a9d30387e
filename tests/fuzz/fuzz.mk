# Fuzzing. Each tests/fuzz/NAME.c is a libFuzzer target, built by clang with ASan and UBSan. Its seeds are, under
# tests/fuzz/corpus: the files in NAME/, the lines of NAME.txt, and the recorded files that the patterns in NAME.files
# match, such as models/*.onnx or exports.tar.xz:*.tflite. Keep an input that once failed as a seed.

FUZZ_TARGETS := $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_CC ?= clang
FUZZ_BUILD := $(BUILD)/fuzz
# Clang's check of pointers also stops at NULL + 0, the end of every empty vector, which C2y allows. `make test` has GCC's.
FUZZED = BUILD=$(FUZZ_BUILD) CC='$(FUZZ_CC)' OPTIMIZE=-O1 \
	VARIANT='$(SANITIZERS) -fno-sanitize=pointer-overflow -fsanitize=fuzzer-no-link'
FUZZ_LIMITS := -timeout=20 -rss_limit_mb=3000 -artifact_prefix=$(FUZZ_BUILD)/
SECONDS ?= 600

.PHONY: fuzz fuzz-replay fuzz-packages
fuzz: fuzz-packages ## Fuzz one target: make fuzz TARGET=request SECONDS=600
	$(if $(filter $(TARGET),$(FUZZ_TARGETS)),,$(error set TARGET to one of: $(FUZZ_TARGETS)))
	@$(MAKE) $(FUZZED) $(FUZZ_BUILD)/fuzz-$(TARGET)
	@$(PYTHON) tests/fuzz/seeds.py $(FUZZ_BUILD)/seeds $(TARGET)
	@mkdir -p $(FUZZ_BUILD)/found/$(TARGET)
	$(FUZZ_BUILD)/fuzz-$(TARGET) $(FUZZ_LIMITS) -max_total_time=$(SECONDS) -print_final_stats=1 \
		$(FUZZ_BUILD)/found/$(TARGET) $(FUZZ_BUILD)/seeds/$(TARGET)

fuzz-replay: fuzz-packages ## Run every fuzz target once on each of its seeds
	@$(MAKE) $(FUZZED) $(FUZZ_TARGETS:%=$(FUZZ_BUILD)/fuzz-%)
	@$(PYTHON) tests/fuzz/seeds.py $(FUZZ_BUILD)/seeds $(FUZZ_TARGETS)
	@for target in $(FUZZ_TARGETS); do \
		$(FUZZ_BUILD)/fuzz-$$target $(FUZZ_LIMITS) -runs=0 $(FUZZ_BUILD)/seeds/$$target 2>$(FUZZ_BUILD)/replay.log \
			|| { cat $(FUZZ_BUILD)/replay.log; exit 1; }; \
		echo "$$target: $$(ls $(FUZZ_BUILD)/seeds/$$target | wc -l) seeds replayed"; \
	done

fuzz-packages:
	@deploy/packages.sh install build fuzz

$(FUZZ_TARGETS:%=$(BUILD)/fuzz-%): $(BUILD)/fuzz-%: $(BUILD)/obj/tests/fuzz/%.o $(ENGINE_OBJECTS)
	@echo "LINK $@"
	@$(LINK) -fsanitize=fuzzer -o $@ $^ $(ENGINE_LIBS)
