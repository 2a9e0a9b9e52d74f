PACKAGES += systemtap-sdt-dev

# What extensions and embedders may include. Their inline code fixes layouts, so a module must match their digest.
PUBLIC_HEADERS := engine/zlife.h $(sort $(wildcard $(patsubst %,engine/%/*.h,base value syntax compile code vm request)))
VERSION := $(shell sed -n 's/^.define ZL_VERSION "\(.*\)"/\1/p' engine/zlife.h)

$(BUILD)/objects/engine/request/modules.o: $(BUILD)/generated/module_build.h
$(BUILD)/generated/module_build.h: $(PUBLIC_HEADERS)
	@mkdir -p $(@D)
	@printf '#define %s\n' 'ZL_MODULE_MARK "module for zlife "' \
		"ZL_MODULE_VERSION \"$(VERSION) ($$(cat $^ | sha256sum | cut -c1-12))\"" \
		'ZL_MODULE_BUILD ZL_MODULE_MARK ZL_MODULE_VERSION' >$@
