PACKAGES += libsodium-dev
sodium_LIBS := -lsodium
