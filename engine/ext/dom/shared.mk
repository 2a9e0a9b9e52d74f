PACKAGES += libgumbo-dev
dom_LIBS := -lxml2 -lgumbo
dom_FLAGS := -isystem /usr/include/libxml2
dom_NEEDS := libxml
