# The architectures that core/folders/catalog.c builds in, and the command that derives them from transformers.

ARCHITECTURES := core/folders/architectures
ARCHITECTURE_NAMES := $(sort $(basename $(notdir $(wildcard $(ARCHITECTURES)/*.txt))))
CATALOG_PARTS := core/folders/lists.txt core/folders/shared.txt $(ARCHITECTURE_NAMES:%=$(ARCHITECTURES)/%.txt)
CATALOG := $(BUILD)/architectures.txt
PROJECT_FLAGS += -DCATALOG_FILE='"$(CATALOG)"'

# The folder itself changes when a file is removed from it.
$(CATALOG): $(CATALOG_PARTS) $(ARCHITECTURES)
	@mkdir -p $(@D)
	@cat $(CATALOG_PARTS) > $@

# The compiler does not report what the assembler includes, and link-time optimisation would lose its labels.
$(BUILD)/obj/core/folders/catalog.o: $(CATALOG)
$(BUILD)/obj/core/folders/catalog.o: COMPILE += -fno-lto

.PHONY: architectures
architectures: $(BUILD)/shaped ## Derive the architectures anew: make architectures FRAMEWORK_PYTHON=DIR/bin/python
	$(FRAMEWORK_PYTHON) tools/architectures/derive.py --binary $< --seed $(SEED) $(ONLY)
