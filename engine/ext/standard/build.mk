PACKAGES += libssl-dev
LIBS += -lresolv
