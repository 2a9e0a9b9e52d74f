# make [MODE=release|dev|sanitize|thread] [BUILD=folder]; see README.md.
MODE ?= release
BUILD ?= $(if $(filter release,$(MODE)),build,build-$(MODE))
CC := clang-19
CXX := clang++-19
MAKEFLAGS += --no-builtin-rules $(if $(filter 0,$(MAKELEVEL)),-j$(shell nproc))
.DEFAULT_GOAL := all
.SECONDARY:
.DELETE_ON_ERROR:

FLAGS_release := -O2 -DNDEBUG -flto=thin -gline-tables-only
FLAGS_dev := -O1 -g
# A fake stack would make frames dynamic, which the handlers' calling convention cannot have.
FLAGS_sanitize := -fsanitize-address-use-after-return=never -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=undefined -fno-omit-frame-pointer
FLAGS_thread := -O1 -g -fsanitize=thread
LINK_release := -Wl,--thinlto-cache-dir=$(BUILD)/lto

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
CPPFLAGS := -D_GNU_SOURCE -iquote engine -iquote . -iquote $(BUILD)/generated
WARNINGS := -Wall -Wextra -Werror -Wno-unused-parameter -Wno-missing-field-initializers
# Vectorised copies of a value would stall on the two scalar stores that made it.
COMMON_FLAGS := $(FLAGS_$(MODE)) $(WARNINGS) -fPIC -fvisibility=protected -fno-strict-aliasing -fno-plt \
	-ffunction-sections -fdata-sections -fno-slp-vectorize -fno-math-errno -ffp-contract=off
CFLAGS := -std=gnu17 $(COMMON_FLAGS)
CXXFLAGS := -std=c++17 -fno-exceptions -fno-rtti $(COMMON_FLAGS)
LDFLAGS := $(FLAGS_$(MODE)) $(LINK_$(MODE)) -fuse-ld=lld-19 -Wl,--gc-sections,--as-needed,-z,pack-relative-relocs
# Shared extensions link against whatever holds the engine.
ENGINE_LDFLAGS := $(LDFLAGS) -Wl,--export-dynamic-symbol='zl_*'
LIBS := -lm -lpthread
PACKAGES := make clang-19 lld-19 python3 libxxhash-dev

ENGINE_SOURCES := $(sort $(shell find engine -name '*.c'))
# Files with `//@` declarations are compiled through a generated file that includes them and adds their glue.
DECLARING := $(sort $(shell grep -rl '^//@' engine --include='*.c' --include='*.h'))
GLUED := $(filter %.c,$(DECLARING))
objects_of = $(patsubst %.c,$(BUILD)/objects/%.o,$(filter-out $(GLUED),$(1))) \
	$(patsubst %.c,$(BUILD)/generated/%.glue.o,$(filter $(GLUED),$(1)))
# A folder of engine/ext with a shared.mk becomes $(BUILD)/ext/NAME.so; see docs/builtins.md.
SHARED := $(patsubst engine/ext/%/shared.mk,%,$(sort $(wildcard engine/ext/*/shared.mk)))
SHARED_EXTENSIONS := $(SHARED:%=$(BUILD)/ext/%.so)
ENGINE_OBJECTS := $(call objects_of,$(filter-out $(addsuffix /%,$(SHARED:%=engine/ext/%)),$(ENGINE_SOURCES))) $(BUILD)/generated/builtins.o

# A build.mk adds to LIBS, PACKAGES, ENGINE_OBJECTS, PROGRAMS and GENERATED_HEADERS, and has its own rules.
include $(sort $(wildcard engine/*/build.mk engine/ext/*/build.mk engine/ext/*/shared.mk))
include $(sort $(wildcard sapi_*/build.mk t/build.mk tools/build.mk conf/build.mk debian/build.mk))

.PHONY: all objects clean format FORCE
all: $(PROGRAMS) $(SHARED_EXTENSIONS)
objects: $(ENGINE_OBJECTS)

define shared_extension
$(1)_OBJECTS += $(call objects_of,$(filter engine/ext/$(1)/%,$(ENGINE_SOURCES)))
$$($(1)_OBJECTS): private CPPFLAGS += $$($(1)_FLAGS)
$(BUILD)/ext/$(1).so: $$($(1)_OBJECTS) $($(1)_NEEDS:%=$(BUILD)/ext/%.so)
	@mkdir -p $$(@D)
	@echo "  LD $$@"
	@$(CC) -shared $(LDFLAGS) -Wl,-soname,$(1).so,-rpath,'$$$$ORIGIN' $$^ $$($(1)_LIBS) -o $$@
endef
$(foreach name,$(SHARED),$(eval $(call shared_extension,$(name))))

# The generator rewrites only the files that change.
$(BUILD)/generated/stamp: $(DECLARING) $(wildcard tools/generate_builtins tools/builtin_generator/*.py)
	@mkdir -p $(@D)
	@python3 tools/generate_builtins $(@D) $(DECLARING)
	@touch $@
$(patsubst %.c,$(BUILD)/generated/%.glue.c,$(GLUED)) $(BUILD)/generated/builtins.c: $(BUILD)/generated/stamp ;

# It is rewritten only when a folder changes, which `make install PREFIX=...` may do after the build.
$(call objects_of,engine/code/library.c): $(BUILD)/generated/folders.h
$(BUILD)/generated/folders.h: FORCE
	@mkdir -p $(@D)
	@echo '#define ZL_EXTENSION_FOLDER "$(PREFIX)/lib/zlife" // libzlife.so is in $(LIBDIR).' >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

define compile
@mkdir -p $(@D)
@echo "  CC $(patsubst $(BUILD)/%,%,$<)"
@$(1) $(CPPFLAGS) -MMD -MP -c $< -o $@
endef

$(BUILD)/objects/%.o: %.c Makefile | $(GENERATED_HEADERS)
	$(call compile,$(CC) $(CFLAGS))
$(BUILD)/objects/%.o: %.cpp Makefile
	$(call compile,$(CXX) $(CXXFLAGS))
$(BUILD)/generated/%.o: $(BUILD)/generated/%.c Makefile | $(GENERATED_HEADERS)
	$(call compile,$(CC) $(CFLAGS))

format:
	git ls-files '*.c' '*.h' '*.cpp' | xargs clang-format-19 -i

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD) -type f -name '*.d' 2>/dev/null)
