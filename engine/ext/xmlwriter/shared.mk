xmlwriter_LIBS := -lxml2
xmlwriter_FLAGS := -isystem /usr/include/libxml2
xmlwriter_NEEDS := libxml
