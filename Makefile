# shaped. `make` builds build/shaped and never touches the system; `make help` lists the rest.

VERSION := 0.1.0
BUILD ?= build
OPTIMIZE ?= -O2 -fno-plt
PYTHON ?= python3

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:

ifeq ($(filter -j%,$(MAKEFLAGS))$(filter-out 0,$(MAKELEVEL)),)
MAKEFLAGS += -j$(shell getconf _NPROCESSORS_ONLN)
endif
MAKEFLAGS += --no-print-directory

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2 -Wundef \
	-Wno-format-nonliteral -Wno-missing-field-initializers
PROJECT_FLAGS := -std=gnu11 -D_GNU_SOURCE -DSHAPED_VERSION='"$(VERSION)"' -I. -Icore -Iinclude $(WARNINGS)
CFLAGS ?= -g
# Where pkg-config says the libraries are. Without it, they must be where the compiler looks.
PROJECT_FLAGS += $(shell deploy/packages.sh cflags)
LIBRARY_FOLDERS := $(shell deploy/packages.sh ldflags)
COMPILE = $(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(OPTIMIZE) $(VARIANT) -fPIC -fvisibility=hidden $(CFLAGS)
LINK = $(CC) $(OPTIMIZE) $(VARIANT) $(CFLAGS) $(LDFLAGS) $(LIBRARY_FOLDERS)
ENGINE_LIBS := -ljansson -lyajl -lprotobuf-nanopb -lm
SERVER_LIBS := -pthread

sources = $(sort $(shell find $(1) -name '*.c'))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(call sources,$(1)))
ENGINE_OBJECTS := $(filter-out $(call objects,api/python),$(call objects,core api))
SERVER_OBJECTS := $(call objects,server)

.PHONY: all run help clean
all: $(BUILD)/shaped ## Build the command

run: ## Install what is missing, build, and serve on 127.0.0.1:8080
	@deploy/packages.sh install build
	@$(MAKE) all
	$(BUILD)/shaped serve

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' $(filter-out %.d,$(MAKEFILE_LIST)) | awk -F'|' '{printf "%-14s %s\n", $$1, $$2}'

clean: ## Remove what was built
	rm -rf $(BUILD)

$(BUILD)/shaped: $(SERVER_OBJECTS) $(ENGINE_OBJECTS)
	@echo "LD $@"
	@$(LINK) -o $@ $^ $(SERVER_LIBS) $(ENGINE_LIBS)

$(BUILD)/obj/%.o: %.c | $(BUILD)/packages.ok
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/packages.ok:
	@deploy/packages.sh check build
	@mkdir -p $(@D) && touch $@

include $(sort $(wildcard core/*/*.mk api/*/*.mk server/*.mk deploy/*.mk tests/*.mk tests/*/*.mk))
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
