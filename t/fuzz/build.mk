# The fuzzers and the sweeps; docs/testing.md describes them.
SECONDS ?= 60
SEED ?= 1
SIZE ?= 5000
SHARED_SUITES ?= ../shared
FUZZ_OPTIONS = --build $(BUILD) --seconds $(SECONDS) --seed $(SEED) --only '$(ONLY)'
CONFORMANCE = ZLIFE_BUILD=$(BUILD) t/fuzz/conformance $(SHARED_SUITES)/conformance/run $(CASES)

.PHONY: sweep-calls sweep-allocations sweep-conformance sweep-threads fuzz scaling soak

ifeq ($(MODE),sanitize)
sweep-calls: $(BUILD)/zlife $(SHARED_EXTENSIONS)
	@t/fuzz/run calls $(FUZZ_OPTIONS)
sweep-allocations: $(BUILD)/fail-allocations $(SHARED_EXTENSIONS)
	@t/fuzz/run allocations $(FUZZ_OPTIONS)
sweep-conformance: $(BUILD)/zlife $(BUILD)/zlife-cgi $(SHARED_EXTENSIONS)
	@$(CONFORMANCE) -d zlife.jit=0 -d zlife.report_leaks=1
	@$(CONFORMANCE) -d zlife.jit_threshold=1
else
sweep-calls sweep-allocations sweep-conformance:
	@tools/install_packages libclang-rt-19-dev
	@$(MAKE) --no-print-directory MODE=sanitize $@
endif

ifeq ($(MODE),thread)
sweep-threads: $(BUILD)/race-threads $(SHARED_EXTENSIONS)
	@t/fuzz/run threads $(FUZZ_OPTIONS)
else
sweep-threads:
	@tools/install_packages libclang-rt-19-dev
	@$(MAKE) --no-print-directory MODE=thread $@
endif

FUZZED_EXTENSIONS := phar libxml dom
fuzz: $(BUILD)/zlife $(BUILD)/fuzz/parsers $(foreach folder,ext fuzz/ext,$(FUZZED_EXTENSIONS:%=$(BUILD)/$(folder)/%.so))
	@t/fuzz/run parsers $(FUZZ_OPTIONS)

scaling: $(BUILD)/zlife $(BUILD)/zlife-cgi $(SHARED_EXTENSIONS)
	@t/fuzz/scaling --build $(BUILD) --size $(SIZE) --only '$(ONLY)'

soak: all
	@ZLIFE_BUILD=$(BUILD) PYTHONPATH=$(SHARED_SUITES)/apps t/fuzz/soak --seconds $(SECONDS) $(APPS)

$(BUILD)/fail-allocations: $(BUILD)/objects/t/fuzz/allocations.o
$(BUILD)/race-threads: $(BUILD)/objects/t/fuzz/threads.o
$(BUILD)/fail-allocations $(BUILD)/race-threads: $(ENGINE_OBJECTS)
	@echo "  LD $@"
	@$(CC) $(ENGINE_LDFLAGS) $^ $(LIBS) -o $@

# Only the parsers are compiled again, with coverage and the sanitizers, so that `make fuzz` is quick in any MODE.
# stack.c is among them to tell ASan of each switch: without that, a longjmp leaves stale poison behind.
PARSER_SOURCES := t/fuzz/parsers.c sapi_fastcgi/protocol.c $(wildcard $(addprefix engine/, base/stack.c \
	syntax/lexer.c syntax/parse.c syntax/quoted.c compile/*.c request/input.c request/multipart.c request/ini_parser.c \
	ext/json/decode.c ext/date/parse*.c ext/exif/*.c ext/filter/validate.c \
	$(addprefix ext/standard/,unserialize.c printf.c scanf.c pack.c url.c image*.c csv.c strip_tags.c encodings.c)))
PARSER_OBJECTS := $(call objects_of,$(PARSER_SOURCES)) $(filter %/grammar.o %/scanner.o,$(ENGINE_OBJECTS))
FUZZ_SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=undefined
FUZZ_CFLAGS = $(CFLAGS) -O1 -fno-lto -Wno-unused-but-set-variable -fsanitize=fuzzer-no-link $(FUZZ_SANITIZERS) \
	-fsanitize-address-use-after-return=never
instrumented = $(patsubst $(BUILD)/%,$(BUILD)/fuzz/%,$(1))
$(BUILD)/fuzz/objects/engine/ext/date/%.o $(BUILD)/fuzz/generated/engine/ext/date/%.o: private CFLAGS += -fwrapv

$(BUILD)/fuzz/objects/%.o: %.c Makefile | $(GENERATED_HEADERS)
	$(call compile,$(CC) $(FUZZ_CFLAGS))
$(BUILD)/fuzz/generated/%.o: $(BUILD)/generated/%.c Makefile | $(GENERATED_HEADERS)
	$(call compile,$(CC) $(FUZZ_CFLAGS))

$(BUILD)/fuzz/parsers: $(call instrumented,$(PARSER_OBJECTS)) $(filter-out $(PARSER_OBJECTS),$(ENGINE_OBJECTS)) \
		$(call objects_of,sapi_fastcgi/gateway.c sapi_cli/status_reason.c)
	@echo "  LD $@"
	@$(CC) $(ENGINE_LDFLAGS) -fsanitize=fuzzer $(FUZZ_SANITIZERS) $^ $(LIBS) -o $@

define fuzzed_extension
$(BUILD)/fuzz/objects/engine/ext/$(1)/%.o $(BUILD)/fuzz/generated/engine/ext/$(1)/%.o: private CFLAGS += $($(1)_FLAGS)
$(BUILD)/fuzz/ext/$(1).so: $(call instrumented,$(call objects_of,$(wildcard engine/ext/$(1)/*.c))) \
		$($(1)_NEEDS:%=$(BUILD)/fuzz/ext/%.so)
	@mkdir -p $$(@D)
	@echo "  LD $$@"
	@$(CC) -shared $(LDFLAGS) -Wl,-soname,$(1).so,-rpath,'$$$$ORIGIN' $$^ $($(1)_LIBS) -o $$@
endef
$(foreach name,$(FUZZED_EXTENSIONS),$(eval $(call fuzzed_extension,$(name))))
