PACKAGES += libicu-dev
intl_LIBS := -licui18n -licuuc
