# libshaped, static and shared. Both export only the `shaped_` names.

OBJCOPY ?= objcopy
SONAME = libshaped.so.$(firstword $(subst ., ,$(VERSION)))

.PHONY: libraries
libraries: $(BUILD)/libshaped.a $(BUILD)/libshaped.so ## Build libshaped.a and libshaped.so

check-system: libraries

# An archive hides nothing between its members, so they are joined into one whose inner names are local.
$(BUILD)/libshaped.a: $(ENGINE_OBJECTS)
	@echo "AR $@"
	@$(CC) -r -nostdlib -o $(BUILD)/obj/libshaped.o $^
	@$(OBJCOPY) --wildcard --keep-global-symbol='shaped_*' $(BUILD)/obj/libshaped.o
	@rm -f $@ && $(AR) rcs $@ $(BUILD)/obj/libshaped.o

$(BUILD)/libshaped.so.$(VERSION): $(ENGINE_OBJECTS) api/library/exports.map
	@echo "LD $@"
	@$(LINK) -shared -Wl,-soname,$(SONAME) -Wl,--version-script,api/library/exports.map -o $@ \
		$(ENGINE_OBJECTS) $(ENGINE_LIBS)

$(BUILD)/libshaped.so: $(BUILD)/libshaped.so.$(VERSION)
	@ln -sf $(<F) $(BUILD)/$(SONAME)
	@ln -sf $(SONAME) $@
