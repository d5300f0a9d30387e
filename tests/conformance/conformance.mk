# Recording the suites anew. FRAMEWORK_PYTHON has the frameworks; docs/internals/contributing.md says how to make one.

FRAMEWORK_PYTHON ?= $(PYTHON)
SEED ?= 1
RECORDED := $(BUILD)/recorded
RECORDERS := torch_types dimensions dtypes jax_calls jax_shardings checkpoints aten_ops aten_limits aten_graphs exports \
	requires onnx_operators onnx_ml microsoft_operators onnx_empty onnx_graphs onnx_architectures coreml_types model_files

.PHONY: record
record: $(BUILD)/shaped ## Record every suite from the frameworks with SEED, and replay it
	rm -rf $(RECORDED) && mkdir -p $(RECORDED)
	@failed=; for recorder in $(or $(ONLY),$(RECORDERS)); do \
		echo "RECORD $$recorder"; \
		$(FRAMEWORK_PYTHON) tests/conformance/record/$$recorder.py --seed $(SEED) --out $(RECORDED) \
			|| failed="$$failed $$recorder"; \
	done; \
	$(PYTHON) tests/conformance/run.py --binary $< $(RECORDED)/*.jsonl || exit 1; \
	[ -z "$$failed" ] || { echo "These recorders failed:$$failed"; exit 1; }
