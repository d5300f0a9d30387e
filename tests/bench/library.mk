bench: $(BUILD)/bench/library

$(BUILD)/bench/library: $(BUILD)/obj/tests/bench/library.o $(BUILD)/libshaped.a
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(ENGINE_LIBS)
