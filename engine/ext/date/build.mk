PACKAGES += re2c tzdata
DATE := $(BUILD)/generated/engine/ext/date
ENGINE_OBJECTS += $(DATE)/grammar.o

$(DATE)/grammar.c: engine/ext/date/grammar.re
	@mkdir -p $(@D)
	re2c --bit-vectors --no-debug-info --no-generation-date -o $@ $<

# Scripts may give any integer for a year or an amount; as in PHP, the arithmetic then wraps.
$(DATE)/%.o $(BUILD)/objects/engine/ext/date/%.o: private CFLAGS += -fwrapv
