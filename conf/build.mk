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

install: all
	install -d "$(DESTDIR)$$($(APXS) -q LIBEXECDIR)"
	$(APXS) -i -n zlife -S LIBEXECDIR="$(DESTDIR)$$($(APXS) -q LIBEXECDIR)" $(BUILD)/mod_zlife.so
	install -D -t "$(DESTDIR)$(PREFIX)/bin" $(BUILD)/zlife $(BUILD)/zlife-cgi
	$(if $(SHARED),install -D -m 644 -t "$(DESTDIR)$(PREFIX)/lib/zlife" $(SHARED_EXTENSIONS))
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/zlife" conf/php.ini-production conf/example.conf
	install -D -m 644 -t "$(DESTDIR)$(APACHE_CONF)/mods-available" conf/zlife.load
	test -e "$(DESTDIR)$(APACHE_CONF)/mods-available/zlife.conf" || \
		install -m 644 -t "$(DESTDIR)$(APACHE_CONF)/mods-available" conf/zlife.conf
	@echo "Installed. Turn it on with: a2enmod zlife (see docs/migrating.md)"
