xmlreader_LIBS := -lxml2
xmlreader_FLAGS := -isystem /usr/include/libxml2
xmlreader_NEEDS := libxml dom
