# The compiler does not report what the assembler includes, and link-time optimisation would lose its labels.
$(BUILD)/obj/server/http/assets.o: $(wildcard server/page/*) api/openapi.json
$(BUILD)/obj/server/http/assets.o: COMPILE += -fno-lto
