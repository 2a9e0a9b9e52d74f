TEST_PACKAGES := check mariadb-server postgresql redis-server python3-pyftpdlib python3-openssl libapache2-mod-perl2 libwww-perl nginx openssl pkgconf binutils $(if $(filter sanitize,$(MODE)),libclang-rt-19-dev)
UNIT_OBJECTS := $(patsubst %.c,$(BUILD)/objects/%.o,$(wildcard t/unit/*.c))

.PHONY: test

# TESTS narrows it down: any of unit, scripts, apache, cluster and hosts[:NAME], or paths under t/scripts.
test:
	@tools/install_packages $(sort $(PACKAGES) $(TEST_PACKAGES))
	@$(MAKE) --no-print-directory all $(BUILD)/unit-tests
	@rm -rf $(BUILD)/stage
	@$(MAKE) -s install DESTDIR=$(abspath $(BUILD))/stage >/dev/null
	@t/run --build $(BUILD) $(if $(filter sanitize,$(MODE)),--sanitized) $(TESTS)

$(BUILD)/unit-tests: $(UNIT_OBJECTS) $(ENGINE_OBJECTS)
	@echo "  LD $@"
	@$(CC) $(ENGINE_LDFLAGS) $^ $(LIBS) -lcheck_pic -lsubunit -o $@

include t/fuzz/build.mk
