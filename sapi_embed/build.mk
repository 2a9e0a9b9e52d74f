PROGRAMS += $(BUILD)/libzlife.so $(BUILD)/zlife.pc

$(BUILD)/libzlife.so: $(ENGINE_OBJECTS)
	@echo "  LD $@"
	@$(CC) -shared $(LDFLAGS) -Wl,-z,nodelete,-soname,libzlife.so,--version-script=engine/exports.map $^ $(LIBS) -o $@

$(BUILD)/zlife.pc: sapi_embed/zlife.pc.in engine/zlife.h $(BUILD)/generated/folders.h
	@sed 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|' $< >$@
