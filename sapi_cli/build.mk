PROGRAMS += $(BUILD)/zlife
PACKAGES += media-types

$(BUILD)/zlife: $(patsubst %.c,$(BUILD)/objects/%.o,$(wildcard sapi_cli/*.c)) $(ENGINE_OBJECTS)
	@echo "  LD $@"
	@$(CC) $(ENGINE_LDFLAGS) $^ $(LIBS) -o $@
