PACKAGES += libgmp-dev
gmp_LIBS := -lgmp
