PACKAGES += libgd-dev
gd_LIBS := -lgd
