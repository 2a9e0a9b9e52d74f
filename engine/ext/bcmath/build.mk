PACKAGES += libgmp-dev
LIBS += -lgmp
