bench: $(BUILD)/bench/schemas

$(BUILD)/bench/schemas: $(BUILD)/obj/tests/bench/schemas.o $(BUILD)/libshaped.a
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(ENGINE_LIBS)
