PROGRAMS += $(BUILD)/zlife-cgi

$(BUILD)/zlife-cgi: $(addprefix $(BUILD)/objects/,sapi_fastcgi/cgi.o sapi_cli/command.o sapi_cli/status_reason.o) \
		$(ENGINE_OBJECTS)
	@echo "  LD $@"
	@$(CC) $(ENGINE_LDFLAGS) $^ $(LIBS) -o $@
