PROGRAMS += $(BUILD)/mod_zlife.so
PACKAGES += apache2 apache2-dev libapr1-dev libaprutil1-dev

APXS ?= apxs
APACHE_OBJECTS := $(patsubst %.c,$(BUILD)/objects/%.o,mod_zlife.c $(wildcard sapi_apache/*.c))
APACHE_FLAGS = $(addprefix -isystem ,$(sort $(subst ;;, ,$(shell $(APXS) -q INCLUDEDIR APR_INCLUDEDIR APU_INCLUDEDIR))))
$(APACHE_OBJECTS): private CPPFLAGS += $(APACHE_FLAGS)

# httpd unloads its modules on a restart; the libraries behind this one cannot all survive that.
$(BUILD)/mod_zlife.so: $(APACHE_OBJECTS) $(ENGINE_OBJECTS)
	@echo "  LD $@"
	@$(CC) -shared $(LDFLAGS) -Wl,-z,nodelete,--version-script=engine/exports.map $^ $(LIBS) -o $@
