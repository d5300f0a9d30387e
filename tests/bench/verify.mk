bench: $(BUILD)/bench/verify

$(BUILD)/bench/verify: $(BUILD)/obj/tests/bench/verify.o $(ENGINE_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(ENGINE_LIBS)
