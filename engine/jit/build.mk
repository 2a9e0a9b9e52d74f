PACKAGES += libzydis-dev
