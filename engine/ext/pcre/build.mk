PACKAGES += libpcre2-dev
LIBS += -lpcre2-8
