PACKAGES += libbz2-dev
bz2_LIBS := -lbz2
