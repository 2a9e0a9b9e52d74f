DOCROOT ?= conf/example
PORT ?= 8080
APACHE_CONF ?= /etc/apache2

.PHONY: packages run install

packages:
	@tools/install_packages $(sort $(PACKAGES))

# The build starts afresh once the packages are there, since it asks them where their headers are.
run: packages
	@$(MAKE) --no-print-directory all
	@conf/serve "$(BUILD)/mod_zlife.so" "$(DOCROOT)" "$(PORT)"

PARTS := common module cli fpm library dev
.PHONY: $(PARTS:%=install-%)
ROOT = $(DESTDIR)$(PREFIX)
copy = install -D -m 644 -t "$(strip $(1))" $(2)
# A configuration file that is there already is the administrator's.
offer = test -e "$(strip $(1))/$(notdir $(2))" || $(call copy,$(1),$(2))

install: $(PARTS:%=install-%)
	@echo "Installed. Turn the module on with: a2enmod zlife (see docs/migrating.md)"

install-common: all
	$(call copy, $(ROOT)/lib/zlife,$(SHARED_EXTENSIONS))
	$(call copy, $(ROOT)/share/zlife,conf/php.ini-production conf/php.ini-development conf/example.conf)

install-module: all
	$(call copy, $(DESTDIR)$$($(APXS) -q LIBEXECDIR),$(BUILD)/mod_zlife.so)
	$(call copy, $(DESTDIR)$(APACHE_CONF)/mods-available,conf/zlife.load)
	$(call offer, $(DESTDIR)$(APACHE_CONF)/mods-available,conf/zlife.conf)

install-cli: all
	install -D -t "$(ROOT)/bin" $(BUILD)/zlife $(BUILD)/zlife-cgi
	$(call copy, $(ROOT)/share/man/man1,docs/man/zlife.1 docs/man/zlife-cgi.1)

install-fpm: all
	install -D -t "$(ROOT)/sbin" $(BUILD)/zlife-fpm
	$(call copy, $(ROOT)/share/man/man8,docs/man/zlife-fpm.8)
	$(call offer, $(DESTDIR)/etc/zlife,conf/php-fpm.conf)
	$(call offer, $(DESTDIR)/etc/zlife/pool.d,conf/www.conf)

install-library: all
	$(call copy, $(DESTDIR)$(LIBDIR),$(BUILD)/libzlife.so)

install-dev: all
	for header in $(PUBLIC_HEADERS:engine/%=%); do \
		install -D -m 644 engine/$$header "$(ROOT)/include/zlife/$$header" || exit; done
	$(call copy, $(ROOT)/include/zlife,$(BUILD)/generated/module_build.h)
	$(call copy, $(DESTDIR)$(LIBDIR)/pkgconfig,$(BUILD)/zlife.pc)
	$(call copy, $(ROOT)/share/zlife/builtin_generator,$(wildcard tools/builtin_generator/*.py))
	install -D -t "$(ROOT)/share/zlife" tools/zlife-extension
	install -d "$(ROOT)/bin"
	ln -sf ../share/zlife/zlife-extension "$(ROOT)/bin"
	$(call copy, $(ROOT)/share/man/man1,docs/man/zlife-extension.1)
	$(call copy, $(ROOT)/share/zlife/examples/extension,$(wildcard examples/extension/*.[ch]))
	$(call copy, $(ROOT)/share/zlife/examples/embed,$(wildcard examples/embed/*.[ch]))
