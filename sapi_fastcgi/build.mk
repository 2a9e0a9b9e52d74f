PROGRAMS += $(BUILD)/zlife-cgi $(BUILD)/zlife-fpm
PACKAGES += libacl1-dev

FASTCGI_SOURCES := $(addprefix sapi_fastcgi/,gateway.c listen.c protocol.c server.c) sapi_cli/command.c sapi_cli/status_reason.c

$(BUILD)/zlife-cgi: $(call objects_of,$(wildcard sapi_fastcgi/cgi*.c) $(FASTCGI_SOURCES)) $(ENGINE_OBJECTS)
	@echo "  LD $@"
	@$(CC) $(ENGINE_LDFLAGS) $^ $(LIBS) -o $@

$(BUILD)/zlife-fpm: $(call objects_of,$(wildcard sapi_fastcgi/fpm_*.c) $(FASTCGI_SOURCES)) $(ENGINE_OBJECTS)
	@echo "  LD $@"
	@$(CC) $(ENGINE_LDFLAGS) $^ $(LIBS) -lacl -o $@
