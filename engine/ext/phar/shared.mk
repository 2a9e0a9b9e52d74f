PACKAGES += libbz2-dev
phar_LIBS := -lbz2 -lz
