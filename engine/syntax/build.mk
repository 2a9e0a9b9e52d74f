PACKAGES += bison re2c
SYNTAX := $(BUILD)/generated/syntax
GENERATED_HEADERS += $(SYNTAX)/grammar.h
ENGINE_OBJECTS += $(SYNTAX)/grammar.o $(SYNTAX)/scanner.o

$(SYNTAX)/grammar.c $(SYNTAX)/grammar.h &: engine/syntax/grammar.y
	@mkdir -p $(@D)
	bison -Wall -Werror -Wno-precedence --header=$(SYNTAX)/grammar.h -o $(SYNTAX)/grammar.c $<

$(SYNTAX)/scanner.c: engine/syntax/scanner.re
	@mkdir -p $(@D)
	re2c --bit-vectors --no-generation-date -o $@ $<

$(SYNTAX)/grammar.o: CFLAGS += -Wno-unused-but-set-variable

GENERATED_HEADERS += $(BUILD)/generated/syntax/node_names.h
$(BUILD)/generated/syntax/node_names.h: engine/syntax/tree.h
	@mkdir -p $(@D)
	@sed -n 's/^ *ZL_NODE_\([A-Z_]*\),.*/[ZL_NODE_\1] = "\1",/p' $< >$@
