xml_LIBS := -lxml2
xml_FLAGS := -isystem /usr/include/libxml2
xml_NEEDS := libxml
