dom_LIBS := -lxml2
dom_FLAGS := -isystem /usr/include/libxml2
dom_NEEDS := libxml
