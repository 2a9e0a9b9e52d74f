PROGRAMS += $(BUILD)/zlife
PACKAGES += media-types

$(BUILD)/zlife: $(patsubst %.c,$(BUILD)/objects/%.o,$(wildcard sapi_cli/*.c)) $(ENGINE_OBJECTS)
	@echo "  LD $@"
	@$(CC) $(LDFLAGS) $^ $(LIBS) -o $@
