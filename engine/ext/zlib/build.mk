PACKAGES += zlib1g-dev
LIBS += -lz
