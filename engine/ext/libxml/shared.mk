PACKAGES += libxml2-dev
libxml_LIBS := -lxml2
libxml_FLAGS := -isystem /usr/include/libxml2
