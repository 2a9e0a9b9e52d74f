PACKAGES += libicu-dev
intl_OBJECTS := $(BUILD)/objects/engine/ext/intl/bridge.o
intl_LIBS := -licui18n -licuuc -lstdc++
