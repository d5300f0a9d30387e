# Model repositories, with what a Triton server did. Recording needs TRITON_SERVER: see record/triton_server.py.

check-verdicts: check-verdicts/triton
LEAST_RIGHT_triton := 98

# A recorder called triton.py would be imported by PyTorch as the compiler of that name.
record-verdicts/triton: $(BUILD)/shaped
	rm -rf $(RECORDED)/triton && mkdir -p $(RECORDED)/triton
	$(FRAMEWORK_PYTHON) tests/verdicts/record/triton_repositories.py --seed $(SEED) --out $(RECORDED)/triton
	$(VERDICTS) --least 97 $(RECORDED)/triton
