.PHONY: deb

# The packages go to $(BUILD)/. It builds for /usr, so the next plain `make` links again.
deb:
	@tools/install_packages $(sort $(PACKAGES)) debhelper dpkg-dev
	rm -f $(BUILD)/*.deb
	dh_clean
	DEB_RULES_REQUIRES_ROOT=no BUILD=$(BUILD) debian/rules binary
	dh_clean
